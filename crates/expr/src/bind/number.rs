//! The digits of an exact number, as the unscaled value of a decimal or an integer.

use arrow::datatypes::i256;

use crate::wide_decimal::saturating_mul;

/// The floor of a decimal number times `10^scale`, saturating, and whether that is exact.
pub(super) fn scaled(number: &str, scale: i8) -> Option<(i128, bool)> {
    let (negative, digits, exact) = whole_part(number, scale)?;
    let magnitude = digits.fold(0_i128, |sum, digit| sum.saturating_mul(10).saturating_add(digit.into()));
    Some((if negative { -magnitude - i128::from(!exact) } else { magnitude }, exact))
}

/// The same, in 256 bits.
pub(super) fn wide_scaled(number: &str, scale: i8) -> Option<(i256, bool)> {
    let (negative, digits, exact) = whole_part(number, scale)?;
    let append = |sum, digit: u8| saturating_mul(sum, 10.into()).checked_add(i32::from(digit).into());
    let magnitude = digits.fold(i256::ZERO, |sum, digit| append(sum, digit).unwrap_or(i256::MAX));
    Some((if negative { -magnitude - i256::from(i32::from(!exact)) } else { magnitude }, exact))
}

/// Of the number times `10^scale`: whether it is negative, the digits before its point, and whether only zeros follow.
fn whole_part(number: &str, scale: i8) -> Option<(bool, impl Iterator<Item = u8>, bool)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let exponent = exponent.parse::<i32>().ok()?;
    let negative = mantissa.starts_with('-');
    let mantissa = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let point = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale)).unwrap_or(0);
    // Eighty zeros saturate anything but zero.
    let kept = digits().chain(std::iter::repeat_n(b'0', 80)).take(point).map(|digit| digit - b'0');
    Some((negative, kept, digits().skip(point).all(|digit| digit == b'0')))
}
