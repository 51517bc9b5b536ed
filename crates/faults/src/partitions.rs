//! Faults in partition values, and in a manifest list's summaries of them.

use arrow::datatypes::{DataType, TimeUnit};

use crate::counts::Counts;

/// Early versions of Java rounded times towards 1970, and so filed earlier ones a year, month, day or hour too late.
/// Gives the earliest unit whose rows may be in the partition with this number.
pub fn time_filed_too_late(partition: i128) -> i128 {
    if partition <= 0 { partition - 1 } else { partition }
}

/// Before 1970, Java files a time that is 0.999999 seconds into a year, month, day or hour under the one before.
/// Gives the latest unit whose rows may be in the partition with this number.
pub fn time_filed_too_early(partition: i128) -> i128 {
    if partition < -1 { partition + 1 } else { partition }
}

/// `truncate` takes the lowest integers to below their type's range, and writers let them wrap to near its top.
/// Gives the lowest value that may be in the partitions from `first` to `last`, or `None` if it may be any.
pub fn truncation_wrapped(first: i128, last: i128, width: i128, data_type: &DataType) -> Option<i128> {
    // A long may have been an int when it wrapped.
    let minimums: &[i128] = match data_type {
        DataType::Int32 | DataType::Int64 => &[i32::MIN as i128, i64::MIN as i128],
        _ => &[],
    };
    let wraps_into_range = |minimum: &i128| {
        let shortfall = minimum.rem_euclid(width);
        shortfall != 0 && (first..=last).contains(&(-minimum - shortfall))
    };
    // Only a partition that wrapped is no multiple of the width.
    (first % width == 0 && last % width == 0)
        .then(|| minimums.iter().copied().filter(wraps_into_range).fold(first, i128::min))
}

/// ClickHouse does not let that truncation wrap, and records a number outside the type's range. Such a value tells
/// partitions apart, but nothing else. Only an identity must fit, as it may stand in for a column.
pub fn truncation_out_of_range(is_identity: bool, data_type: &DataType) -> bool {
    !is_identity && *data_type == DataType::Int32
}

/// DuckDB up to 1.5.5 hashes a UUID with its first bit flipped. Gives the bytes that its bucket was chosen by.
pub fn uuid_hashed_with_a_flipped_bit(mut uuid: [u8; 16]) -> [u8; 16] {
    uuid[0] ^= 0x80;
    uuid
}

/// DuckDB up to 1.5.5 hashes a timestamp's nanoseconds, where the specification takes its microseconds. Gives the type
/// that the value was hashed as.
pub fn nanoseconds_hashed_whole(data_type: &DataType) -> Option<DataType> {
    matches!(data_type, DataType::Timestamp(TimeUnit::Nanosecond, _)).then_some(DataType::Int64)
}

/// ClickHouse 26.3 files a null under the partition value zero. Its manifests are known by another of its faults, that
/// they are said to have [existing files without rows](crate::counts::existing_files_without_rows).
pub fn null_filed_as_zero(existing: Counts) -> bool {
    existing.files > Some(0) && existing.rows == Some(0)
}

/// A summary without bounds should mean that every value is null or NaN. But DuckDB leaves out the bounds of each type
/// that it has no code for, among them boolean, time and UUID, so their absence says nothing about the values.
pub fn summary_bounds_left_out(lower: Option<&[u8]>, upper: Option<&[u8]>) -> bool {
    lower.is_none() && upper.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_times_before_1970_may_be_in_a_neighbouring_partition() {
        assert_eq!([-2, -1, 0, 1].map(time_filed_too_late), [-3, -2, -1, 1]);
        assert_eq!([-2, -1, 0, 1].map(time_filed_too_early), [-1, -1, 0, 1]);
    }

    #[test]
    fn a_range_of_partitions_may_hide_the_one_that_wrapped() {
        let lowest = |first, last| truncation_wrapped(first, last, 10_000, &DataType::Int64);
        assert_eq!(lowest(0, 10_000), Some(0));
        assert_eq!(lowest(0, 2_147_480_000), Some(i32::MIN.into()));
        assert_eq!(lowest(2_147_477_296, 2_147_477_296), None);
    }

    #[test]
    fn only_a_transformed_int_may_be_out_of_range() {
        assert!(truncation_out_of_range(false, &DataType::Int32));
        assert!(!truncation_out_of_range(true, &DataType::Int32) && !truncation_out_of_range(false, &DataType::Utf8));
    }

    #[test]
    fn the_flipped_bit_is_the_sign_of_a_big_endian_number() {
        assert_eq!(uuid_hashed_with_a_flipped_bit([0; 16]), i128::MIN.to_be_bytes());
    }

    #[test]
    fn only_nanoseconds_may_have_been_hashed_as_a_long() {
        let hashed_as = |unit| nanoseconds_hashed_whole(&DataType::Timestamp(unit, None));
        assert_eq!([TimeUnit::Nanosecond, TimeUnit::Microsecond].map(hashed_as), [Some(DataType::Int64), None]);
    }

    #[test]
    fn zero_is_zero_in_the_manifests_of_other_writers() {
        let existing = |files, rows| null_filed_as_zero(Counts { files: Some(files), rows: Some(rows) });
        assert!(existing(3, 0) && !existing(3, 9) && !existing(0, 0));
    }

    #[test]
    fn one_bound_is_enough_for_a_summary() {
        assert!(summary_bounds_left_out(None, None) && !summary_bounds_left_out(None, Some(b"a")));
    }
}
