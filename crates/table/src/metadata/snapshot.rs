//! Snapshots, and the names and times that lead to them.

use std::collections::BTreeMap;
use std::str::FromStr;

use icesift_faults::counts::Counts;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

use super::{from_json, text, texts};

/// What writers put where there is no snapshot to name.
pub(crate) const NO_SNAPSHOT: i64 = -1;

/// The table's files at one commit.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Snapshot {
    #[serde(rename = "snapshot-id", deserialize_with = "id")]
    pub id: i64,
    #[serde(rename = "parent-snapshot-id", default, deserialize_with = "optional_id")]
    pub parent_id: Option<i64>,
    pub sequence_number: Option<i64>,
    pub timestamp_ms: i64,
    /// The schema that was current at the commit.
    pub schema_id: Option<i32>,
    pub manifest_list: Option<String>,
    /// The id of the first row that it added. Snapshots from before format 3 have none.
    pub(crate) first_row_id: Option<i64>,
    /// Format 1 may list manifests here, in place of a manifest list.
    pub(crate) manifests: Option<Vec<String>>,
    /// The key that the manifest list is encrypted with.
    pub(crate) key_id: Option<String>,
    /// Left as text: a table may have thousands of snapshots, and a scan looks at one.
    summary: Option<Box<RawValue>>,
}

impl Snapshot {
    /// The operation and the totals that the writer recorded.
    pub fn summary(&self) -> BTreeMap<String, String> {
        self.summary.as_ref().and_then(|json| from_json(json.get()).ok()).map(texts).unwrap_or_default()
    }

    /// The same in the writer's order, or `None` if there is no summary.
    pub(crate) fn summary_as_written(&self) -> Option<Vec<(String, String)>> {
        let pairs: Map<String, Json> = from_json(self.summary.as_ref()?.get()).ok()?;
        let to_text = |value| if let Json::String(text) = value { text } else { value.to_string() };
        Some(pairs.into_iter().map(|(key, value)| (key, to_text(value))).collect())
    }

    /// A number from the summary, such as `total-records`.
    pub fn total(&self, name: &str) -> Option<u64> {
        self.summary().get(name)?.parse().ok()
    }

    /// The summary's data files and rows of one kind: `total` or `added`.
    pub(crate) fn counts(&self, kind: &str) -> Counts {
        let summary = self.summary();
        let number = |name| summary.get(&format!("{kind}-{name}"))?.parse().ok();
        Counts { files: number("data-files"), rows: number("records") }
    }

    /// The snapshot that it was made from, which may have expired.
    pub fn parent(&self) -> Option<i64> {
        self.parent_id.filter(|id| *id != NO_SNAPSHOT)
    }

    pub fn is_append(&self) -> bool {
        self.operation() == "append"
    }

    pub(crate) fn may_remove_rows(&self) -> bool {
        !matches!(&*self.operation(), "append" | "replace")
    }

    pub(crate) fn operation(&self) -> String {
        self.summary().remove("operation").unwrap_or("unknown".into())
    }
}

/// A branch or a tag.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SnapshotRef {
    #[serde(default, deserialize_with = "optional_id")]
    pub snapshot_id: Option<i64>,
    #[serde(rename = "type", default)]
    pub kind: RefKind,
    #[serde(default, deserialize_with = "retention")]
    pub(crate) max_ref_age_ms: Option<i64>,
    #[serde(default, deserialize_with = "retention")]
    pub(crate) min_snapshots_to_keep: Option<i32>,
    #[serde(default, deserialize_with = "retention")]
    pub(crate) max_snapshot_age_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RefKind {
    #[default]
    #[serde(alias = "BRANCH")]
    Branch,
    #[serde(alias = "TAG")]
    Tag,
}

/// The moment at which a snapshot became the current one.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SnapshotLogEntry {
    #[serde(deserialize_with = "id")]
    pub snapshot_id: i64,
    pub timestamp_ms: i64,
}

/// An id is only a name, so one that its writer took for unsigned is read as the long with the same bits.
fn id<'de, D: Deserializer<'de>>(json: D) -> Result<i64, D::Error> {
    i128::deserialize(json).map(|id| id as i64)
}

/// No scan needs a setting for expiry, so one that is not a number must not keep the table from opening.
fn retention<'de, D: Deserializer<'de>, T: FromStr>(json: D) -> Result<Option<T>, D::Error> {
    Ok(text(&Box::<RawValue>::deserialize(json)?).parse().ok())
}

pub(super) fn optional_id<'de, D: Deserializer<'de>>(json: D) -> Result<Option<i64>, D::Error> {
    Ok(Option::<i128>::deserialize(json)?.map(|id| id as i64))
}
