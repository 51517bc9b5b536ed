//! The dictionary codes of one page: gathered, or tested without leaving the page.

use std::cell::RefCell;

use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use icesift_error::{Result, bail, ensure};
use icesift_expr::{Selection, bits};

use super::gather::gather;
use super::hybrid::{Hybrid, Run};
use super::simd::{largest, test_small_codes};

/// With fewer than one row in this many selected, fetching each code beats unpacking them all.
pub(crate) const DENSE_CODES: usize = 20;

thread_local! {
    static SCRATCH: RefCell<Vec<u32>> = RefCell::default();
}

pub(crate) struct Codes {
    hybrid: Hybrid,
    dictionary_len: usize,
}

/// Which codes a filter wants.
pub(crate) enum CodeTest<'a> {
    /// A bit for each of at most 32 codes.
    Small(u32),
    /// Just this one, as an equality gives. Comparing is far quicker than looking up.
    Only(u32),
    Table(&'a [bool]),
}

impl<'a> CodeTest<'a> {
    /// For a test of `count` codes.
    pub fn new(truths: &'a [bool], count: usize) -> Self {
        let mut wanted = (0..).zip(truths).filter(|(_, truth)| **truth);
        match truths.len() {
            ..=32 => Self::Small(truths.iter().rfold(0, |mask, truth| mask << 1 | u32::from(*truth))),
            // Going through a large dictionary is not worth it for a few codes.
            len if len <= count / 4
                && let (Some((code, _)), None) = (wanted.next(), wanted.next()) =>
            {
                Self::Only(code)
            }
            _ => Self::Table(truths),
        }
    }

    /// The codes must be in the dictionary.
    fn apply(&self, codes: &[u32]) -> BooleanBuffer {
        match self {
            Self::Small(mask) => test_small_codes(codes, *mask),
            Self::Only(wanted) => bits::collect(codes, |code| code == *wanted),
            Self::Table(truths) => bits::collect(codes, |code| truths[(code as usize).min(truths.len() - 1)]),
        }
    }
}

impl Codes {
    pub fn new(bytes: &Bytes, count: usize, dictionary_len: usize) -> Result<Self> {
        let Some(width) = bytes.first() else { bail!(Corrupt, "a page ends before its values do") };
        Ok(Self { hybrid: Hybrid::new(bytes.slice(1..), (*width).into(), count)?, dictionary_len })
    }

    pub fn index_bytes(&self) -> usize {
        self.hybrid.index_bytes()
    }

    /// Appends the selected codes.
    pub fn gather(&self, selected: &Selection, output: &mut Vec<u32>) -> Result<()> {
        let start = output.len();
        if selected.is_all() {
            self.hybrid.decode(selected.window(), output);
        } else if is_sparse(selected) {
            self.hybrid.decode_each(selected.rows(), output);
        } else {
            with_scratch(|window| {
                self.hybrid.decode(selected.window(), window);
                gather(window, selected, |code| code, output);
            });
        }
        self.check(&output[start..])
    }

    /// A bit for each selected code.
    pub fn test(&self, selected: &Selection, test: &CodeTest<'_>) -> Result<BooleanBuffer> {
        // Sorted columns are long runs, and a run needs one test.
        let mut runs = self.hybrid.runs_in(selected.window());
        if let (Some((Run::Repeated(code), _)), None) = (runs.next(), runs.next()) {
            self.check(&[code])?;
            let uniform = if test.apply(&[code]).value(0) { BooleanBuffer::new_set } else { BooleanBuffer::new_unset };
            return Ok(uniform(selected.count()));
        }
        with_scratch(|codes| {
            match selected.is_all() {
                true => self.hybrid.decode(selected.window(), codes),
                false => self.hybrid.decode_each(selected.rows(), codes),
            }
            self.check(codes)?;
            Ok(test.apply(codes))
        })
    }

    fn check(&self, codes: &[u32]) -> Result<()> {
        let (code, len) = (largest(codes), self.dictionary_len);
        ensure!((code as usize) < len, Corrupt, "a page has code {code}, but its dictionary has {len} values");
        Ok(())
    }
}

fn is_sparse(selected: &Selection) -> bool {
    selected.count() * DENSE_CODES < selected.window().len()
}

fn with_scratch<T>(work: impl FnOnce(&mut Vec<u32>) -> T) -> T {
    SCRATCH.with_borrow_mut(|scratch| {
        scratch.clear();
        work(scratch)
    })
}
