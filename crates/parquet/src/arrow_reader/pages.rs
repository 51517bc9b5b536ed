//! Our pages in the form that the Arrow reader takes, so that both paths share limits, checksums and codecs.
//!
//! The reader is shown every leaf as a flat column: its repetition levels are cut off, and it has a row for each slot.

use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Repetition;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type};

use crate::pages::{Lookahead, PageEntry, PageKind, Sections};
use crate::stored::int96_as_bytes;
use crate::{Footer, corrupt};

/// One column chunk.
pub(super) struct ReaderPages {
    footer: Arc<Footer>,
    schema: FieldLevels,
    pub rows: usize,
    pub lookahead: Arc<Lookahead>,
}

impl ReaderPages {
    pub fn new(footer: Arc<Footer>, lookahead: Arc<Lookahead>) -> icesift_error::Result<Self> {
        let schema = flat_schema(&lookahead.chunk.column).map_err(corrupt)?;
        Ok(Self { footer, schema, rows: lookahead.chunk.levels, lookahead })
    }

    /// A reader of these stretches of rows, of which there is at least one.
    pub fn reader(
        &self,
        stretches: impl Iterator<Item = Range<usize>>,
        batch_rows: usize,
    ) -> icesift_error::Result<ParquetRecordBatchReader> {
        let rows = RowSelection::from_consecutive_ranges(stretches, self.rows);
        ParquetRecordBatchReader::try_new_with_row_groups(&self.schema, self, batch_rows, Some(rows)).map_err(corrupt)
    }

    /// About the bytes that these rows decode to. It stops counting once it is past `max_bytes`.
    pub fn weigh(&self, rows: Range<usize>, max_bytes: usize) -> icesift_error::Result<usize> {
        self.lookahead.weigh(rows, max_bytes)
    }

    pub fn dictionary_bytes(&self) -> usize {
        self.lookahead.chunk.dictionary.as_ref().map_or(0, |page| page.uncompressed_len)
    }
}

/// The leaf alone, inside as many optional structs as it takes to give it the same definition levels.
fn flat_schema(column: &ColumnDescriptor) -> Result<FieldLevels> {
    let leaf = int96_as_bytes(&column.self_type_ptr());
    let Type::PrimitiveType { basic_info, physical_type, type_length, scale, precision } = &*leaf else {
        unreachable!("a leaf is not a group")
    };
    let mut node = Type::primitive_type_builder(leaf.name(), *physical_type)
        .with_repetition(if column.max_def_level() == 0 { Repetition::REQUIRED } else { Repetition::OPTIONAL })
        .with_logical_type(basic_info.logical_type_ref().cloned())
        .with_converted_type(basic_info.converted_type())
        .with_length(*type_length)
        .with_precision(*precision)
        .with_scale(*scale)
        .build()?;
    let group_of = |child| Type::group_type_builder("").with_fields(vec![Arc::new(child)]);
    for _ in 1..column.max_def_level() {
        node = group_of(node).with_repetition(Repetition::OPTIONAL).build()?;
    }
    let schema = SchemaDescriptor::new(Arc::new(group_of(node).build()?));
    parquet_to_arrow_field_levels(&schema, ProjectionMask::all(), None)
}

impl RowGroups for ReaderPages {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, _: usize) -> Result<Box<dyn PageIterator>> {
        let (leaf, is_at_dictionary) = (self.lookahead.clone(), self.lookahead.chunk.dictionary.is_some());
        Ok(Box::new(OneChunk(Some(ChunkPages { leaf, is_at_dictionary, next: 0 }))))
    }

    /// Asked only for virtual columns, of which there are none.
    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::empty())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.footer.contents.metadata
    }
}

struct OneChunk(Option<ChunkPages>);

impl PageIterator for OneChunk {}

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

struct ChunkPages {
    leaf: Arc<Lookahead>,
    is_at_dictionary: bool,
    /// Among the data pages.
    next: usize,
}

impl ChunkPages {
    fn peek(&self) -> Option<&PageEntry> {
        let chunk = &self.leaf.chunk;
        if self.is_at_dictionary { chunk.dictionary.as_ref() } else { chunk.pages.get(self.next) }
    }

    fn read(&self, entry: &PageEntry) -> icesift_error::Result<Page> {
        let whole = if self.is_at_dictionary { self.leaf.dictionary(entry)? } else { self.leaf.page(entry)? };
        let buf = whole.slice(Sections::of(&self.leaf.chunk.column, entry, &whole)?.repetition_len..);
        let (num_values, encoding) = (entry.levels.len() as u32, entry.encoding);
        Ok(match entry.version {
            PageKind::Dictionary => Page::DictionaryPage { buf, num_values, encoding, is_sorted: false },
            PageKind::DataV1 { definition, repetition } => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: definition,
                rep_level_encoding: repetition,
                statistics: None,
            },
            PageKind::DataV2 { nulls, definition_len, .. } => Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                num_nulls: nulls,
                num_rows: num_values,
                def_levels_byte_len: definition_len,
                rep_levels_byte_len: 0,
                is_compressed: false,
                statistics: None,
            },
        })
    }
}

impl PageReader for ChunkPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.peek().map(|entry| self.read(entry)).transpose();
        self.skip_next_page()?;
        page.map_err(|error| ParquetError::External(error.into()))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let rows = |entry: &PageEntry| (!self.is_at_dictionary).then_some(entry.levels.len());
        Ok(self.peek().map(|entry| PageMetadata {
            num_rows: rows(entry),
            num_levels: rows(entry),
            is_dict: self.is_at_dictionary,
        }))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.next += usize::from(!std::mem::take(&mut self.is_at_dictionary));
        Ok(())
    }
}

impl Iterator for ChunkPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
