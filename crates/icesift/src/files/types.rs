//! Whether a later file's columns fit the types of the first.

use std::mem::discriminant;

use arrow::datatypes::DataType;
use foldhash::HashMap;
use icesift_error::{Result, ensure};
use icesift_expr::{Field, rescale_factor, type_name};

/// Fields are matched by id.
pub(super) fn check(stored: &[Field], wanted: &[Field], prefix: &str) -> Result<()> {
    let wanted: HashMap<_, _> = wanted.iter().map(|field| (field.id, field)).collect();
    for (stored, wanted) in stored.iter().filter_map(|stored| Some((stored, wanted.get(&stored.id)?))) {
        let (name, from, to) = (format!("{prefix}{}", stored.name()), stored.data_type(), wanted.data_type());
        let spell =
            |data_type: &DataType| if data_type.is_temporal() { data_type.to_string() } else { type_name(data_type) };
        ensure!(
            fits(from, to),
            Unsupported,
            "column {name} is {} here, but {} in the first file; list a file with the widest types first",
            spell(from),
            spell(to)
        );
        check(&stored.children, &wanted.children, &format!("{name}."))?;
    }
    Ok(())
}

fn fits(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        _ if from == to => true,
        _ if from.is_nested() => discriminant(from) == discriminant(to),
        (Null, _) | (Float32, Float64) | (Utf8 | FixedSizeBinary(_), Binary) => true,
        (Decimal128(digits, scale), Decimal128(wide_digits, wide_scale)) => {
            scale <= wide_scale && *digits as i8 - scale <= *wide_digits as i8 - wide_scale
        }
        _ if from.is_integer() && to.is_integer() => {
            from.primitive_width() < to.primitive_width() && (to.is_signed_integer() || from.is_unsigned_integer())
        }
        _ => from.is_temporal() && rescale_factor(from, to).is_some(),
    }
}
