//! Rows stored in consecutive stretches, each with a layout and facts of its own.

use std::ops::Range;
use std::rc::Rc;

use arrow::array::{ArrayRef, BooleanBufferBuilder};
use arrow::compute::concat;
use arrow::datatypes::DataType;
use icesift_error::Result;
use icesift_expr::{Facts, Op, Selection, residual};

use crate::expression::{Expression, Role};
use crate::plan::Node;
use crate::{Lazy, Plan};

/// One stretch of rows.
#[derive(Clone)]
pub struct Chunk {
    pub rows: usize,
    pub plan: Lazy,
    pub facts: Option<Rc<dyn Facts>>,
}

pub(crate) struct Chunked {
    pub chunks: Vec<Chunk>,
    /// The rows of each chunk.
    pub ranges: Vec<Range<usize>>,
}

impl Plan {
    pub fn chunked(chunks: Vec<Chunk>, data_type: DataType) -> Self {
        let mut rows = 0;
        let place = |chunk: &Chunk| {
            rows += chunk.rows;
            rows - chunk.rows..rows
        };
        let ranges = chunks.iter().map(place).collect();
        Self::new(Node::Chunked(Chunked { chunks, ranges }), data_type, rows)
    }
}

/// Expression × Chunked: pushes the expression into each chunk, cut down by that chunk's facts.
pub(crate) fn push_down(parent: &Expression, child: &Chunked) -> Result<Option<Plan>> {
    // Each chunk would count its rows from zero.
    if parent.expr.uses_row_index() {
        return Ok(None);
    }
    let (expr, role) = (&parent.expr, parent.role);
    let pushed = child.map_chunks(expr.data_type(), |chunk| {
        let facts = chunk.facts.as_deref().filter(|_| role == Role::Filter);
        let rest = facts.map_or_else(|| expr.clone(), |facts| residual(expr, facts));
        let plan = chunk.plan.clone();
        Ok(match rest.op() {
            Op::Literal(value) => Plan::constant(value.clone(), rest.data_type().clone(), chunk.rows).into(),
            _ => Lazy::new(move || Ok(plan.get()?.under(rest.clone(), role))),
        })
    });
    pushed.map(Some)
}

impl Chunked {
    pub fn map_chunks(&self, data_type: &DataType, plan: impl Fn(&Chunk) -> Result<Lazy>) -> Result<Plan> {
        // Facts describe the stored columns, and so not what an expression makes of them.
        let chunks = self.chunks.iter().map(|chunk| Ok(Chunk { rows: chunk.rows, plan: plan(chunk)?, facts: None }));
        Ok(Plan::chunked(chunks.collect::<Result<_>>()?, data_type.clone()))
    }

    /// The chunks that the window meets, each with its part of the selection.
    fn parts<'a>(&'a self, rows: &'a Selection) -> impl Iterator<Item = (&'a Lazy, Selection)> {
        let window = rows.window();
        let first = self.ranges.partition_point(|range| range.end <= window.start);
        let met = self.chunks[first..]
            .iter()
            .zip(&self.ranges[first..])
            .take_while(move |(_, range)| range.start < window.end);
        met.map(|(chunk, range)| (&chunk.plan, rows.within(range.clone())))
    }

    pub fn read(&self, rows: &Selection) -> Result<ArrayRef> {
        let wanted = self.parts(rows).filter(|(_, rows)| !rows.is_empty());
        let arrays = wanted.map(|(plan, rows)| plan.get()?.read(&rows)).collect::<Result<Vec<_>>>()?;
        Ok(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }

    /// Joins what `select` keeps of each chunk's rows.
    pub fn select_by(
        &self,
        rows: &Selection,
        select: impl Fn(&Plan, &Selection) -> Result<Selection>,
    ) -> Result<Selection> {
        let mut mask = BooleanBufferBuilder::new(rows.window().len());
        for (plan, part) in self.parts(rows) {
            mask.append_buffer(if part.is_empty() { part } else { select(plan.get()?, &part)? }.mask());
        }
        Ok(Selection::new(rows.window().start, mask.finish()))
    }

    pub fn weigh(&self, rows: &Selection, budget: usize) -> Result<usize> {
        let wanted = self.parts(rows).filter(|(_, rows)| !rows.is_empty());
        wanted.map(|(plan, rows)| plan.get()?.weigh(&rows, budget)).sum()
    }
}
