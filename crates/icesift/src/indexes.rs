//! The indexes that a run's filter can use, as facts about runs of rows.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use icesift_cache::{Folder, Key};
use icesift_expr::{Column, Expr, Facts, May, Op, names_only_points, residual};
use icesift_index::{Index, RunSieve, Span};
use icesift_table::is_metadata_column;

use crate::source::Source;

pub(crate) struct Indexes {
    folder: Option<Arc<Folder>>,
    /// The columns that the filter looks values up in, each with the key of its index.
    columns: Vec<(Column, Key)>,
    /// Those that have one, by id. They are opened when the first file is met.
    opened: OnceLock<Vec<(i32, Index)>>,
}

struct RunFacts<'a>(Vec<(i32, RunSieve<'a>)>);

impl Indexes {
    pub fn new(source: &dyn Source, filter: &Expr) -> Self {
        let folder = source.storage().caches().folder.clone();
        let columns = folder.iter().flat_map(|_| looked_up_columns(filter));
        let columns = columns.map(|column| (column.clone(), source.column_key(&column))).collect();
        Self { folder, columns, opened: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.opened().is_empty()
    }

    pub fn of_column(&self, id: i32) -> Option<&Index> {
        self.opened().iter().find(|(own, _)| *own == id).map(|(_, index)| index)
    }

    /// The runs of rows, in order, in which the filter may be true. `file` is the key of a file with this many rows.
    pub fn candidate_rows(&self, file: Key, rows: u64, filter: &Expr) -> impl Iterator<Item = Range<u64>> {
        Span::all_of(file, rows).flat_map(move |span| {
            span.runs().filter(move |run| {
                let sieves = self.opened().iter().filter_map(|(id, index)| Some((*id, index.sieve(&span, run)?)));
                let facts = RunFacts(sieves.collect());
                facts.0.is_empty() || !residual(filter, &facts).is_false()
            })
        })
    }

    fn opened(&self) -> &[(i32, Index)] {
        let open = |(column, key): &(Column, Key)| Some((column.id, Index::open(self.folder.as_ref()?, *key)));
        self.opened
            .get_or_init(|| self.columns.iter().filter_map(open).filter(|(_, index)| !index.is_empty()).collect())
    }
}

/// Whether `build_index` takes the column.
pub(crate) fn can_be_indexed(column: &Column) -> bool {
    !is_metadata_column(column.id) && !column.data_type.is_nested() && !column.data_type.is_null()
}

/// The columns of the filter's terms that are like `=` or `IN`, each once.
pub(crate) fn looked_up_columns(filter: &Expr) -> Vec<Column> {
    let (mut columns, mut pending) = (Vec::<Column>::new(), vec![filter]);
    while let Some(term) = pending.pop() {
        match (term.op(), term.args()) {
            (Op::And | Op::Or, terms) => pending.extend(terms.iter().rev()),
            (Op::In(set), [tested]) if !set.admits_null() => {
                let is_new = |column: &&Column| columns.iter().all(|known| known.id != column.id);
                let column = tested.as_column().filter(|column| can_be_indexed(column)).filter(is_new);
                columns.extend(column.filter(|_| names_only_points(term)).cloned());
            }
            _ => {}
        }
    }
    columns
}

impl Facts for RunFacts<'_> {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let (_, sieve) = self.0.iter().find(|(id, _)| *id == column.id)?;
        Some(May { sieve: Some(sieve), ..May::ANYTHING })
    }
}
