//! A row group, and the column chunks that have been opened in it.

use std::cell::RefCell;
use std::iter::once;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::datatypes::DataType;
use foldhash::HashMap;
use icesift_error::Result;
use icesift_expr::{Expr, Facts};
use icesift_format::{BeforeData, FilePart, Stored, Zones};
use icesift_layout::{Chunk, LayoutPlan};
use icesift_storage::Source;
use parquet::file::metadata::RowGroupMetaData;

use crate::ParquetFile;
use crate::facts::{self, ChunkFacts};
use crate::pages::{ColumnChunk, PageCursor, WantedPages, stated_pages};
use crate::plan::PlanBuilder;
use crate::ranges::leaf_ranges;

/// The memory for a chunk that turns out to be needed, though it was not among those that were fetched.
const UNFORESEEN_CHUNK_BYTES: u64 = 16 << 20;
/// A dictionary and a page, each of which most writers limit to 1 MiB.
const OPEN_CHUNK_BYTES: u64 = 2 << 20;

/// One row group, on the thread that reads it. The plans made from it share what they decode.
#[derive(Clone)]
pub(crate) struct RowGroup {
    pub file: Arc<ParquetFile>,
    index: usize,
    /// The file, with what has been fetched for this group.
    source: Rc<RefCell<Source>>,
    /// The stretches of rows that may yet be read.
    wanted: Rc<RefCell<Vec<Range<usize>>>>,
    chunks: OpenChunks,
    cursors: Rc<RefCell<HashMap<usize, Rc<PageCursor>>>>,
}

/// By leaf.
type OpenChunks = Arc<Mutex<HashMap<usize, Arc<ColumnChunk>>>>;

impl FilePart for RowGroup {
    fn positions(&self) -> Range<u64> {
        self.file.footer.contents.row_groups[self.index].clone()
    }

    fn facts(&self, filter: &Expr) -> Result<Box<dyn Facts>> {
        Ok(Box::new(ChunkFacts::from_footer(self, filter)))
    }

    /// Reads the bloom filters, page indexes and dictionaries of the filter's columns.
    fn consult_indexes(&self, filter: &Expr, before_data: BeforeData<'_>) -> Result<(Expr, Vec<Range<usize>>)> {
        facts::consult_indexes(self, filter, before_data)
    }

    fn zones(&self, columns: &Expr) -> Result<Zones> {
        facts::zones(self, columns, &ChunkFacts::from_footer(self, columns))
    }

    fn zone_ranges(&self, columns: &Expr) -> Vec<Range<u64>> {
        facts::zone_ranges(self, columns)
    }

    fn layout(&self, filter: &Expr) -> Result<LayoutPlan> {
        let columns = PlanBuilder::row_group(self);
        let data_type = columns.data_type().clone();
        let chunk = Chunk { rows: self.rows(), plan: columns.into(), facts: Some(self.facts(filter)?.into()) };
        Ok(LayoutPlan::row_idx(self.positions().start, LayoutPlan::chunked(vec![chunk], data_type)))
    }

    /// The other thread shares the page lists and dictionaries too.
    fn reopener(&self) -> Box<dyn FnOnce() -> Box<dyn FilePart> + Send> {
        let (file, index, source, chunks) = (self.file.clone(), self.index, self.source(), self.chunks.clone());
        let wanted = self.wanted.borrow().clone();
        Box::new(move || Box::new(Self::sharing(file, index, source, wanted, chunks)))
    }

    fn narrow_to(&self, rows: &[Range<usize>]) {
        self.wanted.replace(rows.to_vec());
    }

    fn index_ranges(&self, filter: &Expr) -> Vec<Range<u64>> {
        facts::index_ranges(self, filter)
    }

    fn data_ranges(&self, exprs: &[&Expr]) -> Vec<Range<u64>> {
        self.chunk_ranges(exprs)
    }

    fn source(&self) -> Source {
        self.source.borrow().clone()
    }

    fn set_source(&self, source: Source) {
        self.source.replace(source);
    }

    fn decoding_bytes(&self, exprs: &[&Expr]) -> u64 {
        let bytes = |leaf| (self.metadata().column(leaf).uncompressed_size() as u64).min(OPEN_CHUNK_BYTES);
        self.leaves(exprs).into_iter().map(bytes).sum()
    }
}

impl RowGroup {
    pub fn new(file: Arc<ParquetFile>, index: usize) -> Self {
        let (source, rows) =
            (file.footer.bytes.clone(), file.footer.contents.metadata.row_group(index).num_rows() as usize);
        Self::sharing(file, index, source, once(0..rows).collect(), Arc::default())
    }

    fn sharing(
        file: Arc<ParquetFile>,
        index: usize,
        source: Source,
        wanted: Vec<Range<usize>>,
        chunks: OpenChunks,
    ) -> Self {
        let (source, wanted) = (Rc::new(source.into()), Rc::new(wanted.into()));
        Self { file, index, source, wanted, chunks, cursors: Rc::default() }
    }

    pub fn rows(&self) -> usize {
        self.metadata().num_rows() as usize
    }

    pub fn metadata(&self) -> &RowGroupMetaData {
        self.file.footer.contents.metadata.row_group(self.index)
    }

    /// The leaf that tells where a struct is null, or where lists begin. Any leaf below them could.
    ///
    /// It is one of those in the fewest lists. Among them, a map's key is needed anyway, and otherwise the smallest wins.
    pub fn leaf_for_levels(&self, stored: &Stored) -> usize {
        let keys = stored.children.first().filter(|_| matches!(stored.data_type(), DataType::Map(..)));
        let rank = |leaf: &usize| {
            let (chunk, is_key) = (self.metadata().column(*leaf), keys.is_some_and(|keys| keys.leaves.contains(leaf)));
            (chunk.column_descr().max_rep_level(), !is_key, chunk.uncompressed_size())
        };
        stored.leaves.clone().min_by_key(rank).unwrap_or(stored.leaves.start)
    }

    pub fn cursor(&self, leaf: usize) -> Result<Rc<PageCursor>> {
        if let Some(cursor) = self.cursors.borrow().get(&leaf) {
            return Ok(cursor.clone());
        }
        let cursor = Rc::new(PageCursor::new(self.chunk(leaf, false)?));
        self.cursors.borrow_mut().insert(leaf, cursor.clone());
        Ok(cursor)
    }

    /// A leaf's chunk, with all of its pages.
    pub fn whole_chunk(&self, leaf: usize) -> Result<Arc<ColumnChunk>> {
        self.chunk(leaf, true)
    }

    /// Where the wanted rows are in a leaf's chunk, unless it is to be taken whole.
    pub fn wanted_pages(&self, leaf: usize) -> Option<WantedPages> {
        WantedPages::of(&self.source.borrow(), self.metadata().column(leaf), self.rows(), &self.wanted.borrow())
    }

    fn chunk(&self, leaf: usize, must_be_whole: bool) -> Result<Arc<ColumnChunk>> {
        let mut open = self.chunks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chunk) = open.get(&leaf).filter(|chunk| chunk.is_whole || !must_be_whole) {
            return Ok(chunk.clone());
        }
        let wanted = self.wanted_pages(leaf).filter(|wanted| wanted.unexplored.is_none() && !must_be_whole);
        let (metadata, counts) = (self.metadata().column(leaf), &self.file.counts);
        self.file.footer.check_holds(metadata)?;
        let source = self.source().prefetch(&leaf_ranges(metadata, wanted.as_ref()), UNFORESEEN_CHUNK_BYTES)?;
        let only = wanted.as_ref().map(|wanted| &wanted.pages[..]);
        let cache = source.cache().and(&((self.index as u64) << 32 | leaf as u64));
        let chunk = ColumnChunk::open(source, cache, metadata, self.rows(), only, counts.clone())?;
        if open.insert(leaf, chunk.clone()).is_none() {
            let pages = stated_pages(metadata).filter(|_| !chunk.is_whole).unwrap_or(chunk.pages.len() as u64);
            counts.total.fetch_add(pages, Ordering::Relaxed);
        }
        Ok(chunk)
    }
}
