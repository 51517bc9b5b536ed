//! Shards, samples and permutes a plan. Each arrangement takes tasks and gives tasks, so every sink works on the result.

mod ranges;
mod row_groups;
mod sample;

use std::borrow::Cow;
use std::sync::Arc;

use icesift_error::Result;
use icesift_table::{FileTask, shares};

use self::ranges::even_shard;
pub(crate) use self::ranges::rows_in;
use self::row_groups::by_row_group;
use self::sample::sample;
use crate::bound_scan::{Arrangement, BoundScan};
use crate::random::Random;
use crate::run::Run;

/// The windows of a shuffled scan count their random sequences from 0.
const PERMUTING: u64 = u64::MAX;
const SAMPLING: u64 = u64::MAX - 1;

pub(crate) fn arrange(scan: &BoundScan, run: &Arc<Run>, whole: &[FileTask]) -> Result<Vec<FileTask>> {
    let mut tasks = Cow::from(whole);
    for arrangement in &scan.arrangements {
        tasks = Cow::from(match *arrangement {
            Arrangement::Shard { index, count } => shares(&tasks, index..index + 1, count).remove(0),
            Arrangement::EvenShard { index, count } => even_shard(scan, run, &tasks, index, count)?,
            Arrangement::Rows(ref rows) => rows_in(scan, run, &tasks, rows.clone())?,
            Arrangement::Sample { fraction, seed } => {
                let counted = by_row_group(scan, run, &tasks, |task| task.is_record_count_doubted)?;
                sample(&counted, fraction, Random::new(seed, SAMPLING))
            }
            Arrangement::RowGroups => by_row_group(scan, run, &tasks, |_| true)?,
            Arrangement::Permute { seed } => {
                let mut tasks = tasks.into_owned();
                Random::new(seed, PERMUTING).shuffle(&mut tasks);
                tasks
            }
        });
    }
    Ok(tasks.into_owned())
}
