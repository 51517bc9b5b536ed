//! What a file's bounds and counts say about its columns.

use std::ops::Bound::{Included, Unbounded};
use std::ops::ControlFlow;

use arrow::datatypes::DataType;
use icesift_error::Result;
use icesift_expr::{Column, Facts, May, Value};
use icesift_faults::bounds::{
    rows_left_out_of_counts, stray_nanoseconds, time_in_the_files_unit, timestamp_cut_to_milliseconds,
    upper_bound_cut_short, uuids_ordered_as_signed,
};

use super::Entry;
use super::bounds::Bounds;
use crate::avro::{Array, Datum};
use crate::metadata::{GEOMETRY, UUID, extension_name};
use crate::partition::member_id;
use crate::value::{ShortBytes, fits, past_prefix};
use crate::{FILE_ID, SPEC_ID_ID, Schema, is_metadata_column};

/// The columns whose metrics a scan decodes. As [`Facts`], it is what the schema alone says about them.
#[derive(Clone, Debug, Default)]
pub(crate) struct MetricColumns {
    /// Sorted by id.
    columns: Vec<MetricColumn>,
    has_floats: bool,
    has_bytes: bool,
    has_metadata_columns: bool,
}

#[derive(Clone, Debug)]
struct MetricColumn {
    id: i32,
    data_type: DataType,
    /// The field or a struct around it is optional.
    nullable: bool,
    in_optional_struct: bool,
    order: BoundsKind,
}

/// What a column's bounds are of, as far as that decides how they are to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
enum BoundsKind {
    Natural,
    Time,
    Uuid,
    /// A geometry's bounds are the corners of a box.
    None,
}

#[derive(Clone, Copy, Default)]
struct RecordedMetrics {
    values: Datum,
    nulls: Datum,
    nans: Datum,
    lower: Datum,
    upper: Datum,
}

/// A buffer for the metrics of one entry after another.
pub(crate) struct Metrics<'a> {
    wanted: &'a MetricColumns,
    recorded: Vec<RecordedMetrics>,
    /// For each column, [`Bounds::past_upper`].
    past_uppers: Vec<Option<ShortBytes>>,
}

/// The metrics of one entry.
pub(crate) struct FileFacts<'a> {
    metrics: &'a Metrics<'a>,
    entry: &'a Entry<'a>,
}

impl MetricColumns {
    /// Keeps the ids that name a flat field of the schema.
    pub fn new(ids: impl IntoIterator<Item = i32>, schema: &Schema) -> Self {
        let mut wanted = Self::default();
        for id in ids {
            wanted.has_metadata_columns |= is_metadata_column(id);
            let Some(path) = schema.path_to(id) else { continue };
            let Some((field, parents)) = path.split_last().filter(|(field, _)| !field.data_type().is_nested()) else {
                continue;
            };
            let in_optional_struct = parents.iter().any(|parent| parent.arrow.is_nullable());
            wanted.has_floats |= field.data_type().is_floating();
            wanted.has_bytes |= !field.data_type().is_primitive();
            wanted.columns.push(MetricColumn {
                id,
                data_type: field.data_type().clone(),
                nullable: in_optional_struct || field.arrow.is_nullable(),
                in_optional_struct,
                order: match extension_name(field) {
                    Some(UUID) => BoundsKind::Uuid,
                    Some(GEOMETRY) => BoundsKind::None,
                    _ if matches!(field.data_type(), DataType::Time64(_) | DataType::Timestamp(..)) => BoundsKind::Time,
                    _ => BoundsKind::Natural,
                },
            });
        }
        wanted.columns.sort_unstable_by_key(|column| column.id);
        wanted
    }

    #[inline]
    fn position(&self, id: i64) -> Option<usize> {
        self.columns.binary_search_by_key(&id, |column| column.id.into()).ok()
    }
}

impl Facts for MetricColumns {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let column = &self.columns[self.position(column.id.into())?];
        match column.data_type {
            DataType::Null => Some(May::only(None)),
            _ => (!column.nullable).then_some(May { null: false, ..May::ANYTHING }),
        }
    }
}

impl<'a> Metrics<'a> {
    pub fn new(wanted: &'a MetricColumns) -> Self {
        let len = wanted.columns.len();
        Self { wanted, recorded: vec![RecordedMetrics::default(); len], past_uppers: vec![None; len] }
    }

    /// Decodes the wanted metrics. `None` if the entry has none of them.
    pub fn read<'e>(&'e mut self, entry: &'e Entry<'e>) -> Result<Option<FileFacts<'e>>> {
        self.recorded.fill(RecordedMetrics::default());
        let slots = entry.slots;
        let mut found = self.read_map(entry, &slots.value_counts, |recorded| &mut recorded.values)?;
        found += self.read_map(entry, &slots.null_counts, |recorded| &mut recorded.nulls)?;
        found += self.read_map(entry, &slots.lower_bounds, |recorded| &mut recorded.lower)?;
        found += self.read_map(entry, &slots.upper_bounds, |recorded| &mut recorded.upper)?;
        if self.wanted.has_floats {
            found += self.read_map(entry, &slots.nan_counts, |recorded| &mut recorded.nans)?;
        }
        if self.wanted.has_bytes {
            self.note_cut_bounds(entry);
        }
        Ok((found > 0 || self.wanted.has_metadata_columns).then_some(FileFacts { metrics: self, entry }))
    }

    fn note_cut_bounds(&mut self, entry: &Entry<'_>) {
        for ((column, recorded), past_upper) in
            self.wanted.columns.iter().zip(&self.recorded).zip(&mut self.past_uppers)
        {
            let upper = entry.record.bytes_of(recorded.upper);
            *past_upper = upper.filter(|upper| upper_bound_cut_short(upper, &column.data_type)).and_then(past_prefix);
        }
    }

    #[inline(always)]
    fn read_map(
        &mut self,
        entry: &Entry<'_>,
        map: &Option<Array>,
        place: impl Fn(&mut RecordedMetrics) -> &mut Datum,
    ) -> Result<usize> {
        let mut found = 0;
        if let Some(map) = map {
            entry.record.for_each_pair(map, |id, datum| {
                if let Some(position) = self.wanted.position(id) {
                    *place(&mut self.recorded[position]) = datum;
                    found += 1;
                }
                if found < self.recorded.len() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        Ok(found)
    }
}

impl FileFacts<'_> {
    pub fn has_bounds(&self, id: i32) -> bool {
        let recorded = self.metrics.wanted.position(id.into()).map(|position| &self.metrics.recorded[position]);
        recorded.is_some_and(|recorded| recorded.lower != Datum::Null || recorded.upper != Datum::Null)
    }
}

impl Facts for FileFacts<'_> {
    #[inline]
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let Some(position) = self.metrics.wanted.position(column.id.into()) else {
            return self.entry.metadata_value(column).map(May::only);
        };
        let (column, recorded) = (&self.metrics.wanted.columns[position], &self.metrics.recorded[position]);
        let [values, nulls, nans] = [recorded.values, recorded.nulls, recorded.nans].map(|n| super::count(n.long()));
        let rows = self.entry.rows();
        let null =
            column.nullable && (nulls != Some(0) || rows_left_out_of_counts(values, rows, column.in_optional_struct));

        let [lower, upper] = [recorded.lower, recorded.upper].map(|bound| self.entry.record.bytes_of(bound));
        // Counts that a bound or the record count contradicts prove nothing.
        if lower.or(upper).is_none()
            && (values == rows || column.in_optional_struct)
            && values.is_some_and(|values| values == nulls.unwrap_or(0) + nans.unwrap_or(0))
        {
            return Some(May { null, nan: nans.is_some_and(|nans| nans > 0), range: None, sieve: None });
        }
        let bounds = Bounds { lower, upper, past_upper: self.metrics.past_uppers[position].as_deref() };
        let may = bounds.may(&column.data_type, null, nans != Some(0));
        Some(match column.order {
            BoundsKind::Natural => may,
            // Bounds of four bytes are from when the column was a date.
            BoundsKind::Time if lower.or(upper).is_some_and(|bound| bound.len() == 4) => may,
            BoundsKind::Time => widen_times(may, &column.data_type),
            BoundsKind::Uuid if !uuids_ordered_as_signed(lower, upper, self.entry.row_groups()) => may,
            BoundsKind::Uuid | BoundsKind::None => May { null, ..May::ANYTHING },
        })
    }
}

#[inline]
fn widen_times<'a>(may: May<'a>, data_type: &DataType) -> May<'a> {
    let Some((lower, upper)) = may.range else { return may };
    let ends = [lower, upper].map(|end| if let Included(Value::Int(time)) = end { Some(time) } else { None });
    let ends = time_in_the_files_unit(ends, data_type);
    let ends = timestamp_cut_to_milliseconds(ends, data_type);
    let ends = stray_nanoseconds(ends, data_type);
    let [lower, upper] = ends.map(|end| end.map(Value::Int).map_or(Unbounded, Included));
    May { range: Some((lower, upper)), ..may }
}

impl<'a> Entry<'a> {
    /// What every row holds in `_file`, `_spec_id` or a field of `_partition`, where the inner `None` is null.
    fn metadata_value(&self, column: &Column) -> Option<Option<Value<'a>>> {
        match column.id {
            FILE_ID => self.path_bytes().map(|path| Some(Value::Bytes(path))),
            SPEC_ID_ID => Some(Some(Value::Int(self.partition_type.spec_id.into()))),
            id @ ..0 => {
                let position = self.partition_type.columns.iter().position(|it| member_id(it.field.id) == id);
                let value = position.and_then(|position| self.partition_value(position));
                value.is_none_or(|value| fits(value, &column.data_type)).then_some(value)
            }
            _ => None,
        }
    }

    /// The string that a column's two bounds share, unless they may have been cut from longer ones.
    pub fn only_value(&self, id: i32) -> Result<Option<&'a [u8]>> {
        let bound = |map| self.metric(map, id).map(|datum| self.record.bytes_of(datum));
        let (lower, upper) = (bound(&self.slots.lower_bounds)?, bound(&self.slots.upper_bounds)?);
        Ok(upper.filter(|bytes| lower == upper && !upper_bound_cut_short(bytes, &DataType::Utf8)))
    }

    pub fn null_count(&self, id: i32) -> Option<u64> {
        super::count(self.metric(&self.slots.null_counts, id).ok()?.long())
    }

    fn metric(&self, map: &Option<Array>, id: i32) -> Result<Datum> {
        let mut found = Datum::Null;
        if let Some(map) = map {
            self.record.for_each_pair(map, |key, datum| {
                if key != i64::from(id) {
                    return ControlFlow::Continue(());
                }
                found = datum;
                ControlFlow::Break(())
            })?;
        }
        Ok(found)
    }
}
