//! A file, matched to the fields of a scan.

use std::ops::Range;
use std::sync::Arc;

use icesift_format::{Columns, File, FilePart, PageCounts};

use crate::{Footer, RowGroup};

pub(crate) struct ParquetFile {
    pub footer: Arc<Footer>,
    pub columns: Columns,
    pub counts: Arc<PageCounts>,
}

impl File for ParquetFile {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn parts(&self) -> &[Range<u64>] {
        &self.footer.contents.row_groups
    }

    fn part(self: Arc<Self>, index: usize) -> Box<dyn FilePart> {
        Box::new(RowGroup::new(self, index))
    }
}
