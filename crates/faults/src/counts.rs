//! Faults in the counts of files and rows that manifest lists and snapshot summaries keep.
//!
//! An Avro file that is cut at the end of a block is still valid, and only these counts can tell. But writers get them
//! wrong, so it takes two witnesses to convict a file.

/// Files, and the rows in them. Either may not have been recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub files: Option<u64>,
    pub rows: Option<u64>,
}

impl Counts {
    pub const ZERO: Self = Self { files: Some(0), rows: Some(0) };

    /// A sum is known only if both of its parts are.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        Self { files: sum(self.files, other.files), rows: sum(self.rows, other.rows) }
    }
}

/// ClickHouse counts all of a table's files as existing in each new manifest, though with no rows. Gives the existing
/// files that can be believed.
pub fn existing_files_without_rows(existing: Counts) -> Counts {
    if existing.rows == Some(0) { Counts::ZERO } else { existing }
}

/// Whoever wrote it, a count of no live files contradicts itself if there are live rows, or no deleted files either.
/// Believing it would skip the manifest.
pub fn counts_left_at_zero(live: Counts, deleted_files: Option<u64>) -> bool {
    live.files == Some(0) && (deleted_files == Some(0) || live.rows > Some(0))
}

/// ClickHouse counts one added file whatever a manifest holds, and the totals of DuckDB, PyIceberg and Spark drift when
/// files are deleted. So a list that falls short of the totals was cut only if both its files and its rows do, and no
/// commit ever did anything but append.
pub fn totals_may_have_drifted(listed: Counts, totals: Counts, has_only_appended: impl FnOnce() -> bool) -> bool {
    let is_short = |listed: Option<u64>, total: Option<u64>| listed.is_some() && listed < total;
    !(is_short(listed.files, totals.files) && is_short(listed.rows, totals.rows) && has_only_appended())
}

/// ClickHouse before 26.5 gives each file the `record_count` of its whole commit. That shows as rows that disagree with
/// the snapshot's summary, unless the files disagree in the same direction: then they have just come or gone.
pub fn record_counts_contradicted(listed: Counts, summary: Counts) -> bool {
    let compare = |listed: Option<u64>, summary: Option<u64>| Some(listed?.cmp(&summary?));
    let rows = compare(listed.rows, summary.rows);
    rows.is_some_and(|rows| rows.is_ne()) && rows != compare(listed.files, summary.files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(files: u64, rows: u64) -> Counts {
        Counts { files: Some(files), rows: Some(rows) }
    }

    #[test]
    fn existing_files_must_hold_rows() {
        assert_eq!(existing_files_without_rows(counts(3, 0)), Counts::ZERO);
        assert_eq!(existing_files_without_rows(counts(3, 3)), counts(3, 3));
    }

    #[test]
    fn a_manifest_must_count_something() {
        assert!(counts_left_at_zero(Counts::ZERO, Some(0)) && counts_left_at_zero(counts(0, 5), Some(1)));
        assert!(!counts_left_at_zero(Counts::ZERO, Some(1)) && !counts_left_at_zero(counts(1, 5), Some(0)));
    }

    #[test]
    fn totals_convict_a_list_only_after_appends_and_if_both_fall_short() {
        let totals = counts(3, 30);
        assert!(!totals_may_have_drifted(counts(2, 20), totals, || true));
        assert!(totals_may_have_drifted(counts(2, 20), totals, || false));
        assert!(totals_may_have_drifted(counts(1, 30), totals, || true));
        assert!(totals_may_have_drifted(Counts { rows: None, ..counts(2, 0) }, totals, || true));
    }

    #[test]
    fn rows_are_wrong_if_the_files_do_not_explain_them() {
        let contradicted = |listed| record_counts_contradicted(listed, counts(3, 3));
        assert!([counts(3, 9), counts(1, 9), counts(3, 2)].into_iter().all(contradicted));
        assert!(![counts(3, 3), counts(1, 3), counts(2, 2), Counts::default()].into_iter().any(contradicted));
    }
}
