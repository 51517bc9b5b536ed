//! Sorts any number of rows' digests within a budget. Each budget's worth is sorted and kept in a temporary file that has
//! no name, and these runs are then merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::{env, mem, vec};

use icesift_error::{Result, error};

const ENTRY_BYTES: usize = size_of::<Entry>();
/// However small the budget, this many entries are read or written at once.
const MIN_ENTRIES: usize = 128;

/// Rows with one digest are sorted by their addresses, so the same ones cancel on every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub digest: [u64; 2],
    pub task: u64,
    pub position: u64,
}

pub(super) struct Sorter {
    capacity: usize,
    held: Vec<Entry>,
    file: Option<File>,
    /// The entries in the file.
    written: usize,
}

pub(super) struct Sorted {
    file: Option<File>,
    runs: Vec<Run>,
    /// How many entries of a run are read at once.
    step: usize,
    /// The first entry of each run that has any left, with the run's index.
    heads: BinaryHeap<Reverse<(Entry, usize)>>,
}

struct Run {
    at_hand: vec::IntoIter<Entry>,
    in_file: Range<usize>,
}

impl Sorter {
    pub fn new(budget: usize) -> Self {
        Self { capacity: (budget / ENTRY_BYTES).max(MIN_ENTRIES), held: Vec::new(), file: None, written: 0 }
    }

    pub fn extend(&mut self, entries: Vec<Entry>) -> Result<()> {
        for entry in entries {
            if self.held.len() == self.capacity {
                self.write_run().map_err(explained)?;
            }
            self.held.push(entry);
        }
        Ok(())
    }

    fn write_run(&mut self) -> io::Result<()> {
        self.held.sort_unstable();
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::new(self.file.insert(file));
        self.written += self.held.len();
        for Entry { digest: [high, low], task, position } in self.held.drain(..) {
            out.write_all([high, low, task, position].map(u64::to_ne_bytes).as_flattened())?;
        }
        out.flush()
    }

    /// Takes all that was added.
    pub fn finish(&mut self) -> Result<Sorted> {
        if self.file.is_some() {
            self.write_run().map_err(explained)?;
        }
        let mut held = mem::take(&mut self.held);
        held.shrink_to_fit();
        held.sort_unstable();
        let stored =
            |start| Run { at_hand: Vec::new().into_iter(), in_file: start..self.written.min(start + self.capacity) };
        let mut runs = vec![Run { at_hand: held.into_iter(), in_file: 0..0 }];
        runs.extend((0..self.written).step_by(self.capacity).map(stored));
        let step = (self.capacity / runs.len()).max(MIN_ENTRIES);
        let mut sorted = Sorted { file: self.file.take(), runs, step, heads: BinaryHeap::new() };
        (0..sorted.runs.len()).try_for_each(|run| sorted.advance(run)).map_err(explained)?;
        Ok(sorted)
    }
}

impl Sorted {
    pub fn next(&mut self) -> Result<Option<Entry>> {
        let Some(Reverse((entry, run))) = self.heads.pop() else { return Ok(None) };
        self.advance(run).map_err(explained)?;
        Ok(Some(entry))
    }

    fn advance(&mut self, index: usize) -> io::Result<()> {
        let Run { at_hand, in_file } = &mut self.runs[index];
        if let Some(file) = self.file.as_mut().filter(|_| at_hand.len() == 0 && !Range::is_empty(in_file)) {
            let mut bytes = vec![0; self.step.min(in_file.len()) * ENTRY_BYTES];
            file.seek(SeekFrom::Start(in_file.start as u64 * ENTRY_BYTES as u64))?;
            file.read_exact(&mut bytes)?;
            let entry = |words: &[[u8; 8]; 4]| {
                let [high, low, task, position] = words.map(u64::from_ne_bytes);
                Entry { digest: [high, low], task, position }
            };
            *at_hand = Vec::from_iter(bytes.as_chunks().0.as_chunks().0.iter().map(entry)).into_iter();
            in_file.start += at_hand.len();
        }
        self.heads.extend(at_hand.next().map(|entry| Reverse((entry, index))));
        Ok(())
    }
}

fn explained(cause: io::Error) -> icesift_error::Error {
    let (folder, remedy) = (env::temp_dir(), "raise `memory_budget`, or set TMPDIR");
    error!(
        Io,
        "a commit's rows are past the memory budget, and can't be matched in {}: {cause}; {remedy}",
        folder.display()
    )
}
