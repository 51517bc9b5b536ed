//! JSON Lines: one object for each row, with every column in it.

use std::io::Write;

use super::cells::push_object;
use super::{Batches, Cells};
use crate::Result;

pub fn write(out: &mut impl Write, batches: impl Batches) -> Result<()> {
    let mut line = String::new();
    for batch in batches {
        let batch = batch?;
        let columns = Cells::of_batch(&batch)?;
        for row in 0..batch.num_rows() {
            line.clear();
            push_object(&columns, row, &mut line)?;
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
