//! Arithmetic and conversions.

use crate::value::DAY;
use crate::{Failure, Kind, Value};

impl Kind {
    /// The kind of `self <operator> other`, where `coalesce` counts as an operator.
    pub(crate) fn combined(self, operator: &str, other: Self) -> Self {
        match (self, other, operator) {
            _ if !self.is_number() => self,
            (Self::Float, Self::Float, _) => Self::Float,
            _ if self.is_floating() || other.is_floating() || operator == "/" => Self::Double,
            (Self::Integer, Self::Integer | Self::Other, _) => Self::Integer,
            (_, _, "*") => Self::Decimal(self.scale() + other.scale()),
            _ => Self::Decimal(self.scale().max(other.scale())),
        }
    }

    fn scale(self) -> u32 {
        if let Self::Decimal(scale) = self { scale } else { 0 }
    }

    fn exact(self, digits: Option<i128>) -> Result<Value, Failure> {
        let fits = |digits: &i128| match self {
            Self::Integer => i64::try_from(*digits).is_ok(),
            _ => digits.unsigned_abs() < 10_u128.pow(38),
        };
        digits.filter(fits).map(|digits| Value::Exact(digits, self.scale())).ok_or(Failure)
    }
}

impl Value {
    /// This value in a kind that is at least as wide as its own.
    pub(crate) fn widened(self, kind: Kind) -> Result<Self, Failure> {
        match self {
            Self::Exact(..) if kind.is_floating() => Ok(Self::Float(self.to_double())),
            Self::Exact(digits, scale) => kind.exact(digits.checked_mul(10_i128.pow(kind.scale() - scale))),
            // Beyond the range of `timestamp_ns`, which may be the common type.
            Self::Instant(nanos) if i64::try_from(nanos).is_err() => Err(Failure),
            _ => Ok(self),
        }
    }

    /// This literal, rounded if it meets a float.
    pub(crate) fn rounded(&self, kind: Kind) -> Self {
        let digits = || self.to_string().replace('\'', "");
        match (self, kind) {
            (Self::Exact(..) | Self::Float(_), Kind::Float) => Self::Float(digits().parse::<f32>().unwrap().into()),
            (Self::Exact(..), Kind::Double) => Self::Float(digits().parse().unwrap()),
            _ => self.clone(),
        }
    }

    pub(crate) fn cast(self, target: &str) -> Result<Self, Failure> {
        let whole = match (&self, target) {
            (Self::Null, _) => return Ok(self),
            (Self::Instant(nanos), "date") => return Ok(Self::Instant(nanos - nanos.rem_euclid(DAY))),
            (_, "double") => return Ok(Self::Float(self.to_double())),
            (Self::Exact(digits, scale), _) => Some(digits / 10_i128.pow(*scale)),
            (Self::Float(float), _) => (!float.is_nan()).then_some(*float as i128),
            _ => panic!("{self:?} has no cast to {target}"),
        };
        Kind::Integer.exact(whole.filter(|whole| target == "long" || i32::try_from(*whole).is_ok()))
    }
}

/// `a <operator> b`, where the result is of this kind and neither is null.
pub(crate) fn compute(operator: &str, a: Value, b: Value, kind: Kind) -> Result<Value, Failure> {
    if matches!(operator, "/" | "%") && b.to_double() == 0.0 {
        return Err(Failure);
    }
    if let (Value::Exact(a, _), Value::Exact(b, _), "*") = (&a, &b, operator) {
        return kind.exact(a.checked_mul(*b));
    }
    match (a.widened(kind)?, b.widened(kind)?) {
        (Value::Exact(a, _), Value::Exact(b, _)) => kind.exact(match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            _ => a.checked_rem(b),
        }),
        (a, b) => {
            let (a, b) = (a.to_double(), b.to_double());
            let result = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                _ => a % b,
            };
            Ok(Value::Float(if kind == Kind::Float { (result as f32).into() } else { result }))
        }
    }
}
