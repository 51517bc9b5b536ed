//! Values drawn from a few ordinary ones and the edges of each type, so that rows and literals often meet.

use arrow::datatypes::DataType;
use fastrand::Rng;

use crate::arrays::tick;
use crate::value::{DAY, SECOND};
use crate::{Kind, Value};

const TEXTS: [&str; 14] =
    ["", "a", "ab", "abc", "AB", "ac", "b", "a%", "a_c", "it's", "é", "Éa", "a\nb", "a\u{10FFFF}"];
const FLOATS: [f64; 10] = [0.0, -0.0, 0.1, 0.5, -2.5, 16_777_217.0, 1e30, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
const INSTANTS: [i128; 7] = [0, -1, 1_000, -DAY / 2, DAY, 19_723 * DAY, 19_723 * DAY + SECOND + 1];

pub(crate) fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// A value of a flat type.
pub(crate) fn value(random: &mut Rng, data_type: &DataType) -> Value {
    let floor = |nanos: i128| nanos - nanos.rem_euclid(tick(data_type));
    match data_type {
        DataType::Null => Value::Null,
        DataType::Boolean => Value::Boolean(random.bool()),
        DataType::Int32 => exact(random, i32::MIN.into(), i32::MAX.into(), 0),
        DataType::Int64 => exact(random, i64::MIN.into(), i64::MAX.into(), 0),
        DataType::Decimal128(digits, scale) => {
            let max = 10_i128.pow((*digits).into()) - 1;
            exact(random, -max, max, *scale as u32)
        }
        DataType::Float32 => Value::Float((float(random) as f32).into()),
        DataType::Float64 => Value::Float(float(random)),
        DataType::Utf8 => Value::Text(pick(random, &TEXTS).into()),
        DataType::Binary => {
            let len = random.usize(..3);
            bytes(random, len)
        }
        DataType::FixedSizeBinary(width) => bytes(random, *width as usize),
        DataType::Time64(_) => Value::Time(floor(pick(random, &INSTANTS).rem_euclid(DAY))),
        _ => Value::Instant(floor(pick(random, &INSTANTS))),
    }
}

/// A literal to compare with this kind. It may lie between a column's values, or beyond them.
pub(crate) fn literal(random: &mut Rng, kind: Kind) -> Value {
    match kind {
        Kind::Float | Kind::Double if random.bool() => Value::Float(float(random)),
        _ if kind.is_number() => match random.u8(..8) {
            0 => Value::Exact(random.i128(-30..30), 1),
            1 => Value::Exact(pick(random, &[1, -1]) * (1 << pick(random, &[31, 63, 100])) + random.i128(-1..=1), 0),
            2 => Value::Exact(random.i128(-3..4) * 500 + random.i128(-1..=1), 3),
            _ => Value::Exact(random.i128(-3..4), 0),
        },
        Kind::Boolean => value(random, &DataType::Boolean),
        Kind::Text => value(random, &DataType::Utf8),
        Kind::Bytes => {
            let len = pick(random, &[0, 1, 2, 2, 16, 16]);
            bytes(random, len)
        }
        // Too late for `timestamp_ns`.
        Kind::Instant if random.u8(..8) == 0 => Value::Instant(200_000 * DAY + SECOND),
        Kind::Instant => Value::Instant(pick(random, &INSTANTS) + pick(random, &[0, 0, 0, 1])),
        Kind::Time => Value::Time(pick(random, &INSTANTS).rem_euclid(DAY)),
        _ => Value::Null,
    }
}

fn exact(random: &mut Rng, min: i128, max: i128, scale: u32) -> Value {
    let step = if scale == 0 { 1 } else { 10_i128.pow(scale) / 2 };
    Value::Exact(if random.u8(..8) == 0 { pick(random, &[min, max]) } else { random.i128(-3..4) * step }, scale)
}

fn float(random: &mut Rng) -> f64 {
    if random.bool() { pick(random, &FLOATS) } else { random.i8(-3..4).into() }
}

fn bytes(random: &mut Rng, len: usize) -> Value {
    let ends = [pick(random, &[0, 0x80, 0xFF]), pick(random, &[0, 0xFF])];
    Value::Bytes((0..len).map(|index| ends[index.min(1)]).collect())
}
