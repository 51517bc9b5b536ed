//! Faults in the statistics of Parquet files. `writer` is a footer's `created_by`.

/// Arrow2, which early versions of Polars wrote with, counts no nulls in a dictionary-coded column, and has recorded
/// maximums that are too low. None of its statistics are used.
pub fn statistics_miscounted(writer: &str) -> bool {
    writer.starts_with("Arrow2")
}

/// Arrow C++ before 4.0 and Polars compare decimals that are stored as bytes without regard to their sign.
pub fn decimals_ordered_as_bytes(writer: &str) -> bool {
    writer.starts_with("parquet-cpp version") || writer.starts_with("Polars")
}

/// fastparquet takes the bounds of a categorical column in the order of its categories, not of their values. Those are
/// the only columns that it gives a dictionary.
pub fn bounds_in_category_order(writer: &str, has_dictionary: bool) -> bool {
    has_dictionary && writer.starts_with("fastparquet")
}

/// Early writers left a file's total of rows at zero, and fastparquet up to 0.8.3 did not raise it when it appended.
/// The row groups' counts are right.
pub fn row_total_left_behind(writer: &str, total: i64, in_row_groups: i64) -> bool {
    total == 0 || (total < in_row_groups && writer.starts_with("fastparquet"))
}

/// Until Parquet defined an order for each type, writers compared everything as signed, bytes included. The
/// deprecated `min` and `max`, and the bounds in a file that names no order, hold only for signed numbers.
pub fn bounds_ordered_as_signed(has_defined_order: bool, is_signed_number: bool) -> bool {
    !has_defined_order && !is_signed_number
}

/// Whoever wrote it, a count of nulls that a histogram of the same rows' definition levels contradicts is wrong.
/// The histogram's last entry counts the values that are not null.
pub fn null_count_contradicted(nulls: u64, histogram: &[i64]) -> bool {
    let Some((_, below_the_top)) = histogram.split_last() else { return false };
    below_the_top.iter().map(|count| i128::from(*count)).sum::<i128>() != nulls.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_are_known_by_their_names() {
        assert!(statistics_miscounted("Arrow2 - Native Rust implementation of Arrow"));
        assert!(decimals_ordered_as_bytes("parquet-cpp version 1.5.1-SNAPSHOT") && decimals_ordered_as_bytes("Polars"));
        for sound in ["parquet-cpp-arrow version 4.0.0", "parquet-mr version 1.15.2", ""] {
            assert!(!statistics_miscounted(sound) && !decimals_ordered_as_bytes(sound));
        }
    }

    #[test]
    fn fastparquet_is_doubted_only_where_it_errs() {
        let writer = "fastparquet-python version 2024.11.0 (build 0)";
        assert!(bounds_in_category_order(writer, true));
        assert!(!bounds_in_category_order(writer, false) && !bounds_in_category_order("Polars", true));
        assert!(row_total_left_behind(writer, 1, 2) && row_total_left_behind("", 0, 2));
        assert!(!row_total_left_behind(writer, 3, 2) && !row_total_left_behind("", 1, 2));
    }

    #[test]
    fn bounds_without_an_order_hold_for_signed_numbers() {
        assert!(bounds_ordered_as_signed(false, false));
        assert!(!bounds_ordered_as_signed(false, true) && !bounds_ordered_as_signed(true, false));
    }

    #[test]
    fn every_level_but_the_top_is_a_null() {
        assert!(null_count_contradicted(0, &[1, 2]) && null_count_contradicted(3, &[1, 2]));
        assert!(!null_count_contradicted(3, &[1, 2, 5]) && !null_count_contradicted(3, &[]));
    }
}
