//! The columns that a scan can name, and those that it returns.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field as ArrowField, FieldRef, Fields, Schema, SchemaRef};
use foldhash::HashMap;
use icesift_error::Result;
use icesift_expr::{Column, Expr, Field, ROW_INDEX_ID, Scalar, Step, find_column};
use icesift_table::FILE_ID;

/// The metadata columns that every scan has.
pub(crate) fn file_columns() -> Vec<Field> {
    vec![flat_field(FILE_ID, "_file", DataType::Utf8, false), flat_field(ROW_INDEX_ID, "_pos", DataType::Int64, false)]
}

/// The table's columns, then the metadata columns whose names they haven't taken.
pub(crate) fn with_metadata_columns(columns: &[Field], metadata: Vec<Field>, case_sensitive: bool) -> Arc<[Field]> {
    let is_same =
        |a: &Field, b: &Field| a.name() == b.name() || !case_sensitive && a.name().eq_ignore_ascii_case(b.name());
    let offered = metadata.into_iter().filter(|field| !columns.iter().any(|column| is_same(column, field)));
    columns.iter().cloned().chain(offered).collect()
}

pub(crate) fn flat_field(id: i32, name: &str, data_type: DataType, nullable: bool) -> Field {
    let arrow = Arc::new(ArrowField::new(name, data_type, nullable));
    Field { id, arrow, children: Arc::default(), default: Scalar::Null }
}

/// A reference to the field that these indices lead to, down through structs.
pub(crate) fn reference(mut fields: &[Field], indices: &[usize]) -> Expr {
    let mut path = Vec::new();
    let mut column = None;
    for &index in indices {
        let field = &fields[index];
        path.push(Step { index, name: field.name().into() });
        (column, fields) = (Some(field), field.members());
    }
    match column.expect("a path has a step") {
        field if field.id == ROW_INDEX_ID => Expr::row_index(),
        field => Expr::column(Column { id: field.id, data_type: field.data_type().clone(), path: path.into() }),
    }
}

/// What a scan returns for each row.
#[derive(Clone)]
pub(crate) struct Projection {
    /// A struct of the columns.
    pub expr: Expr,
    pub schema: SchemaRef,
}

impl Projection {
    /// `*` stands for the first `table_columns` of `fields`.
    pub fn new(
        names: &[String],
        fields: &[Field],
        table_columns: usize,
        case_sensitive: bool,
        views: bool,
    ) -> Result<Self> {
        let mut paths = Vec::new();
        for name in names {
            if name == "*" {
                paths.extend((0..table_columns).map(|index| vec![index]));
            } else {
                paths.push(find_column(name, fields, case_sensitive)?.0.path.iter().map(|step| step.index).collect());
            }
        }
        let (columns, values) = members(fields, fields, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>(), 0);
        let schema = Schema::new(if views { columns.iter().map(with_views).collect() } else { columns.clone() });
        Ok(Self { expr: Expr::pack(columns, values, None), schema: Arc::new(schema) })
    }

    /// Only the number of rows.
    pub fn nothing() -> Self {
        Self { expr: Expr::pack(Fields::empty(), Vec::new(), None), schema: Arc::new(Schema::empty()) }
    }

    /// `rows` is a value of [`Self::expr`].
    pub fn batch(&self, rows: &ArrayRef) -> Result<RecordBatch> {
        let columns = rows.as_struct().columns().iter().zip(self.schema.fields());
        let columns = columns.map(|(column, field)| cast(column, field.data_type())).collect::<Result<_, _>>()?;
        self.batch_of(columns, rows.len())
    }

    pub fn batch_of(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(rows)),
        )?)
    }
}

/// The `siblings` that `paths` go through at this depth, in the order first named, each cut down to what is named of it.
fn members(roots: &[Field], siblings: &[Field], paths: &[&[usize]], depth: usize) -> (Fields, Vec<Expr>) {
    let mut through = HashMap::<usize, Vec<&[usize]>>::default();
    paths.iter().for_each(|path| through.entry(path[depth]).or_default().push(path));
    let member = |paths: Vec<&[usize]>| {
        let (field, whole) = (&siblings[paths[0][depth]], reference(roots, &paths[0][..=depth]));
        if paths.iter().any(|path| path.len() == depth + 1) {
            return (field.arrow.clone(), whole);
        }
        let (fields, values) = members(roots, field.members(), &paths, depth + 1);
        let part = Expr::pack(fields, values, Some(whole.is_null()));
        (Arc::new((*field.arrow).clone().with_data_type(part.data_type().clone())), part)
    };
    let (fields, values): (Vec<_>, _) =
        paths.iter().filter_map(|path| through.remove(&path[depth])).map(member).unzip();
    (fields.into(), values)
}

fn with_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_views).collect()),
        DataType::List(element) => DataType::List(with_views(element)),
        DataType::Map(entry, sorted) => DataType::Map(with_views(entry), *sorted),
        _ => return field.clone(),
    };
    Arc::new((**field).clone().with_data_type(data_type))
}
