//! Manifest lists and manifests.

mod bounds;
mod entry;
mod file;
mod list;
mod metrics;
mod recorded;
mod slots;

use icesift_error::{Result, error};

pub use self::entry::FileFormat;
pub(crate) use self::entry::{Entry, EntryContent, Found, for_each_entry};
pub use self::file::ManifestFile;
pub(crate) use self::list::{FieldSummary, View};
pub use self::list::{Manifest, ManifestContent, decode_manifest_list};
pub(crate) use self::metrics::{FileFacts, MetricColumns, Metrics};
pub(crate) use self::recorded::{Metric, RecordedFile};

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| error!(Corrupt, "an entry has no valid {name}"))
}

fn text<'a>(bytes: Option<&'a [u8]>, name: &str) -> Result<&'a str> {
    required(bytes.and_then(|bytes| str::from_utf8(bytes).ok()), name)
}

/// A count, unless it is missing or negative.
fn count(long: Option<i64>) -> Option<u64> {
    long?.try_into().ok()
}
