//! Our pages in the form that the stock reader takes, so that both paths share limits, checksums and codecs.

use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::Footer;
use crate::pages::{ColumnChunk, PageEntry, Version, check_delta_lengths, check_split_streams};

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
        Ok(Box::new(OneChunk(Some(Pages {
            chunk: self.chunks[leaf - self.first_leaf].clone(),
            next: 0,
            is_seeking: true,
        }))))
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
    /// No data page has been read yet, so no row is under way.
    is_seeking: bool,
}

impl Pages {
    fn peek(&self) -> Option<&PageEntry> {
        self.chunk.dictionary.iter().chain(&self.chunk.pages).nth(self.next)
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(entry) = self.peek() else { return Ok(None) };
        let checked = |buf: Bytes| {
            check_delta_lengths(&self.chunk.column, entry, &buf)?;
            check_split_streams(&self.chunk, entry, &buf).map(|()| buf)
        };
        let buf = self.chunk.read(entry).and_then(checked).map_err(|error| ParquetError::External(error.into()))?;
        self.chunk.note_rows(entry, &buf);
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
        self.is_seeking &= page.is_dictionary_page();
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let data_page = self.next.checked_sub(self.chunk.dictionary.iter().len());
        Ok(self.peek().map(|entry| PageMetadata {
            num_rows: data_page.filter(|_| self.is_seeking).and_then(|page| self.chunk.whole_rows(page)),
            num_levels: data_page.map(|_| entry.levels.len()),
            is_dict: data_page.is_none(),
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
