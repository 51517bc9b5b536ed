//! Files of one leaf column, put together byte by byte, to say what no writer of today would.
//!
//! The numbers are the field ids and the enumerations of the format's `parquet.thrift`.

use parquet::basic::{CompressionCodec, ConvertedType, Encoding, Repetition, Type as Physical};

use super::Opened;
use super::thrift::{Struct, record, varint};

#[derive(Clone)]
pub struct Page {
    pub header: Struct,
    pub body: Vec<u8>,
    /// Zero in a dictionary.
    levels: i32,
}

#[derive(Clone)]
pub struct Handmade {
    /// From the top-level column down to the leaf.
    pub schema: Vec<Struct>,
    pub pages: Vec<Page>,
    pub column_index: Option<Struct>,
    /// Fields that replace or add to those of `ColumnMetaData` and of `FileMetaData`.
    pub chunk: Struct,
    pub footer: Struct,
    pub has_column_order: bool,
    pub rows: i64,
    pub physical: Physical,
}

pub fn group(name: &str, repetition: Repetition) -> Struct {
    record().with(3, repetition as i32).with(4, name).with(5, 1)
}

impl Page {
    pub fn dictionary(count: i32, body: Vec<u8>) -> Self {
        Self::new(2, 0, body).with(7, record().with(1, count).with(2, Encoding::PLAIN as i32))
    }

    /// A version 1 page. `body` starts with its levels, if the column has any.
    pub fn data(levels: i32, encoding: Encoding, body: Vec<u8>) -> Self {
        let rle = Encoding::RLE as i32;
        Self::new(0, levels, body).with(5, record().with(1, levels).with(2, encoding as i32).with(3, rle).with(4, rle))
    }

    pub fn plain(levels: i32, body: Vec<u8>) -> Self {
        Self::data(levels, Encoding::PLAIN, body)
    }

    /// In a required column.
    pub fn codes(codes: &[u8]) -> Self {
        Self::data(codes.len() as i32, Encoding::RLE_DICTIONARY, [vec![8], runs(codes)].concat())
    }

    pub fn new(kind: i32, levels: i32, body: Vec<u8>) -> Self {
        Self { header: record().with(1, kind).with(2, body.len() as i32).with(3, body.len() as i32), body, levels }
    }

    pub fn with(self, id: u8, value: impl Into<super::thrift::Value>) -> Self {
        Self { header: self.header.with(id, value), ..self }
    }
}

fn runs(values: &[u8]) -> Vec<u8> {
    values.chunk_by(u8::eq).flat_map(|run| [varint(2 * run.len() as u64), vec![run[0]]].concat()).collect()
}

pub fn levels(levels: &[u8]) -> Vec<u8> {
    byte_arrays([runs(levels)])
}

pub fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn byte_arrays<T: AsRef<[u8]>>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    values.into_iter().flat_map(|value| [&ints(&[value.as_ref().len() as i32]), value.as_ref()].concat()).collect()
}

impl Handmade {
    /// Its column is `c`.
    pub fn new(repetition: Repetition, physical: Physical, pages: impl Into<Vec<Page>>) -> Self {
        let (pages, leaf) = (pages.into(), record().with(1, physical as i32).with(3, repetition as i32).with(4, "c"));
        let rows = pages.iter().map(|page| i64::from(page.levels)).sum();
        let (chunk, footer) = (record(), record());
        Self { schema: vec![leaf], pages, column_index: None, chunk, footer, has_column_order: true, rows, physical }
    }

    pub fn required(physical: Physical, pages: impl Into<Vec<Page>>) -> Self {
        Self::new(Repetition::REQUIRED, physical, pages)
    }

    pub fn annotated(self, converted: ConvertedType) -> Self {
        // The crate's enumeration has `NONE` before the format's first.
        self.with_leaf_field(6, converted as i32 - ConvertedType::UTF8 as i32)
    }

    pub fn decimal(self, precision: i32, scale: i32) -> Self {
        self.annotated(ConvertedType::DECIMAL).with_leaf_field(7, scale).with_leaf_field(8, precision)
    }

    pub fn with_type_length(self, len: i32) -> Self {
        self.with_leaf_field(2, len)
    }

    fn with_leaf_field(mut self, id: u8, value: i32) -> Self {
        let leaf = self.schema.pop().unwrap().with(id, value);
        self.schema.push(leaf);
        self
    }

    pub fn with_codec(self, codec: CompressionCodec) -> Self {
        Self { chunk: self.chunk.with(4, codec as i32), ..self }
    }

    pub fn with_statistics(self, statistics: Struct) -> Self {
        Self { chunk: self.chunk.with(12, statistics), ..self }
    }

    pub fn with_bounds(self, min: &[u8], max: &[u8]) -> Self {
        self.with_statistics(record().with(5, max).with(6, min))
    }

    pub fn with_deprecated_bounds(self, min: &[u8], max: &[u8]) -> Self {
        self.with_statistics(record().with(1, max).with(2, min))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut file, mut locations, mut levels) = (b"PAR1".to_vec(), Vec::new(), 0_i64);
        for page in &self.pages {
            let bytes = [page.header.bytes(), page.body.clone()].concat();
            let location = record().with(1, file.len() as i64).with(2, bytes.len() as i32).with(3, levels);
            locations.extend((page.levels > 0).then_some(location));
            levels += i64::from(page.levels);
            file.extend(bytes);
        }
        let len = file.len() as i64 - 4;
        let described = record().with(1, self.physical as i32).with(2, vec![0]).with(3, vec!["c"]).with(4, 0);
        let metadata = self.chunk.or(described.with(5, levels).with(6, len).with(7, len).with(9, 4_i64));
        let mut chunk = record().with(2, 0_i64).with(3, metadata);
        if let Some(column_index) = &self.column_index {
            for (id, index) in [(4, record().with(1, locations).bytes()), (6, column_index.bytes())] {
                chunk = chunk.with(id, file.len() as i64).with(id + 1, index.len() as i32);
                file.extend(index);
            }
        }
        let schema = [&[record().with(4, "root").with(5, 1)], &self.schema[..]].concat();
        let row_group = record().with(1, vec![chunk]).with(2, len).with(3, self.rows);
        let mut footer = record().with(1, 1).with(2, schema).with(3, self.rows).with(4, vec![row_group]);
        if self.has_column_order {
            footer = footer.with(7, vec![record().with(1, record())]);
        }
        let footer = self.footer.or(footer).bytes();
        [&file[..], &footer, &ints(&[footer.len() as i32]), b"PAR1"].concat()
    }

    pub fn open(&self) -> Opened {
        Opened::new(&self.bytes())
    }

    /// Opens it and reads its first column.
    pub fn read(&self) -> icesift_error::Result<arrow::array::ArrayRef> {
        let opened = Opened::try_new(&self.bytes())?;
        opened.scan("true", opened.fields[0].name())
    }
}
