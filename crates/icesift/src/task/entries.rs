//! A plan as plain data, from which the Python package builds another library's tasks.
//!
//! Tasks share partitions, delete files and the terms of residuals, so each is listed once and named by its place.

use std::hash::Hash;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashMap;
use icesift_error::{Result, bail, ensure};
use icesift_expr::{Expr, Op, Scalar, ValueSet};
use icesift_table::{DeleteFile, DeleteKind, FileFormat, FileTask, Partition};
use serde::{Serialize, Serializer};

#[derive(Default, Serialize)]
pub(super) struct Entries<'a> {
    /// Each is a spec's id and the values.
    partitions: Listed<&'a Partition, (i32, Vec<Constant>)>,
    /// Each is a file, and the one data file that it is for, if that is known.
    deletes: Listed<*const DeleteFile, (File<'a>, Option<&'a str>)>,
    /// A term comes after those that it is made of.
    terms: Listed<&'a Expr, Term>,
    /// Each is a file, its deletes and its residual.
    tasks: Vec<(File<'a>, Vec<usize>, usize)>,
}

/// The path, format, partition, record count and size.
#[derive(Serialize)]
struct File<'a>(&'a str, #[serde(serialize_with = "as_text")] FileFormat, usize, u64, u64);

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Term {
    All(Vec<usize>),
    Any(Vec<usize>),
    /// The field with this id holds one of the points, or a value in one of the ranges.
    Among {
        field: i32,
        null: bool,
        nan: bool,
        points: Vec<Constant>,
        ranges: Vec<[Option<End>; 2]>,
    },
    /// The field with this id holds any value but the points.
    Except {
        field: i32,
        null: bool,
        points: Vec<Constant>,
    },
    Opaque(()),
}

/// A value, and whether its range includes it.
type End = (Constant, bool);

/// An integer is a number and bytes are a list. A float is text, as JSON has no NaN or infinity.
struct Constant(Scalar);

#[derive(Serialize)]
#[serde(transparent, bound = "T: Serialize")]
struct Listed<K, T> {
    items: Vec<T>,
    #[serde(skip)]
    places: HashMap<K, usize>,
}

impl<'a> Entries<'a> {
    /// Has no place for equality deletes or encryption, and refuses a plan that needs them.
    pub fn add(&mut self, task: &'a FileTask) -> Result<()> {
        ensure!(!task.encrypted, Unsupported, "{} is encrypted", task.path);
        let file = File(&task.path, task.format, self.partition(&task.partition), task.record_count, task.size);
        let deletes = task.deletes.files().map(|file| self.delete(file)).collect::<Result<_>>()?;
        let residual = self.term(&task.residual);
        self.tasks.push((file, deletes, residual));
        Ok(())
    }

    fn partition(&mut self, partition: &'a Partition) -> usize {
        self.partitions.find(&partition).unwrap_or_else(|| {
            self.partitions.push(partition, (partition.spec_id(), constants(partition.values().to_vec())))
        })
    }

    fn delete(&mut self, file: &'a Arc<DeleteFile>) -> Result<usize> {
        if let Some(place) = self.deletes.find(&Arc::as_ptr(file)) {
            return Ok(place);
        }
        ensure!(!file.encrypted, Unsupported, "{} is encrypted", file.path);
        let data_file = match &file.kind {
            DeleteKind::Positions { data_file } => data_file.as_deref(),
            DeleteKind::Vector { data_file, .. } => Some(&**data_file),
            DeleteKind::Equality { .. } => {
                bail!(Unsupported, "{} holds equality deletes, which only icesift's scans apply", file.path)
            }
        };
        let entry = File(&file.path, file.format, self.partition(&file.partition), file.record_count, file.size);
        Ok(self.deletes.push(Arc::as_ptr(file), (entry, data_file)))
    }

    fn term(&mut self, filter: &'a Expr) -> usize {
        if let Some(place) = self.terms.find(&filter) {
            return place;
        }
        let term = match (filter.op(), filter.args()) {
            _ if filter.is_true() => Term::All(Vec::new()),
            (Op::And, terms) => Term::All(terms.iter().map(|term| self.term(term)).collect()),
            (Op::Or, terms) => Term::Any(terms.iter().map(|term| self.term(term)).collect()),
            (Op::In(set), [input]) => match input.as_column() {
                Some(column) => Term::of_set(column.id, set, column.data_type.is_floating()),
                None => Term::Opaque(()),
            },
            _ => Term::Opaque(()),
        };
        self.terms.push(filter, term)
    }
}

impl Term {
    fn of_set(field: i32, set: &ValueSet, type_has_nan: bool) -> Self {
        if let Some(points) = set.exceptions(type_has_nan) {
            return Self::Except { field, null: set.admits_null(), points: constants(points) };
        }
        let end = |bound| match bound {
            Bound::Included(value) => Some((Constant(value), true)),
            Bound::Excluded(value) => Some((Constant(value), false)),
            Bound::Unbounded => None,
        };
        let outline = set.outline();
        let ranges = outline.ranges.into_iter().map(|(lower, upper)| [end(lower), end(upper)]).collect();
        Self::Among { field, null: outline.null, nan: outline.nan, points: constants(outline.points), ranges }
    }
}

impl<K: Eq + Hash, T> Listed<K, T> {
    fn find(&self, key: &K) -> Option<usize> {
        self.places.get(key).copied()
    }

    fn push(&mut self, key: K, item: T) -> usize {
        self.places.insert(key, self.items.len());
        self.items.push(item);
        self.items.len() - 1
    }
}

impl<K, T> Default for Listed<K, T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::default() }
    }
}

impl Serialize for Constant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Scalar::Int(int) => serializer.serialize_i128(*int),
            Scalar::Float(float) => serializer.collect_str(float),
            Scalar::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Scalar::Null | Scalar::Nested(_) => serializer.serialize_none(),
        }
    }
}

fn constants(values: Vec<Scalar>) -> Vec<Constant> {
    values.into_iter().map(Constant).collect()
}

fn as_text<S: Serializer>(format: &FileFormat, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(format)
}
