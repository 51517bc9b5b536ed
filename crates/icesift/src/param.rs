//! The values of a filter's `:named` parameters.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, Scalar, StringArray};

/// A parameter's value: one value, or a list for `IN :name`.
///
/// It meets a column by value, as a literal does, so a string can stand for a date, a decimal or a UUID.
/// It is never parsed as part of the filter.
///
/// ```
/// let table = icesift::Table::open("../../examples/trips")?;
/// let scan = table.scan().filter("day IN :days AND fare > :fare");
/// let scan = scan.param("days", vec!["2024-01-02", "2024-01-03"]).param("fare", 20).build()?;
/// assert!(scan.count()? > 0);
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Param(pub(crate) icesift_expr::Param);

impl Param {
    /// The value in an Arrow array of one row.
    pub fn scalar(array: ArrayRef) -> Self {
        if array.len() == 1 { Self(icesift_expr::Param::One(array)) } else { Self::list(array) }
    }

    /// The values of an Arrow array.
    pub fn list(array: ArrayRef) -> Self {
        Self(icesift_expr::Param::Many(array))
    }
}

/// One value, of any Arrow type.
impl<T: Array> From<Scalar<T>> for Param {
    fn from(value: Scalar<T>) -> Self {
        Self::scalar(Array::slice(&value.into_inner(), 0, 1))
    }
}

/// A list of values, of any Arrow type.
impl From<ArrayRef> for Param {
    fn from(values: ArrayRef) -> Self {
        Self::list(values)
    }
}

macro_rules! param_from {
    ($($native:ty => $array:ty),*) => {$(
        impl From<$native> for Param {
            fn from(value: $native) -> Self {
                Self::scalar(Arc::new(<$array>::from(vec![value])))
            }
        }

        impl From<Vec<$native>> for Param {
            fn from(values: Vec<$native>) -> Self {
                Self::list(Arc::new(<$array>::from(values)))
            }
        }
    )*};
}

// With a second integer type here, a caller's `10_000_000_000` would be taken for an `i32`.
param_from!(bool => BooleanArray, i64 => Int64Array, f64 => Float64Array, &str => StringArray, String => StringArray);
