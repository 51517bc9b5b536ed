//! Holds each level's counts against those of the level above: a list against its snapshot, a manifest against its list.
//!
//! A disagreement has one of three outcomes. With a second witness, the file was cut and the scan fails. If it is
//! about rows, the record counts are doubted, and the files' footers decide. Otherwise it is only worth a warning.

use foldhash::HashMap;
use icesift_error::{Result, Warnings, ensure, warning};
use icesift_faults::counts::{Counts, record_counts_contradicted, totals_may_have_drifted};

use crate::manifest::Found;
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
    let sum = |content, counts: fn(&Manifest) -> Counts| {
        let of_content = manifests.iter().filter(|manifest| manifest.content == content);
        of_content.map(counts).fold(Counts::ZERO, Counts::plus)
    };
    let (data, totals) = (sum(ManifestContent::Data, Manifest::live), snapshot.counts("total"));
    if let Some((files, total)) = data.files.zip(totals.files) {
        ensure!(
            totals_may_have_drifted(data, totals, || table.has_only_appended(snapshot)),
            Corrupt,
            "{place} is cut short: it counts {files} files, but the snapshot's total-data-files is {total}"
        );
    }
    for (content, name) in
        [(ManifestContent::Data, "total-data-files"), (ManifestContent::Deletes, "total-delete-files")]
    {
        let recorded = sum(content, Manifest::recorded).files.zip(snapshot.total(name));
        if let Some((files, total)) = recorded.filter(|(files, total)| files < total) {
            warnings.add(warning!("{place} counts {files} files, but the snapshot's {name} is {total}; {MAY_BE_CUT}"));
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
            manifest.added_by_its_commit = summary;
            manifest.are_record_counts_doubted = disagreement.is_some();
            disagreements.extend(disagreement);
        }
    }
    disagreements.into_iter().max()
}

/// Gives whether the entries' record counts can be believed. The manifest has `len` bytes, `place` names it, and `totals` are those of
/// the snapshot.
pub(super) fn audit_manifest(
    manifest: &Manifest,
    len: usize,
    Found { live, added }: Found,
    place: impl Fn() -> String,
    totals: Counts,
    warnings: &Warnings,
) -> Result<bool> {
    let (listed, size) = (manifest.live(), manifest.size);
    let (files, is_short) = (live.files.unwrap_or(0), len < size as usize);
    if let Some(counted) = manifest.recorded().files.filter(|counted| files < *counted) {
        let shortfall = format!("holds {files} of the {counted} files that its list counts");
        let is_cut = is_short && live.files < listed.files;
        ensure!(!is_cut, Corrupt, "{} is cut short: it {shortfall}, in {len} of its {size} bytes", place());
        warnings.add(warning!("{} {shortfall}; {MAY_BE_CUT}", place()));
    } else if is_short && listed.files.is_none() {
        warnings.add(warning!("{} has {len} bytes, but its list says {size}; {MAY_BE_CUT}", place()));
    }

    // Without a count in the list, all that can be said is that a manifest has no more rows than its commit or its table.
    let excess = |found: Counts, summary: Counts| {
        found.rows.zip(summary.rows).filter(|(rows, most)| rows > most && record_counts_contradicted(found, summary))
    };
    let disagreement = match listed.rows {
        Some(expected) => live.rows.filter(|rows| *rows != expected).map(|rows| (rows, expected)),
        None => excess(added, manifest.added_by_its_commit).or(excess(live, totals)),
    };
    let Some((rows, expected)) = disagreement.filter(|_| manifest.content == ManifestContent::Data) else {
        return Ok(true);
    };
    let outcome = if is_short && rows < expected { MAY_BE_CUT } else { FOOTERS_DECIDE };
    warnings.add(warning!("{} counts {rows} rows where its snapshot has {expected}; {outcome}", place()));
    Ok(false)
}
