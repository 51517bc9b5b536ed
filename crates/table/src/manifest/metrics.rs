//! What a file's bounds and counts say about its columns.

use std::ops::ControlFlow;

use arrow::datatypes::DataType;
use icesift_error::Result;
use icesift_expr::{Column, Facts, May, Value};

use super::Entry;
use crate::avro::{Array, Datum};
use crate::metadata::{GEOMETRY, UUID, extension_name};
use crate::value::from_bound;
use crate::{FILE_ID, Schema};

/// The columns whose metrics a scan decodes. As [`Facts`], it is what the schema alone says about them.
#[derive(Clone, Default)]
pub(crate) struct MetricColumns {
    /// Sorted by id.
    columns: Vec<MetricColumn>,
    has_floats: bool,
    has_file_name: bool,
}

#[derive(Clone)]
struct MetricColumn {
    id: i32,
    data_type: DataType,
    /// The field or a struct around it is optional.
    nullable: bool,
    /// Java leaves the rows in which such a struct is null out of a float's counts.
    in_optional_struct: bool,
    order: Order,
}

/// How far a column's bounds can be trusted.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Natural,
    /// Parquet orders UUIDs as unsigned, but Java merges the bounds of row groups as signed.
    WithinRowGroup,
    /// A geometry's bounds are the corners of a box.
    None,
}

#[derive(Clone, Copy, Default)]
struct Recorded {
    values: Datum,
    nulls: Datum,
    nans: Datum,
    lower: Datum,
    upper: Datum,
}

/// A buffer for the metrics of one entry after another.
pub(crate) struct Metrics<'a> {
    wanted: &'a MetricColumns,
    recorded: Vec<Recorded>,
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
            wanted.has_file_name |= id == FILE_ID;
            let Some(path) = schema.path_to(id) else { continue };
            let Some((field, parents)) = path.split_last().filter(|(field, _)| !field.data_type().is_nested()) else {
                continue;
            };
            let in_optional_struct = parents.iter().any(|parent| parent.arrow.is_nullable());
            wanted.has_floats |= field.data_type().is_floating();
            wanted.columns.push(MetricColumn {
                id,
                data_type: field.data_type().clone(),
                nullable: in_optional_struct || field.arrow.is_nullable(),
                in_optional_struct,
                order: match extension_name(field) {
                    Some(UUID) => Order::WithinRowGroup,
                    Some(GEOMETRY) => Order::None,
                    _ => Order::Natural,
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
        Self { wanted, recorded: vec![Recorded::default(); wanted.columns.len()] }
    }

    /// Decodes the wanted metrics. `None` if the entry has none of them.
    pub fn read<'e>(&'e mut self, entry: &'e Entry<'e>) -> Result<Option<FileFacts<'e>>> {
        self.recorded.fill(Recorded::default());
        let layout = entry.layout;
        let mut found = self.read_map(entry, &layout.value_counts, |recorded| &mut recorded.values)?;
        found += self.read_map(entry, &layout.null_counts, |recorded| &mut recorded.nulls)?;
        found += self.read_map(entry, &layout.lower_bounds, |recorded| &mut recorded.lower)?;
        found += self.read_map(entry, &layout.upper_bounds, |recorded| &mut recorded.upper)?;
        if self.wanted.has_floats {
            found += self.read_map(entry, &layout.nan_counts, |recorded| &mut recorded.nans)?;
        }
        Ok((found > 0 || self.wanted.has_file_name).then_some(FileFacts { metrics: self, entry }))
    }

    #[inline]
    fn read_map(
        &mut self,
        entry: &Entry<'_>,
        map: &Option<Array>,
        place: impl Fn(&mut Recorded) -> &mut Datum,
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
        if column.id == FILE_ID {
            return self.entry.path_bytes().map(|path| May::only(Some(Value::Bytes(path))));
        }
        let position = self.metrics.wanted.position(column.id.into())?;
        let (column, recorded) = (&self.metrics.wanted.columns[position], &self.metrics.recorded[position]);
        let [values, nulls, nans] = [recorded.values, recorded.nulls, recorded.nans].map(|n| super::count(n.long()));
        let counts_every_row = values.is_some() && values == self.entry.record_count();
        let null = column.nullable && !(nulls == Some(0) && (counts_every_row || !column.in_optional_struct));

        let [lower, upper] = [recorded.lower, recorded.upper].map(|bound| self.entry.record.bytes_of(bound));
        // Counts that a bound or the record count contradicts prove nothing.
        if lower.or(upper).is_none()
            && (counts_every_row || column.in_optional_struct)
            && values.is_some_and(|values| values == nulls.unwrap_or(0) + nans.unwrap_or(0))
        {
            return Some(May { null, nan: nans.is_some_and(|nans| nans > 0), range: None, sieve: None });
        }
        let is_ordered = match column.order {
            Order::Natural => true,
            Order::WithinRowGroup => self.entry.has_one_row_group(),
            Order::None => false,
        };
        let [lower, upper] = [lower, upper].map(|bound| from_bound(bound.filter(|_| is_ordered)?, &column.data_type));
        Some(May { null, nan: nans != Some(0), ..May::between(lower, upper) })
    }
}

impl<'a> Entry<'a> {
    /// The value that a column's two bounds share.
    pub fn only_value(&self, id: i32) -> Result<Option<&'a [u8]>> {
        let mut bounds = [None; 2];
        for (bound, map) in bounds.iter_mut().zip([&self.layout.lower_bounds, &self.layout.upper_bounds]) {
            let Some(map) = map else { continue };
            self.record.for_each_pair(map, |key, datum| {
                if key != i64::from(id) {
                    return ControlFlow::Continue(());
                }
                *bound = self.record.bytes_of(datum);
                ControlFlow::Break(())
            })?;
        }
        Ok(bounds[0].filter(|_| bounds[0] == bounds[1]))
    }
}
