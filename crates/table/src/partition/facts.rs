//! What partition values say about the columns that they were made from.
//!
//! A manifest's summary gives a range of partition values and a file gives a single one. Both come in as a [`May`].

use std::cmp::{max_by_key, min_by_key};
use std::num::NonZeroU32;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeInclusive;

use arrow::datatypes::DataType;
use icesift_expr::{Column, Facts, May, Sieve, Value};
use smallvec::SmallVec;

use super::transform::hash;
use super::{PartitionColumn, Transform};

/// Inclusive ends, where `None` is no end.
type Ends<'a> = (Option<Value<'a>>, Option<Value<'a>>);

#[derive(Default)]
pub(crate) struct PartitionFacts<'a> {
    sources: SmallVec<[Source<'a>; 2]>,
}

/// What all the transforms of one column leave possible.
struct Source<'a> {
    id: i32,
    data_type: &'a DataType,
    null: bool,
    nan: bool,
    /// `None` if every row is null or NaN.
    ends: Option<Ends<'a>>,
    /// Every value is less than this. It is the end of a truncated prefix's range, and so in no manifest.
    below: Option<SmallVec<[u8; 24]>>,
    buckets: SmallVec<[(NonZeroU32, RangeInclusive<u32>); 1]>,
}

impl<'a> PartitionFacts<'a> {
    /// Takes in what one partition field may hold.
    pub fn learn(&mut self, column: &'a PartitionColumn, partitions: May<'a>) {
        let Some(field) = &column.source else { return };
        let position = self.sources.iter().position(|source| source.id == field.id).unwrap_or_else(|| {
            self.sources.push(Source {
                id: field.id,
                data_type: field.data_type(),
                null: true,
                nan: true,
                ends: Some((None, None)),
                below: None,
                buckets: SmallVec::new(),
            });
            self.sources.len() - 1
        });
        self.sources[position].learn(&column.field.transform, partitions);
    }
}

impl Facts for PartitionFacts<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let source = self.sources.iter().find(|source| source.id == column.id)?;
        let range = source.ends.map(|(lower, upper)| {
            let below = source.below.as_deref().map(Value::Bytes);
            let upper = match below.filter(|below| upper.is_none_or(|upper| below.key() <= upper.key())) {
                Some(below) => Excluded(below),
                None => upper.map_or(Unbounded, Included),
            };
            (lower.map_or(Unbounded, Included), upper)
        });
        let sieve = (!source.buckets.is_empty()).then_some(source as &dyn Sieve);
        Some(May { null: source.null, nan: source.nan, range, sieve })
    }
}

impl Sieve for Source<'_> {
    fn may_hold(&self, value: Value<'_>) -> bool {
        let Some(hash) = hash(value, self.data_type) else { return true };
        self.buckets.iter().all(|(count, buckets)| buckets.contains(&((hash & i32::MAX as u32) % *count)))
    }
}

impl<'a> Source<'a> {
    fn learn(&mut self, transform: &Transform, partitions: May<'a>) {
        if matches!(transform, Transform::Void | Transform::Unknown(_)) {
            return;
        }
        // Every other transform takes null to null, and nothing else to null.
        self.null &= partitions.null;
        self.nan &= partitions.nan || *transform != Transform::Identity;
        let Some((first, last)) = partitions.range.map(|(first, last)| (end(first), end(last))) else {
            self.ends = None;
            return;
        };
        let (lower, upper) = match (transform, first, last) {
            (Transform::Identity, ..) => (first, last),
            (Transform::Bucket(count), Some(Value::Int(first)), Some(Value::Int(last))) => {
                if first >= 0 && last < count.get().into() {
                    self.buckets.push((*count, first as u32..=last as u32));
                }
                (None, None)
            }
            (Transform::Truncate(width), Some(Value::Int(first)), Some(Value::Int(last))) => {
                self.truncated_numbers(first, last, width.get().into())
            }
            (Transform::Truncate(width), _, Some(Value::Bytes(last))) => (first, self.truncated_end(last, *width)),
            (_, Some(Value::Int(first)), Some(Value::Int(last))) => self.times(transform, first, last),
            _ => (None, None),
        };
        if let Some(ends) = &mut self.ends {
            let key = |value: &Value<'a>| value.key();
            ends.0 = ends.0.into_iter().chain(lower).reduce(|a, b| max_by_key(a, b, key));
            ends.1 = ends.1.into_iter().chain(upper).reduce(|a, b| min_by_key(a, b, key));
        }
    }

    fn times(&self, transform: &Transform, first: i128, last: i128) -> Ends<'a> {
        // Early Java writers rounded towards 1970, and so filed earlier times one unit too high.
        let is_exact = first > 0 || (transform, self.data_type) == (&Transform::Day, &DataType::Date32);
        let lower = transform.start_of(if is_exact { first } else { first - 1 }, self.data_type);
        (lower.map(Value::Int), transform.start_of(last + 1, self.data_type).map(|next| Value::Int(next - 1)))
    }

    fn truncated_numbers(&self, first: i128, last: i128, width: i128) -> Ends<'a> {
        // Only a partition that wrapped is no multiple of the width.
        if first % width != 0 || last % width != 0 {
            return (None, None);
        }
        // The lowest integers truncate to below their type's range and wrap to near its top, which may lie between
        // the ends. A long may have been an int when that happened.
        let minimums: &[i128] = match self.data_type {
            DataType::Int32 | DataType::Int64 => &[i32::MIN as i128, i64::MIN as i128],
            _ => &[],
        };
        let wraps_into_range = |minimum: &i128| {
            let shortfall = minimum.rem_euclid(width);
            shortfall != 0 && (first..=last).contains(&(-minimum - shortfall))
        };
        let lower = minimums.iter().copied().filter(wraps_into_range).fold(first, i128::min);
        (Some(Value::Int(lower)), last.checked_add(width - 1).map(Value::Int))
    }

    /// A value shorter than the width was not cut, and is the upper end itself. Any other is a prefix.
    fn truncated_end(&mut self, last: &'a [u8], width: NonZeroU32) -> Option<Value<'a>> {
        let len = match self.data_type {
            DataType::Utf8 => str::from_utf8(last).map_or(usize::MAX, |text| text.chars().count()),
            _ => last.len(),
        };
        if len < width.get() as usize {
            return Some(Value::Bytes(last));
        }
        if let Some(carry) = last.iter().rposition(|&byte| byte != u8::MAX) {
            let mut next = SmallVec::from_slice(&last[..=carry]);
            next[carry] += 1;
            self.below = self.below.take().into_iter().chain([next]).min();
        }
        None
    }
}

fn end(bound: Bound<Value<'_>>) -> Option<Value<'_>> {
    match bound {
        Included(value) | Excluded(value) => Some(value),
        Unbounded => None,
    }
}
