//! The columns that a scan can name, and those that it returns.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field as ArrowField, FieldRef, Fields, Schema, SchemaRef};
use foldhash::{HashMap, HashSet};
use icesift_error::{ErrorKind, Result, ensure, error};
use icesift_expr::syntax::{self, parse_selected};
use icesift_expr::{BindOptions, Column, Expr, Field, ROW_INDEX_ID, Scalar, Step, bind_column, find_column};
use icesift_table::{CHANGE_ORDINAL_ID, CHANGE_TYPE_ID, COMMIT_SNAPSHOT_ID_ID, FILE_ID, is_metadata_column};

/// The metadata columns that every scan has.
pub(crate) fn file_columns() -> Vec<Field> {
    vec![flat_field(FILE_ID, "_file", DataType::Utf8, false), flat_field(ROW_INDEX_ID, "_pos", DataType::Int64, false)]
}

/// The metadata columns of a scan of changes, as Java names them.
pub(crate) fn change_columns() -> [Field; 3] {
    [
        flat_field(CHANGE_TYPE_ID, "_change_type", DataType::Utf8, false),
        flat_field(CHANGE_ORDINAL_ID, "_change_ordinal", DataType::Int32, false),
        flat_field(COMMIT_SNAPSHOT_ID_ID, "_commit_snapshot_id", DataType::Int64, false),
    ]
}

/// The terms of a filter that can't fail and go by a row's values alone, so that they hold for all its copies or for
/// none; and the other terms.
pub(crate) fn split_by_values(filter: &Expr) -> (Expr, Expr) {
    let is_on_values = |term: &Expr| {
        !term.can_fail() && !term.uses_row_index() && !term.columns().iter().any(|it| is_metadata_column(it.id))
    };
    let (on_values, others) = filter.conjuncts().iter().cloned().partition(is_on_values);
    (Expr::all_of(on_values), Expr::all_of(others))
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

/// A struct of these values, for a sink that tells them apart by their places.
pub(crate) fn unnamed_struct(values: impl IntoIterator<Item = Expr>) -> Expr {
    let values: Vec<_> = values.into_iter().collect();
    let field = |(index, value): (usize, &Expr)| ArrowField::new(index.to_string(), value.data_type().clone(), true);
    Expr::pack(values.iter().enumerate().map(field).collect(), values, None)
}

/// A batch that only counts rows.
pub(crate) fn without_columns(rows: u64) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows.try_into().unwrap_or(usize::MAX)));
    Ok(RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &options)?)
}

/// What a scan returns for each row.
#[derive(Clone)]
pub(crate) struct Projection {
    /// A struct of the columns.
    pub expr: Expr,
    pub schema: SchemaRef,
}

/// One of the columns that a caller selects.
enum Selected {
    /// The indices that lead to a field, down through structs. The field is returned inside those structs.
    Field(Vec<usize>),
    Computed(FieldRef, Expr),
}

impl Selected {
    /// The column of this name if there is one, and otherwise an expression.
    fn new(text: &str, fields: &[Field], options: &BindOptions) -> Result<Self> {
        let field = |column: &Column| Self::Field(column.path.iter().map(|step| step.index).collect());
        let no_column = match find_column(text, fields, options.case_sensitive) {
            Ok((column, _)) => return Ok(field(&column)),
            Err(error) => error,
        };
        let computed = parse_selected(text).and_then(|syntax::Selected { value, alias }| {
            let (arrow, expr) = bind_column(alias.as_deref().unwrap_or(text.trim()), &value, fields, options)?;
            Ok(match expr.as_column() {
                Some(column) if alias.is_none() && value.as_path().is_some() => field(column),
                _ => Self::Computed(arrow.into(), expr),
            })
        });
        let is_like_a_name = text.chars().all(|c| c.is_alphanumeric() || "_. ".contains(c))
            && !text.split(' ').any(|word| word.eq_ignore_ascii_case("as"));
        computed.map_err(|error| match error.kind() {
            ErrorKind::InvalidFilter if is_like_a_name => no_column,
            ErrorKind::InvalidFilter => error!(InvalidArgument, "{error}"),
            _ => error,
        })
    }
}

impl Projection {
    /// `*` stands for the first `table_columns` of `fields`.
    pub fn new(
        texts: &[String],
        fields: &[Field],
        table_columns: usize,
        options: &BindOptions,
        views: bool,
    ) -> Result<Self> {
        let mut selected = Vec::new();
        for text in texts {
            match &**text {
                "*" => selected.extend((0..table_columns).map(|index| Selected::Field(vec![index]))),
                _ => selected.push(Selected::new(text, fields, options)?),
            }
        }
        let (columns, values) = in_order(&selected, fields)?;
        let schema = Schema::new(if views { columns.iter().map(with_views).collect() } else { columns.clone() });
        Ok(Self { expr: Expr::pack(columns, values, None), schema: Arc::new(schema) })
    }

    /// The members of a struct, under their own names.
    pub fn of_struct(expr: Expr) -> Self {
        let DataType::Struct(fields) = expr.data_type() else { unreachable!("it was packed") };
        Self { schema: Arc::new(Schema::new(fields.clone())), expr }
    }

    /// Only these of its columns.
    pub fn part(&self, columns: Range<usize>) -> Self {
        let DataType::Struct(fields) = self.expr.data_type() else { unreachable!("it was packed") };
        let expr = Expr::pack(fields[columns.clone()].into(), self.expr.args()[columns.clone()].into(), None);
        Self { expr, schema: Arc::new(Schema::new(&self.schema.fields()[columns])) }
    }

    /// `rows` is a value of [`Self::expr`].
    pub fn batch(&self, rows: &ArrayRef) -> Result<RecordBatch> {
        batch_of(self.schema.clone(), rows.as_struct().columns(), rows.len())
    }
}

/// The columns differ from the schema at most in that their strings are not views.
pub(crate) fn batch_of(schema: SchemaRef, columns: &[ArrayRef], rows: usize) -> Result<RecordBatch> {
    let columns = columns.iter().zip(schema.fields()).map(|(column, field)| cast(column, field.data_type()));
    let (columns, options) = (columns.collect::<Result<_, _>>()?, RecordBatchOptions::new().with_row_count(Some(rows)));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}

/// The columns in the order first named. What is named twice is returned once.
fn in_order(selected: &[Selected], fields: &[Field]) -> Result<(Fields, Vec<Expr>)> {
    let paths = selected.iter().filter_map(|one| if let Selected::Field(path) = one { Some(&path[..]) } else { None });
    let (stored, values) = members(fields, fields, &paths.collect::<Vec<_>>(), 0);
    let (mut stored, mut roots) = (stored.iter().zip(&values), HashSet::default());
    let (mut columns, mut by_name) = (Vec::new(), HashMap::default());
    for one in selected {
        let (field, value) = match one {
            Selected::Field(path) if roots.insert(path[0]) => stored.next().expect("each root is a member"),
            Selected::Field(_) => continue,
            Selected::Computed(field, value) => (field, value),
        };
        match by_name.insert(field.name(), value) {
            None => columns.push((field.clone(), value.clone())),
            Some(earlier) => ensure!(
                earlier == value,
                InvalidArgument,
                "two of the selected columns are named `{}`; give one another name with AS",
                field.name()
            ),
        }
    }
    let (columns, values): (Vec<_>, _) = columns.into_iter().unzip();
    Ok((columns.into(), values))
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

pub(crate) fn with_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_views).collect()),
        DataType::List(element) => DataType::List(with_views(element)),
        DataType::Map(entry, sorted) => DataType::Map(with_views(entry), *sorted),
        _ => return field.clone(),
    };
    Arc::new((**field).clone().with_data_type(data_type))
}
