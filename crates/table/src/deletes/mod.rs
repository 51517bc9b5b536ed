//! Delete files, and which of them apply to a data file.

mod index;
mod vector;

use std::ops::Range;
use std::sync::Arc;

use icesift_error::{Result, bail};
use icesift_faults::deletes::PATH_BOUND_IDS;
use icesift_storage::FileId;

pub use self::index::{DeleteIndex, Deletes, EqualityGroup};
pub use self::vector::decode_deletion_vector;
use crate::manifest::{Entry, EntryContent};
use crate::{FileFormat, Partition};

/// A file of deletes, or one deletion vector within a file.
#[derive(Clone, Debug)]
pub struct DeleteFile {
    /// As the table records it.
    pub path: Arc<str>,
    pub format: FileFormat,
    pub kind: DeleteKind,
    pub partition: Partition,
    pub sequence_number: i64,
    /// The snapshot that added it.
    pub added_by: Option<i64>,
    /// As recorded, which some writers get wrong.
    pub record_count: u64,
    /// As recorded, which some writers get wrong.
    pub size: u64,
    pub encrypted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeleteKind {
    /// Rows of a path and a position. `data_file` is the one path that they hold, if that is known.
    Positions { data_file: Option<Arc<str>> },
    /// The bytes of the file in `range` are for [`decode_deletion_vector`].
    Vector { data_file: Arc<str>, range: Range<u64> },
    /// Rows of keys. The ids are sorted.
    Equality { key_ids: Vec<i32> },
}

impl DeleteFile {
    pub fn id(&self) -> FileId<'_> {
        FileId { path: &self.path, size: Some(self.size), added_by: self.added_by }
    }
}

impl DeleteKind {
    pub(crate) fn of(entry: &Entry<'_>) -> Result<Self> {
        Ok(match (entry.content, entry.referenced_data_file()?) {
            (EntryContent::Data, _) => bail!(Corrupt, "it is listed as holding deletes, but holds a data file"),
            (EntryContent::EqualityDeletes, _) => Self::Equality { key_ids: entry.equality_ids()? },
            (EntryContent::PositionDeletes, data_file) if entry.format()? == FileFormat::Puffin => {
                let Some(data_file) = data_file else { bail!(Corrupt, "a deletion vector names no data file") };
                Self::Vector { data_file: data_file.into(), range: entry.content_range()? }
            }
            (EntryContent::PositionDeletes, Some(data_file)) => Self::Positions { data_file: Some(data_file.into()) },
            (EntryContent::PositionDeletes, None) => {
                let mut paths = PATH_BOUND_IDS.into_iter().filter_map(|id| entry.only_value(id).transpose());
                let only_path = paths.next().transpose()?.and_then(|path| str::from_utf8(path).ok());
                Self::Positions { data_file: only_path.map(Arc::from) }
            }
        })
    }
}
