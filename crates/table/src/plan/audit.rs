//! Holds each level's counts against those of the level above: a list against its snapshot, a manifest against its list.
//!
//! A disagreement has one of three outcomes. With a second witness, the file was cut and the scan fails. If it is
//! about rows, the record counts are doubted, and the files' footers decide. Otherwise it is only worth a warning.

use foldhash::HashMap;
use icesift_error::{Result, Warnings, ensure, warning};
use icesift_faults::counts::{Counts, record_counts_contradicted, totals_may_have_drifted};

use crate::{Manifest, ManifestContent, Snapshot, Table};

const MAY_BE_CUT: &str = "some writers get these counts wrong, but if the file was cut short, the rows are wrong";
const FOOTERS_DECIDE: &str = "the data files' own counts are used";

/// `place` names the list.
pub(super) fn audit_list(
    manifests: &mut [Manifest],
    place: &str,
    table: &Table,
    snapshot: &Snapshot,
    warnings: &Warnings,
) -> Result<()> {
    if manifests.is_empty() {
        for name in ["added-data-files", "added-delete-files"] {
            let added = snapshot.total(name).unwrap_or(0);
            ensure!(added == 0, Corrupt, "{place} is cut short: it is empty, but the snapshot's {name} is {added}");
        }
    }
    let listed = |content| {
        let of_content = manifests.iter().filter(|manifest| manifest.content == content);
        of_content.map(Manifest::live).fold(Counts::ZERO, Counts::plus)
    };
    let (data, deletes) = (listed(ManifestContent::Data), listed(ManifestContent::Deletes));
    let totals = snapshot.counts("total");
    let delete_totals = Counts { files: snapshot.total("total-delete-files"), rows: None };
    for (listed, totals, name) in [(data, totals, "total-data-files"), (deletes, delete_totals, "total-delete-files")] {
        if let Some((files, total)) = listed.files.zip(totals.files).filter(|(files, total)| files < total) {
            let shortfall = format!("counts {files} files, but the snapshot's {name} is {total}");
            let may_be_whole = totals_may_have_drifted(listed, totals, || table.has_only_appended(snapshot));
            ensure!(may_be_whole, Corrupt, "{place} is cut short: it {shortfall}");
            warnings.add(warning!("{place} {shortfall}; {MAY_BE_CUT}"));
        }
    }
    // Nearly always the totals agree, and then no other snapshot's summary need be parsed.
    if (data.rows.is_none() || data.rows != totals.rows)
        && let Some((rows, in_summary)) = doubt_record_counts(manifests, table, data, totals)
    {
        warnings
            .add(warning!("{place} counts {rows} rows where a snapshot's summary has {in_summary}; {FOOTERS_DECIDE}"));
    }
    Ok(())
}

/// Marks the manifests whose rows their own commit contradicts, and if the totals are contradicted, also those that
/// their commit does not vouch for. Gives two counts that disagreed.
fn doubt_record_counts(
    manifests: &mut [Manifest],
    table: &Table,
    listed: Counts,
    totals: Counts,
) -> Option<(u64, u64)> {
    let mut by_commit = HashMap::<_, Vec<_>>::default();
    for manifest in manifests.iter_mut().filter(|manifest| manifest.content == ManifestContent::Data) {
        by_commit.entry(manifest.added_snapshot_id).or_default().push(manifest);
    }
    let (snapshots, mut disagreements) = (table.metadata().snapshots_by_id(), Vec::new());
    for (id, manifests) in by_commit {
        let added = manifests.iter().map(|manifest| manifest.added).fold(Counts::ZERO, Counts::plus);
        let summary = id.and_then(|id| snapshots.get(&id)).map_or(Counts::default(), |it| it.counts("added"));
        for manifest in manifests {
            let is_vouched_for = added.rows == summary.rows && manifest.existing.rows == Some(0);
            let disagreement = match () {
                _ if record_counts_contradicted(added, summary) => added.rows.zip(summary.rows),
                _ if record_counts_contradicted(listed, totals) && !is_vouched_for => listed.rows.zip(totals.rows),
                _ => None,
            };
            manifest.are_record_counts_doubted = disagreement.is_some();
            disagreements.extend(disagreement);
        }
    }
    disagreements.into_iter().max()
}

/// What decoding a manifest has found.
pub(super) struct Found {
    pub len: usize,
    pub live: Counts,
}

/// Gives whether the entries' record counts can be believed. `place` names the manifest, and `totals` are those of
/// the snapshot.
pub(super) fn audit_manifest(
    manifest: &Manifest,
    Found { len, live }: Found,
    place: impl Fn() -> String,
    totals: Counts,
    warnings: &Warnings,
) -> Result<bool> {
    let (listed, size) = (manifest.live(), manifest.size);
    let (files, is_short) = (live.files.unwrap_or(0), len < size as usize);
    if let Some(counted) = manifest.added.plus(manifest.existing).files.filter(|counted| files < *counted) {
        let shortfall = format!("holds {files} of the {counted} files that its list counts");
        let is_cut = is_short && live.files < listed.files;
        ensure!(!is_cut, Corrupt, "{} is cut short: it {shortfall}, in {len} of its {size} bytes", place());
        warnings.add(warning!("{} {shortfall}; {MAY_BE_CUT}", place()));
    } else if is_short && listed.files.is_none() {
        warnings.add(warning!("{} has {len} bytes, but its list says {size}; {MAY_BE_CUT}", place()));
    }

    // Without a count in the list, all that can be said is that one manifest has no more rows than the table.
    let exceeds_table = live.rows > totals.rows && record_counts_contradicted(live, totals);
    let expected = listed.rows.or(totals.rows.filter(|_| exceeds_table));
    let disagreement = live.rows.zip(expected).filter(|(rows, expected)| rows != expected);
    let Some((rows, expected)) = disagreement.filter(|_| manifest.content == ManifestContent::Data) else {
        return Ok(true);
    };
    warnings.add(warning!("{} counts {rows} rows where its snapshot has {expected}; {FOOTERS_DECIDE}", place()));
    Ok(false)
}
