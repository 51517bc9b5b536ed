//! An explanation laid out in sections, which the text and the web page both follow.

use super::diagnosis::Diagnosis;
use super::explain::{Analysis, FilePlan, Funnel, Report, SubtreeCounts, Term};
use super::text::{counted, number, size};

const MAX_PLAN_LINES: usize = 60;

pub(super) struct Outline<'a> {
    /// Labels and their values.
    pub overview: Vec<(&'static str, String)>,
    pub sections: Vec<(String, Body<'a>)>,
}

pub(super) enum Body<'a> {
    Sentences(&'a [String]),
    Funnel(Vec<Level>),
    /// Each term, what it cut, and why that was nothing.
    Terms(Vec<(&'a str, String, Option<&'a Diagnosis>)>),
    /// Each amount, and what it is of.
    Amounts(Vec<[String; 2]>),
    Lines(Vec<String>),
}

pub(super) struct Level {
    pub name: &'static str,
    pub kept: String,
    pub total: String,
    /// From 0 to 1.
    pub share: f64,
    pub remark: String,
}

impl<'a> Outline<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut overview = vec![("Filter", report.filter.clone()), ("Columns", report.columns.join(", "))];
        for (label, keys) in [("Group by", &report.group_by), ("Order by", &report.order_by)] {
            overview.extend((!keys.is_empty()).then(|| (label, keys.join(", "))));
        }
        overview.extend(report.snapshot_id.map(|id| ("Snapshot", id.to_string())));

        let mut sections = Vec::new();
        for (heading, sentences) in [("Warnings", &report.warnings), ("Notes", &report.notes)] {
            sections.extend((!sentences.is_empty()).then(|| (heading.into(), Body::Sentences(sentences))));
        }
        sections.push(("Planned".into(), Body::Funnel(planned(report))));
        sections.extend(report.analysis.as_ref().map(read));
        sections.extend(report.analysis.iter().flat_map(not_read));
        sections.extend((!report.terms.is_empty()).then(|| terms(report)));
        sections.extend(report.analysis.as_ref().map(times));
        sections.extend((!report.residuals.is_empty()).then(|| residuals(report)));
        sections.push(cache(report));
        sections.extend(report.file_plan.as_ref().map(plan));
        Self { overview, sections }
    }
}

fn planned(report: &Report) -> Vec<Level> {
    let (funnel, cut) = (&report.funnel, &report.files_cut_by);
    let causes = [(cut.manifest, "manifest"), (cut.partition, "partition"), (cut.metrics, "metrics")];
    let causes: Vec<_> = causes
        .iter()
        .filter(|(files, _)| *files > 0)
        .map(|(files, cause)| format!("{} by {cause}", number(*files)))
        .collect();
    let remark = if causes.is_empty() { String::new() } else { format!("cut {}", causes.join(", ")) };
    let unless_none = |name, funnel: Funnel| (funnel.total > 0).then(|| level(name, funnel, number));
    let levels = [
        unless_none("manifests", funnel.manifests),
        Some(Level { remark, ..level("files", funnel.files, number) }),
        unless_none("delete files", funnel.delete_files),
        Some(level("rows", funnel.rows, number)),
        Some(level("bytes", funnel.bytes, size)),
    ];
    levels.into_iter().flatten().collect()
}

fn level(name: &'static str, Funnel { kept, total }: Funnel, show: fn(u64) -> String) -> Level {
    let share = (kept as f64 / total.max(1) as f64).min(1.0);
    Level { name, kept: show(kept), total: show(total), share, remark: String::new() }
}

fn read(analysis: &Analysis) -> (String, Body<'_>) {
    let taken_in = analysis.rows_examined.kept.saturating_add(analysis.rows_answered);
    let returned = Funnel { kept: analysis.rows_returned, total: taken_in };
    let deleted = (analysis.rows_deleted > 0).then(|| format!("{} deleted", number(analysis.rows_deleted)));
    let levels = vec![
        level("row groups", analysis.row_groups, number),
        level("pages", analysis.pages, number),
        level("rows examined", analysis.rows_examined, number),
        Level { remark: deleted.unwrap_or_default(), ..level("rows returned", returned, number) },
    ];
    (format!("Read ({} in {})", size(analysis.bytes_read), counted(analysis.requests, "request")), Body::Funnel(levels))
}

/// What the sink made it needless to read.
fn not_read(analysis: &Analysis) -> impl Iterator<Item = (String, Body<'_>)> {
    let answered = format!("Answered from metadata ({})", counted(analysis.rows_answered, "row"));
    let skipped = match &analysis.tightened_filter {
        Some(filter) => format!("Skipped as the filter tightened to {filter}"),
        None => "Skipped as the filter tightened".into(),
    };
    [(answered, &analysis.answered), (skipped, &analysis.skipped)].into_iter().filter_map(|(heading, counts)| {
        let SubtreeCounts { manifests, files, row_groups, pages } = *counts;
        let levels = [(manifests, "manifest"), (files, "file"), (row_groups, "row group"), (pages, "page")];
        let levels: Vec<_> =
            levels.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
        (!levels.is_empty()).then(|| (heading, Body::Lines(vec![levels.join(", ")])))
    })
}

fn times(analysis: &Analysis) -> (String, Body<'_>) {
    let seconds = &analysis.seconds;
    let stages = [
        ("planning", seconds.planning),
        ("footers", seconds.footers),
        ("indexes", seconds.indexes),
        ("deletes", seconds.deletes),
        ("filter", seconds.filter),
        ("projection", seconds.projection),
        ("of all these, reading from disk", seconds.disk),
        ("of all these, decompressing", seconds.decompression),
    ];
    let milliseconds = |seconds: f64| format!("{:.1} ms", seconds * 1000.0);
    let stages = stages.map(|(stage, seconds)| [milliseconds(seconds), stage.into()]);
    (format!("Time ({}; stages are summed over threads)", milliseconds(seconds.wall)), Body::Amounts(stages.into()))
}

fn terms(report: &Report) -> (String, Body<'_>) {
    let heading = match report.terms.len() as u64 {
        listed if listed < report.term_count => format!("Terms (first {listed} of {})", number(report.term_count)),
        _ => "Terms".into(),
    };
    (heading, Body::Terms(report.terms.iter().map(|term| (&*term.term, cuts(term), term.diagnosis.as_ref())).collect()))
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

fn residuals(report: &Report) -> (String, Body<'_>) {
    let uses = report.residuals.iter().map(|used| [counted(used.files, "file"), used.residual.clone()]);
    (format!("Residuals ({} distinct)", number(report.distinct_residuals)), Body::Amounts(uses.collect()))
}

fn cache(report: &Report) -> (String, Body<'_>) {
    let cache = &report.cache;
    let (hits, misses, evictions) = (number(cache.hits), number(cache.misses), number(cache.evictions));
    let counts =
        format!("hits {hits}, misses {misses}, evictions {evictions}, entries {} of {}", cache.peak_size, cache.size);
    ("Residual cache".into(), Body::Lines(vec![counts]))
}

fn plan(plan: &FilePlan) -> (String, Body<'_>) {
    let mut lines = Vec::from_iter(plan.error.as_ref().map(|error| format!("not shown: {error}")));
    for (heading, tree) in [("before the rules", &plan.before), ("after the rules", &plan.after)] {
        let Some(tree) = tree else { continue };
        lines.push(heading.into());
        lines.extend(tree.lines().take(MAX_PLAN_LINES).map(|line| format!("  {line}")));
        lines.extend(tree.lines().nth(MAX_PLAN_LINES).map(|_| "  …".into()));
    }
    (format!("Plan of {}", plan.path), Body::Lines(lines))
}
