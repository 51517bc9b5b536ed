//! Our pages in the form that the stock reader takes, so that both paths share limits, checksums and codecs.

use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::Footer;
use crate::pages::{ColumnChunk, PageEntry, Version, check_delta_lengths};

/// Consecutive leaves of one row group.
pub(crate) struct StockPages {
    pub footer: Arc<Footer>,
    pub rows: usize,
    pub first_leaf: usize,
    pub chunks: Vec<Arc<ColumnChunk>>,
}

impl RowGroups for StockPages {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(Some(Pages { chunk: self.chunks[leaf - self.first_leaf].clone(), next: 0 }))))
    }

    /// Asked only for virtual columns, of which there are none.
    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::empty())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.footer.metadata
    }
}

struct OneChunk(Option<Pages>);

impl PageIterator for OneChunk {}

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

struct Pages {
    chunk: Arc<ColumnChunk>,
    next: usize,
}

impl Pages {
    fn peek(&self) -> Option<&PageEntry> {
        self.chunk.dictionary.iter().chain(&self.chunk.pages).nth(self.next)
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(entry) = self.peek() else { return Ok(None) };
        let checked = |buf: Bytes| check_delta_lengths(&self.chunk.column, entry, &buf).map(|()| buf);
        let buf = self.chunk.read(entry).and_then(checked).map_err(|error| ParquetError::External(error.into()))?;
        let (num_values, encoding) = (entry.levels.len() as u32, entry.encoding);
        let page = match entry.version {
            Version::Dictionary => Page::DictionaryPage { buf, num_values, encoding, is_sorted: false },
            Version::One { definition, repetition } => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: definition,
                rep_level_encoding: repetition,
                statistics: None,
            },
            Version::Two { nulls, rows, definition_len, repetition_len, .. } => Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                num_nulls: nulls,
                num_rows: rows,
                def_levels_byte_len: definition_len,
                rep_levels_byte_len: repetition_len,
                is_compressed: false,
                statistics: None,
            },
        };
        self.next += 1;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        // A row of a repeated column may go on in the next page.
        let is_flat = self.chunk.column.max_rep_level() == 0;
        Ok(self.peek().map(|entry| {
            let num_levels = (entry.version != Version::Dictionary).then_some(entry.levels.len());
            PageMetadata { num_rows: num_levels.filter(|_| is_flat), num_levels, is_dict: num_levels.is_none() }
        }))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.next += 1;
        Ok(())
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
