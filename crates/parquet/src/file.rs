//! A file, matched to the fields of a scan.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::datatypes::Fields;
use foldhash::HashMap;
use icesift_expr::Field;

use crate::columns::{FileColumn, Origin, match_fields};
use crate::{Binding, Footer, RowGroup};

pub struct ParquetFile {
    pub(crate) footer: Arc<Footer>,
    pub(crate) fields: Fields,
    pub(crate) columns: Vec<Arc<FileColumn>>,
    /// The flat columns that a filter can name, by id.
    pub(crate) flat_columns: HashMap<i32, Arc<FileColumn>>,
    pub(crate) counts: Arc<PageCounts>,
}

/// The data pages of the column chunks that were opened, and how many of them were decompressed.
#[derive(Debug, Default)]
pub struct PageCounts {
    pub(crate) total: AtomicU64,
    pub(crate) decoded: AtomicU64,
}

impl PageCounts {
    pub fn total(&self) -> u64 {
        self.total.load(Ordering::Relaxed)
    }

    pub fn decoded(&self) -> u64 {
        self.decoded.load(Ordering::Relaxed)
    }
}

impl ParquetFile {
    pub fn new(footer: Arc<Footer>, fields: &[Field], binding: &dyn Binding, counts: Arc<PageCounts>) -> Arc<Self> {
        let columns = match_fields(fields, &footer.columns, binding);
        let mut flat_columns = HashMap::default();
        columns.iter().for_each(|column| index_flat_columns(column, &mut flat_columns));
        let fields = fields.iter().map(|field| field.arrow.clone()).collect();
        Arc::new(Self { footer, fields, columns, flat_columns, counts })
    }

    /// The rows of each row group.
    pub fn row_groups(&self) -> &[Range<u64>] {
        &self.footer.row_groups
    }

    /// Whether the flat field with this id is filled in rather than stored.
    pub fn lacks(&self, id: i32) -> bool {
        self.flat_columns.get(&id).is_some_and(|column| matches!(column.origin, Origin::Filled(_)))
    }

    /// Reads nothing yet.
    pub fn row_group(self: &Arc<Self>, index: usize) -> RowGroup {
        RowGroup::new(self.clone(), index)
    }
}

fn index_flat_columns(column: &Arc<FileColumn>, index: &mut HashMap<i32, Arc<FileColumn>>) {
    if !column.field.data_type().is_nested() {
        index.entry(column.field.id).or_insert_with(|| column.clone());
    } else if !column.field.members().is_empty() {
        let standalone = column.children.iter().filter(|member| column.passes_nulls_to(member));
        standalone.for_each(|member| index_flat_columns(member, index));
    }
}
