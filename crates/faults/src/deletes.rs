//! Faults in what manifests say about delete files.

/// The field ids under which a position delete file's bounds may name its data file. DuckDB uses that of `_file`, and
/// not that of `file_path`.
pub const PATH_BOUND_IDS: [i32; 2] = [i32::MAX - 101, i32::MAX - 1];

/// DuckDB files position deletes and vectors under the table's current spec, even if their data file has an older one.
/// The fields that the older spec lacks are then null. So such a null says nothing about the deleted rows.
pub fn filed_under_the_current_spec(specs: usize) -> bool {
    specs > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delete_can_be_under_the_wrong_spec_only_if_there_is_another() {
        assert!(filed_under_the_current_spec(2) && !filed_under_the_current_spec(1));
    }
}
