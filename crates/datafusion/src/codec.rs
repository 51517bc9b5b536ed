//! Plans as bytes, for engines that run them in other processes.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::{Result, TableReference, exec_datafusion_err, not_impl_datafusion_err, not_impl_err};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{Extension, LogicalPlan};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::logical_plan::LogicalExtensionCodec;
use datafusion_proto::physical_plan::{
    PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf::PhysicalExprNode;
use icesift::Table;
use prost::Message;

use crate::blocking::external;
use crate::exec::IcesiftExec;
use crate::request::{Request, Snapshot};
use crate::table::IcesiftTable;

/// Lets `datafusion-proto` serialize logical and physical plans that read an [`IcesiftTable`].
///
/// A physical plan holds its files, so whoever runs it reads no manifest. Both kinds hold the credentials that the
/// table's scans need. They are for processes that run the same release, and not for storing.
#[derive(Clone, Copy, Debug, Default)]
pub struct IcesiftCodec;

#[derive(Message)]
struct SnapshotMessage {
    #[prost(bytes, tag = 1)]
    table: Vec<u8>,
    #[prost(int64, optional, tag = 2)]
    id: Option<i64>,
}

#[derive(Message)]
struct ExecMessage {
    #[prost(message, required, tag = 1)]
    snapshot: SnapshotMessage,
    #[prost(uint64, repeated, tag = 2)]
    columns: Vec<u64>,
    #[prost(message, repeated, tag = 3)]
    filters: Vec<PhysicalExprNode>,
    #[prost(uint64, optional, tag = 4)]
    limit: Option<u64>,
    #[prost(bytes, tag = 5)]
    plan: Vec<u8>,
    #[prost(uint64, tag = 6)]
    target_partitions: u64,
    #[prost(message, repeated, tag = 7)]
    dynamic_filters: Vec<PhysicalExprNode>,
}

impl SnapshotMessage {
    fn of(snapshot: &Snapshot) -> Self {
        Self { table: snapshot.table.for_scans().pack(), id: snapshot.id }
    }

    fn unpack(&self) -> Result<Snapshot> {
        Snapshot::new(Table::unpack(&self.table).map_err(external)?, self.id)
    }
}

impl PhysicalExtensionCodec for IcesiftCodec {
    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let exec = node.downcast_ref::<IcesiftExec>().ok_or_else(|| foreign(node.name()))?;
        let encode = |filters: &[Arc<dyn PhysicalExpr>]| -> Result<Vec<_>> {
            filters.iter().map(|filter| converter.physical_expr_to_proto(filter, self)).collect()
        };
        let message = ExecMessage {
            snapshot: SnapshotMessage::of(&exec.request.snapshot),
            columns: exec.request.columns.iter().map(|place| *place as u64).collect(),
            filters: encode(&exec.request.filters)?,
            limit: exec.request.limit.map(|rows| rows as u64),
            plan: exec.plan.to_bytes(),
            target_partitions: exec.target_partitions as u64,
            dynamic_filters: encode(&exec.dynamic_filters)?,
        };
        bytes.extend(message.encode_to_vec());
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        _: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (message, context) = (decode::<ExecMessage>(bytes)?, PhysicalPlanDecodeContext::new(context, self));
        let decode_filters = |filters: &[PhysicalExprNode], schema: &Schema| -> Result<Vec<_>> {
            filters.iter().map(|filter| converter.proto_to_physical_expr(filter, schema, &context)).collect()
        };
        let snapshot = message.snapshot.unpack()?;
        let columns: Vec<_> = message.columns.iter().map(|place| *place as usize).collect();
        let dynamic_filters = decode_filters(&message.dynamic_filters, &snapshot.schema.project(&columns)?)?;
        let filters = decode_filters(&message.filters, &snapshot.schema)?;
        let request = Request { snapshot, columns, filters, limit: message.limit.map(|rows| rows as usize) };
        let plan = request.scan()?.restore_plan(&message.plan).map_err(external)?;
        let mut exec = IcesiftExec::new(request, plan, message.target_partitions as usize)?;
        exec.dynamic_filters = dynamic_filters;
        Ok(Arc::new(exec))
    }
}

impl LogicalExtensionCodec for IcesiftCodec {
    fn try_encode_table_provider(
        &self,
        name: &TableReference,
        table: Arc<dyn TableProvider>,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let IcesiftTable(snapshot) = table.downcast_ref().ok_or_else(|| foreign(name.table()))?;
        bytes.extend(SnapshotMessage::of(snapshot).encode_to_vec());
        Ok(())
    }

    fn try_decode_table_provider(
        &self,
        bytes: &[u8],
        _: &TableReference,
        _: SchemaRef,
        _: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        Ok(Arc::new(IcesiftTable(decode::<SnapshotMessage>(bytes)?.unpack()?)))
    }

    fn try_encode(&self, extension: &Extension, _: &mut Vec<u8>) -> Result<()> {
        Err(foreign(extension.node.name()))
    }

    fn try_decode(&self, _: &[u8], _: &[LogicalPlan], _: &TaskContext) -> Result<Extension> {
        not_impl_err!("icesift has no logical nodes of its own")
    }
}

fn decode<T: Message + Default>(bytes: &[u8]) -> Result<T> {
    T::decode(bytes).map_err(|error| exec_datafusion_err!("this is not a part of a plan from IcesiftCodec: {error}"))
}

fn foreign(name: &str) -> datafusion::common::DataFusionError {
    not_impl_datafusion_err!("IcesiftCodec can't encode {name}, which is not icesift's")
}
