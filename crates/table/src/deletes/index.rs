//! Finds a data file's deletes with a few hash lookups. Lists of delete files are shared, never copied per task.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use icesift_error::{Result, ensure};

use crate::{DeleteFile, DeleteKind, Partition};

/// Sorted by sequence number.
type DeleteFiles = Arc<[Arc<DeleteFile>]>;

/// Every delete file of a scan.
#[derive(Debug, Default)]
pub struct DeleteIndex {
    vectors: HashMap<Arc<str>, Arc<DeleteFile>>,
    positions_by_path: HashMap<Arc<str>, DeleteFiles>,
    positions_by_partition: HashMap<Partition, DeleteFiles>,
    equality_by_partition: HashMap<Partition, Vec<Arc<EqualityGroup>>>,
    global_equality: Vec<Arc<EqualityGroup>>,
}

/// The equality delete files that have the same keys and the same partition, or that have none.
#[derive(Debug)]
pub struct EqualityGroup {
    /// Sorted.
    pub key_ids: Vec<i32>,
    /// Sorted by sequence number. Each applies to data files whose own is lower.
    pub files: Vec<Arc<DeleteFile>>,
}

/// The deletes that apply to one data file.
#[derive(Clone, Debug, Default)]
pub struct Deletes(Option<Box<ApplicableDeletes>>);

#[derive(Clone, Debug)]
struct ApplicableDeletes {
    data_sequence_number: i64,
    vector: Option<Arc<DeleteFile>>,
    /// Those that name the data file, and those of its partition. Older files in them don't apply.
    positions: [Option<DeleteFiles>; 2],
    equality: Vec<Arc<EqualityGroup>>,
}

impl DeleteIndex {
    pub fn new(mut files: Vec<DeleteFile>) -> Result<Self> {
        let mut index = Self::default();
        let mut by_path = HashMap::<_, Vec<_>>::default();
        let mut by_partition = HashMap::<_, Vec<_>>::default();
        let mut equality = HashMap::<_, BTreeMap<_, Vec<_>>>::default();
        files.sort_by_key(|file| file.sequence_number);
        for file in files.into_iter().map(Arc::new) {
            let list = match &file.kind {
                DeleteKind::Vector { data_file, .. } => {
                    let other = index.vectors.insert(data_file.clone(), file.clone());
                    ensure!(other.is_none(), Corrupt, "{data_file} has two deletion vectors, one in {}", file.path);
                    continue;
                }
                DeleteKind::Positions { data_file: Some(path) } => by_path.entry(path.clone()).or_default(),
                DeleteKind::Positions { data_file: None } => by_partition.entry(file.partition.clone()).or_default(),
                DeleteKind::Equality { key_ids } => {
                    let scope = (!file.partition.partition_type().is_unpartitioned()).then(|| file.partition.clone());
                    equality.entry(scope).or_default().entry(key_ids.clone()).or_default()
                }
            };
            list.push(file);
        }
        index.positions_by_path = by_path.into_iter().map(|(path, files)| (path, files.into())).collect();
        index.positions_by_partition = by_partition.into_iter().map(|(scope, files)| (scope, files.into())).collect();
        for (scope, groups) in equality {
            let groups =
                groups.into_iter().map(|(key_ids, files)| Arc::new(EqualityGroup { key_ids, files })).collect();
            match scope {
                Some(partition) => _ = index.equality_by_partition.insert(partition, groups),
                None => index.global_equality = groups,
            }
        }
        Ok(index)
    }

    /// Whether some delete file may apply to more than one data file.
    pub fn has_shared_files(&self) -> bool {
        !(self.positions_by_partition.is_empty()
            && self.equality_by_partition.is_empty()
            && self.global_equality.is_empty())
    }

    /// Those that apply to a data file.
    pub fn find(&self, path: &str, partition: &Partition, sequence_number: i64) -> Result<Deletes> {
        let vector = self.vectors.get(path).filter(|vector| vector.sequence_number >= sequence_number);
        // A vector holds everything that the position delete files did.
        let positions = [self.positions_by_path.get(path), self.positions_by_partition.get(partition)]
            .map(|files| files.filter(|files| vector.is_none() && !not_older(files, sequence_number).is_empty()));
        // Such a delete would be pruned apart from its data file, so the rows would depend on the filter.
        for file in
            vector.into_iter().chain(positions[0].into_iter().flat_map(|files| not_older(files, sequence_number)))
        {
            ensure!(
                file.partition.could_be(partition),
                Corrupt,
                "{path} and its deletes in {} are in different partitions",
                file.path
            );
        }
        let groups = self.global_equality.iter().chain(self.equality_by_partition.get(partition).into_iter().flatten());
        let equality: Vec<_> = groups.filter(|group| !group.newer_than(sequence_number).is_empty()).cloned().collect();

        let any = vector.is_some() || positions.iter().any(Option::is_some) || !equality.is_empty();
        Ok(Deletes(any.then(|| {
            let (vector, positions) = (vector.cloned(), positions.map(Option::<&DeleteFiles>::cloned));
            Box::new(ApplicableDeletes { data_sequence_number: sequence_number, vector, positions, equality })
        })))
    }
}

fn not_older(files: &[Arc<DeleteFile>], sequence_number: i64) -> &[Arc<DeleteFile>] {
    &files[files.partition_point(|file| file.sequence_number < sequence_number)..]
}

impl EqualityGroup {
    /// The files that apply to a data file with this sequence number.
    pub fn newer_than(&self, sequence_number: i64) -> &[Arc<DeleteFile>] {
        &self.files[self.files.partition_point(|file| file.sequence_number <= sequence_number)..]
    }
}

impl Deletes {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// If there is one, there are no [`position_files`](Self::position_files).
    pub fn vector(&self) -> Option<&Arc<DeleteFile>> {
        self.0.as_ref()?.vector.as_ref()
    }

    /// They may also hold the positions of other data files.
    pub(crate) fn position_files(&self) -> impl Iterator<Item = &Arc<DeleteFile>> {
        self.0.iter().flat_map(|deletes| {
            deletes.positions.iter().flatten().flat_map(|files| not_older(files, deletes.data_sequence_number))
        })
    }

    /// The lists that [`position_files`](Self::position_files) are the newer part of. Data files share them.
    pub fn position_groups(&self) -> impl Iterator<Item = &DeleteFiles> {
        self.0.iter().flat_map(|deletes| deletes.positions.iter().flatten())
    }

    /// The groups in which at least one file is newer than the data file.
    pub fn equality_groups(&self) -> &[Arc<EqualityGroup>] {
        self.0.as_ref().map_or(&[], |deletes| &deletes.equality)
    }

    /// Every delete file that applies.
    pub fn files(&self) -> impl Iterator<Item = &Arc<DeleteFile>> {
        let equality = self.0.iter().flat_map(|deletes| {
            deletes.equality.iter().flat_map(|group| group.newer_than(deletes.data_sequence_number))
        });
        self.vector().into_iter().chain(self.position_files()).chain(equality)
    }
}
