//! An explanation as text.

use std::fmt::{self, Display, Formatter};

use super::explain::{Analysis, Explanation, FilePlan, Funnel, Report, Term};
use super::text::{counted, number, printable, section, size};

const BAR_WIDTH: usize = 20;
const MAX_PLAN_LINES: usize = 60;

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = &*self.0;
        write!(f, "Filter    {}\nColumns   {}", printable(&report.filter), printable(&report.columns.join(", ")))?;
        if let Some(id) = report.snapshot_id {
            write!(f, "\nSnapshot  {id}")?;
        }
        section(f, "Planned", &planned(report), &[1, 3])?;
        if let Some(analysis) = &report.analysis {
            write_analysis(f, analysis)?;
        }
        section(
            f,
            "Terms",
            &report.terms.iter().map(|term| vec![term.term.clone(), cuts(term)]).collect::<Vec<_>>(),
            &[],
        )?;
        let residuals: Vec<_> =
            report.residuals.iter().map(|used| vec![counted(used.files, "file"), used.residual.clone()]).collect();
        section(f, &format!("Residuals ({} distinct)", number(report.distinct_residuals)), &residuals, &[0])?;
        let cache = &report.cache;
        let (hits, misses, evictions) = (number(cache.hits), number(cache.misses), number(cache.evictions));
        let counts = format!(
            "hits {hits}, misses {misses}, evictions {evictions}, entries {} of {}",
            cache.peak_size, cache.size
        );
        section(f, "Residual cache", &[vec![counts]], &[])?;
        report.file_plan.iter().try_for_each(|plan| write_plan(f, plan))
    }
}

fn planned(report: &Report) -> Vec<Vec<String>> {
    let (funnel, cut) = (&report.funnel, &report.files_cut_by);
    let causes = [(cut.manifest, "manifest"), (cut.partition, "partition"), (cut.metrics, "metrics")];
    let causes: Vec<_> = causes
        .iter()
        .filter(|(files, _)| *files > 0)
        .map(|(files, cause)| format!("{} by {cause}", number(*files)))
        .collect();
    let mut files = level("files", funnel.files, number);
    files.extend((!causes.is_empty()).then(|| format!("cut {}", causes.join(", "))));
    let unless_none = |name, funnel: Funnel| (funnel.total > 0).then(|| level(name, funnel, number));
    let rows = [
        unless_none("manifests", funnel.manifests),
        Some(files),
        unless_none("delete files", funnel.delete_files),
        Some(level("rows", funnel.rows, number)),
        Some(level("bytes", funnel.bytes, size)),
    ];
    rows.into_iter().flatten().collect()
}

fn level(name: &str, Funnel { kept, total }: Funnel, show: fn(u64) -> String) -> Vec<String> {
    let filled = ((kept as f64 / total.max(1) as f64 * BAR_WIDTH as f64).ceil() as usize).min(BAR_WIDTH);
    vec![name.into(), show(kept), "of".into(), show(total), "█".repeat(filled) + &"·".repeat(BAR_WIDTH - filled)]
}

fn write_analysis(f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
    let returned = Funnel { kept: analysis.rows_returned, total: analysis.rows_examined.kept };
    let mut returned = level("rows returned", returned, number);
    returned.extend((analysis.rows_deleted > 0).then(|| format!("{} deleted", number(analysis.rows_deleted))));
    let levels = [
        level("row groups", analysis.row_groups, number),
        level("pages", analysis.pages, number),
        level("rows examined", analysis.rows_examined, number),
        returned,
    ];
    section(
        f,
        &format!("Read ({} in {})", size(analysis.bytes_read), counted(analysis.requests, "request")),
        &levels,
        &[1, 3],
    )?;
    let seconds = &analysis.seconds;
    let stages = [
        ("planning", seconds.planning),
        ("footers", seconds.footers),
        ("indexes", seconds.indexes),
        ("deletes", seconds.deletes),
        ("filter", seconds.filter),
        ("projection", seconds.projection),
    ];
    let milliseconds = |seconds: f64| format!("{:.1} ms", seconds * 1000.0);
    let stages = stages.map(|(stage, seconds)| vec![stage.into(), milliseconds(seconds)]);
    section(f, &format!("Time ({}; stages are summed over threads)", milliseconds(seconds.wall)), &stages, &[1])
}

fn cuts(term: &Term) -> String {
    let cuts = [
        (term.manifests_cut, "manifest", ""),
        (term.files_cut_by_partition, "file", " by partition"),
        (term.files_cut_by_metrics, "file", " by metrics"),
    ];
    let cuts: Vec<_> = cuts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, cause)| counted(*count, noun) + cause)
        .collect();
    format!("cut {}", if cuts.is_empty() { "no files".into() } else { cuts.join(", ") })
}

fn write_plan(f: &mut Formatter<'_>, plan: &FilePlan) -> fmt::Result {
    let mut lines = Vec::from_iter(plan.error.as_ref().map(|error| format!("not shown: {error}")));
    for (heading, tree) in [("before the rules", &plan.before), ("after the rules", &plan.after)] {
        let Some(tree) = tree else { continue };
        lines.push(heading.into());
        lines.extend(tree.lines().take(MAX_PLAN_LINES).map(|line| format!("  {line}")));
        lines.extend(tree.lines().nth(MAX_PLAN_LINES).map(|_| "  …".into()));
    }
    section(
        f,
        &format!("Plan of {}", printable(&plan.path)),
        &lines.into_iter().map(|line| vec![line]).collect::<Vec<_>>(),
        &[],
    )
}
