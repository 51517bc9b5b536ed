//! Why a term of the filter ruled out no file, and what would help.

use foldhash::HashMap;
use icesift_expr::{Column, Expr, Facts, May, Op, names_only_points, residual};
use icesift_table::{FileTask, PlanCounters, TermCounters, Transform, is_metadata_column};
use serde::Serialize;

use super::text::{counted, percent};

#[derive(Clone, Debug, Serialize)]
pub(super) struct Diagnosis {
    pub cause: Cause,
    pub reason: String,
    pub advice: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    Unselective,
    Opaque,
    RangeOnBucket,
    Exclusion,
    ScatteredNulls,
    NoMetrics,
    OverlappingBounds,
}

/// The files that a scan has to read.
pub(super) struct KeptFiles {
    count: u64,
    have_manifests: bool,
    /// By id, the columns that files are partitioned by, and whether that is only ever by a bucket.
    is_only_hashed: HashMap<i32, bool>,
}

impl KeptFiles {
    pub fn new(tasks: &[FileTask], counters: &PlanCounters, have_manifests: bool) -> Self {
        let specs: HashMap<_, _> = tasks.iter().map(|task| (task.partition.spec_id(), &task.partition)).collect();
        let mut is_only_hashed = HashMap::default();
        for field in specs.values().flat_map(|partition| partition.iter()).map(|(column, _)| &column.field) {
            if let Some(id) = field.source_id.filter(|_| field.transform != Transform::Void) {
                *is_only_hashed.entry(id).or_insert(true) &= matches!(field.transform, Transform::Bucket(_));
            }
        }
        // A shard has only some of the files that the terms were counted over.
        let cuts = [counters.files_cut_by_manifest, counters.files_cut_by_partition, counters.files_cut_by_metrics];
        let count = if tasks.is_empty() { 0 } else { cuts.into_iter().fold(counters.files.total, u64::saturating_sub) };
        Self { count, have_manifests, is_only_hashed }
    }

    /// `None` if the term ruled something out, or nothing is left to rule out.
    pub fn diagnose(&self, term: &Expr, counts: &TermCounters) -> Option<Diagnosis> {
        let cut = counts.manifests_cut + counts.files_cut_by_partition + counts.files_cut_by_metrics;
        if cut > 0 || self.count == 0 {
            return None;
        }
        let columns = term.columns();
        let names = |joint| columns.iter().map(name).collect::<Vec<_>>().join(joint);
        let (any, all) = (names(" or "), names(" and "));
        let share = |files| format!("{} of the {} left", percent(files, self.count), counted(self.count, "file"));
        let without_bounds = self.count.saturating_sub(counts.files_matched + counts.files_with_bounds);
        let is_hashed = |column: &&Column| self.is_only_hashed.get(&column.id) == Some(&true);

        let (cause, reason, advice) = if counts.files_matched * 2 > self.count {
            (
                Cause::Unselective,
                format!("It holds for every value, nulls aside, in {}.", share(counts.files_matched)),
                "Narrow the term, if it was meant to leave rows out.".into(),
            )
        } else if let Some(leaf) = opaque_leaf(term) {
            let subject = if leaf == term { "It".into() } else { format!("Its part {leaf}") };
            let (fault, advice) = opacity(leaf);
            (Cause::Opaque, format!("{subject} {fault}, which is opaque to the files' bounds."), advice.into())
        } else if let Some(nested) = columns.iter().find(|column| column.data_type.is_nested()) {
            let nested = name(nested);
            (
                Cause::NoMetrics,
                format!("Metrics are kept for single values, and not for {nested} as a whole."),
                "Add a term on a struct's field, or on another column.".into(),
            )
        } else if !self.have_manifests {
            (
                Cause::NoMetrics,
                "Plain files have no manifests, so each is opened to see its statistics.".into(),
                format!("Name folders for the values of {all}, as key=value, or add the files to an Iceberg table."),
            )
        } else if columns.iter().any(|column| is_metadata_column(column.id)) {
            (
                Cause::NoMetrics,
                "Manifests have no bounds for metadata columns.".into(),
                "Add a term on one of the table's own columns, or on _file.".into(),
            )
        } else if residual(term, &Each(May { null: false, nan: false, ..May::ANYTHING })).is_false() {
            (
                Cause::ScatteredNulls,
                "Each file left has such a null or NaN, or has no count of them.".into(),
                format!("Sort or partition the table by {all}, so that those rows lie together, and keep its metrics."),
            )
        } else if !names_only_points(term) && names_only_points(&term.negated().to_filter()) {
            (
                Cause::Exclusion,
                "It leaves out single values, and so rules out only a file that is known to hold nothing else.".into(),
                format!("List the values that you want instead, or partition the table by {all}."),
            )
        } else if let Some(hashed) = columns.iter().find(is_hashed).filter(|_| !names_only_points(term)) {
            let hashed = name(hashed);
            (
                Cause::RangeOnBucket,
                format!(
                    "The table is partitioned by a bucket of {hashed}, whose hash scatters a range over all buckets."
                ),
                format!(
                    "Use = or IN; or sort by {hashed} within buckets, or partition by a truncation or a time of it."
                ),
            )
        } else if without_bounds > counts.files_with_bounds {
            (
                Cause::NoMetrics,
                format!("There are no bounds for {any} in {}.", share(without_bounds)),
                format!(
                    "Set the table property write.metadata.metrics.column.{} to full or truncate(16), and rewrite those files.",
                    if let [only] = &columns[..] { path(only) } else { "<name>".into() }
                ),
            )
        } else {
            (
                Cause::OverlappingBounds,
                format!("It overlaps the bounds of {all} in {}.", share(counts.files_with_bounds)),
                format!("Sort or partition the table by {all}, so that each file covers a narrow range."),
            )
        };
        Some(Diagnosis { cause, reason, advice })
    }
}

fn name(column: &Column) -> String {
    if column.path.is_empty() { Expr::row_index() } else { Expr::column(column.clone()) }.to_string()
}

/// As a table property spells it.
fn path(column: &Column) -> String {
    column.path.iter().map(|step| &*step.name).collect::<Vec<_>>().join(".")
}

/// A leaf that keeps any bounds from ruling the term out.
fn opaque_leaf(term: &Expr) -> Option<&Expr> {
    match (term.op(), term.args()) {
        (Op::In(_), [input]) if matches!(input.op(), Op::Column(_) | Op::RowIndex) => None,
        (Op::Or, terms) => terms.iter().find_map(opaque_leaf),
        (Op::And, terms) => terms.iter().map(opaque_leaf).reduce(|first, next| next.and(first))?,
        _ => Some(term),
    }
}

/// What makes a leaf opaque, and the advice for that.
fn opacity(leaf: &Expr) -> (&'static str, &'static str) {
    let is_on_columns = leaf.args().iter().all(|arg| arg.as_column().is_some());
    match leaf.op() {
        Op::Not => opacity(&leaf.args()[0]),
        _ if leaf.columns().iter().any(|column| column.data_type.is_nested()) => (
            "looks inside a list, a map or a variant",
            "Add a term on a plain column, such as one that the table is partitioned or sorted by.",
        ),
        Op::Like(_) | Op::Regex(_) if is_on_columns => {
            ("matches a pattern", "Add a term that is a plain prefix, such as LIKE 'abc%', or list the values with IN.")
        }
        Op::Compare(_) | Op::NotDistinct if is_on_columns => {
            ("compares two columns", "Add a term that compares one of them with a constant.")
        }
        _ => {
            ("tests a computed value", "Compare the bare column with a constant, and do the computing on the constant.")
        }
    }
}

/// The same facts for every column.
struct Each<'a>(May<'a>);

impl Facts for Each<'_> {
    fn may(&self, _: &Column) -> Option<May<'_>> {
        Some(self.0)
    }
}
