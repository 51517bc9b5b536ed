//! Tests an array's values against a value set.

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;

use super::dictionary::test_values;
use crate::arrays::{natives, wide, with_ints};
use crate::cuts::Cut;
use crate::scalar::float_key;
use crate::types::domain;
use crate::{Selection, Value, ValueSet, bits};

/// Up to this many cuts, a pass for each range beats a search for each value.
const FEW_CUTS: usize = 16;

pub(crate) fn test(set: &ValueSet, array: &dyn Array) -> BooleanArray {
    let inside = test_values(array, |values| contains(set, values));
    match array.logical_nulls() {
        Some(nulls) if set.null => BooleanArray::new(&inside | &!nulls.inner(), None),
        nulls => BooleanArray::new(inside, nulls),
    }
}

/// Which values are in the set, taking no notice of nulls.
pub(crate) fn contains(set: &ValueSet, array: &dyn Array) -> BooleanBuffer {
    let len = array.len();
    let uniform = |inside| if inside { BooleanBuffer::new_set(len) } else { BooleanBuffer::new_unset(len) };
    match array.data_type() {
        DataType::Float32 => floats(set, &natives::<f32>(array)),
        DataType::Float64 => floats(set, &natives::<f64>(array)),
        _ if set.cuts.is_empty() => uniform(set.starts_inside),
        DataType::Boolean => match (set.contains(Value::Int(0)), set.contains(Value::Int(1))) {
            (false, true) => array.as_boolean().values().clone(),
            (true, false) => !array.as_boolean().values(),
            (both, _) => uniform(both),
        },
        DataType::Utf8 => {
            let strings = array.as_string::<i32>();
            byte_strings(set, &Selection::all(0..len), |row| strings.value(row).as_bytes())
        }
        DataType::Binary => {
            let binaries = array.as_binary::<i32>();
            byte_strings(set, &Selection::all(0..len), |row| binaries.value(row))
        }
        DataType::Decimal256(..) => contains(set, &crate::wide_decimal::keys(array)),
        DataType::FixedSizeBinary(_) => {
            let binaries = array.as_fixed_size_binary();
            byte_strings(set, &Selection::all(0..len), |row| binaries.value(row))
        }
        data_type => {
            let (min, max) = domain(data_type).into_inner();
            with_ints!(array, |ints| keys(set, &ints, |int| int, min, max), unreachable!("{data_type} has no literals"))
        }
    }
}

fn floats<T: Copy + Into<f64>>(set: &ValueSet, values: &[T]) -> BooleanBuffer {
    let infinity = wide(float_key(f64::INFINITY));
    let ordinary = keys(set, values, |float| float_key(float.into()), -infinity, infinity);
    if set.nan { &ordinary | &bits::collect(values, |float| float.into().is_nan()) } else { ordinary }
}

/// Tests values through their keys. A key outside `min..=max` is in no set.
fn keys<T: Copy, K>(set: &ValueSet, values: &[T], key: impl Fn(T) -> K + Copy, min: i128, max: i128) -> BooleanBuffer
where
    K: Copy + Ord + Into<i128> + TryFrom<i128>,
{
    if set.cuts.len() > FEW_CUTS {
        let lookup = set.cuts.lookup();
        return bits::collect(values, |value| {
            let key = wide(key(value));
            (min..=max).contains(&key) && lookup.is_toggled(key) != set.starts_inside
        });
    }
    let in_range = |(start, end): (Option<&Cut>, Option<&Cut>)| {
        let first = K::try_from(start.map_or(min, Cut::int_position)).ok()?;
        let last = K::try_from(end.map_or(max, |end| end.int_position() - 1)).ok()?;
        Some(match first == last {
            true => bits::collect(values, |value| key(value) == first),
            false => bits::collect(values, |value| (first <= key(value)) & (key(value) <= last)),
        })
    };
    set.ranges().filter_map(in_range).reduce(|a, b| &a | &b).unwrap_or_else(|| BooleanBuffer::new_unset(values.len()))
}

pub(super) fn byte_strings<'a>(set: &ValueSet, rows: &Selection, value: impl Fn(usize) -> &'a [u8]) -> BooleanBuffer {
    match &set.cuts[..] {
        [start, end] if let Some(Value::Bytes(point)) = start.point_until(end) => {
            rows.test_each(|row| (value(row) == point) != set.starts_inside)
        }
        _ => rows.test_each(|row| set.contains(Value::Bytes(value(row)))),
    }
}

impl ValueSet {
    /// Which values of an array without nulls are in the set.
    pub fn test_values(&self, array: &dyn Array) -> BooleanBuffer {
        contains(self, array)
    }
}
