//! Parts that several tasks each read a run of. Their bytes are fetched once, and their dictionaries decoded once.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use foldhash::HashMap;
use icesift_error::Result;

use super::data_file::{Candidate, DataFile};
use super::neighbours::Neighbours;
use super::part::{OpenPart, Reading};
use crate::scheduler::Job;

/// By the index of the part. It lives as long as one of the tasks has yet to start.
#[derive(Default)]
pub(super) struct SharedParts(Mutex<HashMap<usize, (OpenPart, Arc<Neighbours>)>>);

impl SharedParts {
    pub fn job(&self, file: &Arc<DataFile>, candidate: Candidate) -> Result<Job<RecordBatch>> {
        let (mut parts, index) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), candidate.index);
        let (part, neighbours) = match parts.remove(&index) {
            Some((open, neighbours)) => (open(), neighbours),
            None => (file.part(index), file.naming_file(|| Ok(Neighbours::of_runs(file, &candidate)))?),
        };
        parts.insert(index, (part.reopener(), neighbours.clone()));
        Ok(Reading::new(file.clone(), candidate, Some(neighbours)).into_job_on(part.reopener()))
    }
}
