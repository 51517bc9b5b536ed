//! Zone maps: bounds and counts for each few thousand rows of a column, in the table's types.

use std::ops::Range;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, UInt64Type};
use icesift_error::Result;
use icesift_expr::{Scalar, scalar_at};
use icesift_format::{FileColumn, Stored, Summary, conform};
use icesift_storage::Source;
use prost::Message;
use vortex_array::aggregate_fn::AggregateFnId;
use vortex_array::aggregate_fn::session::AggregateFnSessionExt;
use vortex_array::arrays::StructArray;
use vortex_array::builtins::ArrayBuiltins;
use vortex_array::dtype::{DType, Nullability, StructFields};
use vortex_array::extension::datetime::AnyTemporal;
use vortex_array::{ArrayRef as Encoded, VortexSessionExecute};

use crate::layout::{Layout, ZoneMap};
use crate::session::SESSION;
use crate::to_arrow::Decoder;
use crate::{Footer, corrupt, segments};

const METADATA_VERSION: u8 = 1;
/// A map is decoded whole, so a larger one goes unused. With the usual zones, that takes eight billion rows.
const MAX_ZONES: usize = 1 << 20;

#[derive(Message)]
struct Metadata {
    #[prost(uint32, tag = "1")]
    zone_rows: u32,
    #[prost(message, repeated, tag = "2")]
    aggregates: Vec<Aggregate>,
}

#[derive(Message)]
struct Aggregate {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(bytes, tag = "2")]
    options: Vec<u8>,
}

/// A flat column's zone maps, not yet read.
pub(crate) struct ZonedColumn<'a> {
    footer: &'a Footer,
    pub column: &'a FileColumn,
    stored: &'a Stored,
    maps: Vec<(usize, &'a Layout, &'a ZoneMap)>,
}

impl<'a> ZonedColumn<'a> {
    /// `path` leads to the column through the file's structs.
    pub fn new(footer: &'a Footer, column: &'a FileColumn, stored: &'a Stored, path: &[usize]) -> Self {
        let mut maps = Vec::new();
        footer.layout.zone_maps(path, 0, &mut maps);
        Self { footer, column, stored, maps }
    }

    pub fn byte_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.maps.iter().map(|(.., map)| map.segment.bytes.clone())
    }

    /// Each zone with its first row, from the file's first row to its last.
    pub fn read(&self, source: &Source) -> Result<Vec<(usize, Summary)>> {
        let mut zones = vec![(0, Summary::ANYTHING)];
        for (first_row, layout, map) in self.maps.iter().copied() {
            zones.pop_if(|(start, _)| *start == first_row);
            zones.extend(self.read_map(source, layout, map)?.into_iter().map(|(row, zone)| (first_row + row, zone)));
            zones.push((first_row + layout.rows, Summary::ANYTHING));
        }
        Ok(zones)
    }

    fn read_map(&self, source: &Source, layout: &Layout, map: &ZoneMap) -> Result<Vec<(usize, Summary)>> {
        let Some((zone_rows, fields)) = describe(layout, map) else { return Ok(vec![(0, Summary::ANYTHING)]) };
        let table = segments::read(
            self.footer,
            source,
            &map.segment,
            &DType::Struct(fields.clone(), Nullability::NonNullable),
        )?;
        let table = table.execute::<StructArray>(&mut SESSION.create_execution_ctx()).map_err(corrupt)?;
        let arrays = table.into_data_parts().fields;
        let aggregate = |id: &str| fields.find(id).map(|place| arrays[place].clone());

        let bounded_max =
            aggregate("vortex.bounded_max").map(|max| max.get_item("bound").map_err(corrupt)).transpose()?;
        let lower = self.bounds(aggregate("vortex.min").or_else(|| aggregate("vortex.bounded_min")))?;
        let upper = self.bounds(aggregate("vortex.max").or(bounded_max))?;
        let counts = |id| aggregate(id).map(|counts| Decoder::new().decode(counts, &DataType::UInt64)).transpose();
        let (nulls, nans) = (counts("vortex.null_count")?, counts("vortex.nan_count")?);

        // Below a struct that may be null, a zone describes what the field holds under the nulls too.
        let parent_may_be_null = self.stored.level > u32::from(self.stored.arrow.is_nullable());
        let summarize = |(zone, start): (usize, usize)| {
            let bound = |bounds: &Option<ArrayRef>| bounds.as_ref().and_then(|bounds| scalar_at(bounds, zone));
            let count = |counts: &Option<ArrayRef>| {
                let counts = counts.as_ref().filter(|counts| counts.is_valid(zone))?;
                Some(counts.as_primitive::<UInt64Type>().value(zone))
            };
            let (nulls, nans) = (count(&nulls), count(&nans));
            let others = nulls.unwrap_or(0).saturating_add(nans.unwrap_or(0));
            let summary = Summary {
                lower: bound(&lower).unwrap_or(Scalar::Null),
                upper: bound(&upper).unwrap_or(Scalar::Null),
                may_be_null: parent_may_be_null || (layout.dtype.is_nullable() && nulls != Some(0)),
                may_be_nan: nans != Some(0) && layout.dtype.is_float(),
                has_values: others != zone_rows.min(layout.rows - start) as u64,
            };
            (start, summary)
        };
        Ok((0..layout.rows).step_by(zone_rows).enumerate().map(summarize).collect())
    }

    /// A bound that was cut short may be no value of the table's type, and then there are none.
    fn bounds(&self, bounds: Option<Encoded>) -> Result<Option<ArrayRef>> {
        let bounds = bounds.map(|bounds| Decoder::new().decode(bounds, self.stored.data_type())).transpose()?;
        Ok(bounds.and_then(|bounds| conform(bounds, self.column, self.stored).ok()))
    }
}

/// The rows of a zone, and a field for each aggregate. `None` if the map is of a kind that we don't know.
fn describe(layout: &Layout, map: &ZoneMap) -> Option<(usize, StructFields)> {
    let storage = match &layout.dtype {
        DType::Extension(extension) => extension.metadata_opt::<AnyTemporal>().map(|_| extension.storage_dtype())?,
        other => other,
    };
    let metadata = Metadata::decode(map.metadata.strip_prefix(&[METADATA_VERSION])?).ok()?;
    let zone_rows = Some(metadata.zone_rows as usize).filter(|rows| *rows > 0)?;
    let mut fields = Vec::new();
    for Aggregate { id, options } in &metadata.aggregates {
        let plugin = SESSION.aggregate_fns().find_plugin(&AggregateFnId::new(id))?;
        let aggregate = plugin.deserialize(options, &SESSION).ok()?;
        // One that doesn't apply to the type has no field.
        let state = aggregate.state_dtype(&layout.dtype).or_else(|| aggregate.state_dtype(storage));
        fields.extend(state.map(|state| (id.as_str(), state.as_nullable())));
    }
    let zones = map.segment.rows;
    (layout.rows.div_ceil(zone_rows) == zones && zones <= MAX_ZONES).then(|| (zone_rows, fields.into_iter().collect()))
}
