//! A plan as bytes.

use arrow::util::display::{ArrayFormatter, FormatOptions};
use icesift_error::{Result, ensure, error};
use icesift_expr::Param;
use icesift_table::StoredTasks;
use serde::{Deserialize, Serialize};

use crate::bound_scan::{BoundScan, Mixing};
use crate::plan::ScanPlan;
use crate::predicate::RowFilter;
use crate::scan::Scan;

/// Stored plans outlive releases, so a change of form takes a new variant. Under any other files or filter the tasks
/// would give too few rows, and so a digest of each comes with them.
#[derive(Serialize, Deserialize)]
enum StoredPlan {
    V1 {
        source: u128,
        filter: u128,
        now: i64,
        tasks: StoredTasks,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mixing: Option<Mixing>,
    },
}

impl ScanPlan {
    /// The plan for [`Scan::restore_plan`], in this or any later release. It holds no credentials.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (source, filter) = digests(&self.0);
        let (now, tasks, mixing) = (self.0.now(), StoredTasks::of(&self.tasks), self.0.mixing);
        let stored = StoredPlan::V1 { source, filter, now, tasks, mixing };
        serde_json::to_vec(&stored).expect("its keys are strings and numbers")
    }
}

impl Scan {
    /// A plan from [`ScanPlan::to_bytes`], with this scan's columns, limit and settings. It reads nothing.
    ///
    /// The plan must have been made for the same snapshot and the same filter, with the same parameters. In the
    /// restored plan, `now()` is still the time at which the plan's own scan was built.
    pub fn restore_plan(&self, bytes: &[u8]) -> Result<ScanPlan> {
        let StoredPlan::V1 { source, filter, now, tasks, mixing } = serde_json::from_slice(bytes)
            .map_err(|_| error!(Unsupported, "the plan was stored by a newer icesift, or is damaged"))?;
        let own = digests(&self.0);
        ensure!(source == own.0, InvalidArgument, "the plan is for another table, snapshot or schema than the scan");
        ensure!(
            filter == own.1,
            InvalidArgument,
            "the plan is for another filter than the scan's, or other parameters"
        );
        ensure!(
            self.0.arrangements.is_empty(),
            InvalidArgument,
            "restore the plan with the whole scan, and not with a shard, a sample or a shuffle of it"
        );
        ensure!(
            mixing.is_none_or(|mixing| mixing.window != Some(0) && self.0.limit.is_none()),
            InvalidArgument,
            "the plan is shuffled, so the scan can have no limit"
        );
        let scan = Scan(BoundScan { mixing, ..self.0.built_at(now)? }.into());
        Ok(ScanPlan::new(&scan, scan.0.source.unpack(&tasks, &scan.0.filter)?))
    }
}

/// The filter's is of what the caller gave, since another release may bind that differently.
fn digests(scan: &BoundScan) -> (u128, u128) {
    let (filter, options) = &*scan.unbound_filter;
    let filter = match filter {
        RowFilter::Text(text) => text.clone(),
        RowFilter::Predicate(predicate) => predicate.to_string(),
    };
    let mut params: Vec<_> = options.params.iter().map(|(name, param)| (name, values(param))).collect();
    params.sort_by_key(|(name, _)| *name);
    (digest(&scan.source.identity()), digest(&(filter, params)))
}

fn values(param: &Param) -> Vec<String> {
    let (Param::One(array) | Param::Many(array)) = param;
    let values = ArrayFormatter::try_new(array, &FormatOptions::new().with_null("NULL"));
    values.iter().flat_map(|values| (0..array.len()).map(|row| values.value(row).to_string())).collect()
}

fn digest(value: &impl Serialize) -> u128 {
    let json = serde_json::to_vec(value).expect("it is plain data");
    murmur3::murmur3_x64_128(&mut &json[..], 0).expect("reading from memory can't fail")
}
