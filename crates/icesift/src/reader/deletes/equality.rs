//! Equality deletes: one hash table for each group of files, so that a row costs one probe however many there are.

use std::sync::Arc;

use arrow::array::StructArray;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Field as ArrowField};
use arrow::row::{RowConverter, SortField};
use icesift_cache::{Cached, Key};
use icesift_error::{Result, bail, error};
use icesift_expr::{Expr, Field};
use icesift_format::Footer;
use icesift_table::{DeleteFile, EqualityGroup};

use super::file::{Collector, Loaded, WantedRows, load};
use super::key_table::KeyTable;
use crate::columns::reference;
use crate::reader::context::Reader;
use crate::scheduler::Resources;
use crate::source::Source;

/// From each deleted key to the highest sequence number that deleted it. Null equals null.
pub(crate) struct DeletedKeys {
    encoder: RowConverter,
    newest: KeyTable,
}

struct KeyCollector<'a> {
    reader: &'a Reader,
    key_ids: &'a [i32],
    fields: &'a [Field],
    keys: Expr,
    filter: Expr,
    deleted: DeletedKeys,
}

impl Collector for KeyCollector<'_> {
    type Contents = DeletedKeys;

    /// A `long` takes up to 21, and a UUID up to 29.
    const BYTES_PER_ROW: u64 = 32;

    fn key(&self) -> Key {
        let columns = self.keys.args().iter().filter_map(Expr::as_column);
        Key::of(&[&Vec::from_iter(columns.map(|column| self.reader.source.column_key(column)))])
    }

    fn bind(&self, file: &DeleteFile, footer: Arc<dyn Footer>) -> Result<WantedRows> {
        let contents = self.reader.bind(self.fields, footer, &file.path, &file.partition)?;
        // Filling a key with nulls would bring the deleted rows back.
        let is_missing = |id: &&i32| contents.columns().lacks(**id) && file.partition.identity_value(**id).is_none();
        match self.key_ids.iter().find(is_missing) {
            Some(id) => bail!(Corrupt, "delete file {} lacks its key, the field with id {id}", file.path),
            None => Ok(WantedRows { file: contents, columns: self.keys.clone(), filter: self.filter.clone() }),
        }
    }

    fn add(&mut self, file: &DeleteFile, rows: &StructArray) -> Result<()> {
        let keys = self.deleted.encoder.convert_columns(rows.columns())?;
        keys.iter().try_for_each(|key| self.deleted.newest.insert(key.data(), file.sequence_number))
    }

    fn finish(mut self) -> DeletedKeys {
        self.deleted.newest.shrink_to_fit();
        self.deleted
    }
}

/// A row whose key alone fails the filter is never looked up, so that key need not be held. But what is cached must
/// serve every filter.
fn filter_on_keys(reader: &Reader, key_ids: &[i32]) -> Expr {
    let is_on_keys = |term: &&Expr| !term.can_fail() && term.columns().iter().all(|it| key_ids.contains(&it.id));
    let terms = if reader.run.storage.caches().has_memory() { &[] } else { reader.filter.conjuncts() };
    Expr::all_of(terms.iter().filter(is_on_keys).cloned().collect())
}

impl Cached for DeletedKeys {
    fn bytes(&self) -> usize {
        self.encoder.size() + self.newest.bytes()
    }
}

impl DeletedKeys {
    pub(super) fn load(
        reader: &Reader,
        group: &EqualityGroup,
        oldest: i64,
        resources: &dyn Resources,
    ) -> Result<Loaded<Self>> {
        let (key_ids, mut columns) = (&group.key_ids, KeyColumns::new(reader));
        let keys = columns.pack(key_ids)?;
        let encoder =
            RowConverter::new(keys.args().iter().map(|key| SortField::new(key.data_type().clone())).collect())?;
        let (deleted, filter) = (Self { encoder, newest: KeyTable::default() }, filter_on_keys(reader, key_ids));
        let collector = KeyCollector { reader, key_ids, fields: &columns.fields, keys, filter, deleted };
        load(collector, group.newer_than(oldest).iter().rev(), &reader.run, resources)
    }

    /// Which rows of a data file with this sequence number are not deleted.
    pub fn survivors(&self, keys: &StructArray, sequence_number: i64) -> Result<BooleanBuffer> {
        let keys = self.encoder.convert_columns(keys.columns())?;
        let survives =
            |row| self.newest.get(keys.row(row).data()).is_none_or(|deleted_at| deleted_at <= sequence_number);
        Ok(BooleanBuffer::collect_bool(keys.num_rows(), survives))
    }
}

/// The scan's fields, and after them any key columns that its schema no longer has.
pub(crate) struct KeyColumns<'a> {
    source: &'a dyn Source,
    pub fields: Arc<[Field]>,
}

impl<'a> KeyColumns<'a> {
    pub fn new(reader: &'a Reader) -> Self {
        Self { source: &*reader.source, fields: reader.fields.clone() }
    }

    /// A struct of the fields with these ids.
    pub fn pack(&mut self, ids: &[i32]) -> Result<Expr> {
        let keys = ids.iter().map(|id| self.find_or_add(*id)).collect::<Result<Vec<_>>>()?;
        let fields =
            keys.iter().zip(ids).map(|(key, id)| ArrowField::new(id.to_string(), key.data_type().clone(), true));
        Ok(Expr::pack(fields.collect(), keys, None))
    }

    fn find_or_add(&mut self, id: i32) -> Result<Expr> {
        if let Some(indices) = indices_of(id, &self.fields) {
            return Ok(reference(&self.fields, &indices));
        }
        let path = self.source.path_to_dropped(id);
        let mut path =
            path.ok_or_else(|| error!(Corrupt, "an equality delete has the key {id}, which no schema has"))?;
        let mut indices = vec![0; path.len()];
        indices[0] = self.fields.len();
        let key = path.pop().expect("a path ends in its field").clone();
        let dropped = path.into_iter().rfold(key, |child, parent| {
            let arrow = (*parent.arrow).clone().with_data_type(DataType::Struct([child.arrow.clone()].into()));
            Field { arrow: Arc::new(arrow), children: [child].into(), ..parent.clone() }
        });
        self.fields = self.fields.iter().cloned().chain([dropped]).collect();
        Ok(reference(&self.fields, &indices))
    }
}

fn indices_of(id: i32, fields: &[Field]) -> Option<Vec<usize>> {
    fields.iter().enumerate().find_map(|(index, field)| {
        let below = if field.id == id { Vec::new() } else { indices_of(id, field.members())? };
        Some([vec![index], below].concat())
    })
}
