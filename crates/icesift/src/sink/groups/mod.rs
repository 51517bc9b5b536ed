//! Aggregates, for each group of rows with equal keys.
//!
//! Each window is folded on the thread that read it, and only its groups are merged into the table that all share.

mod aggregate;
mod numbering;

use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::take;
use foldhash::HashMap;
use icesift_error::{Result, ensure};
use icesift_expr::{Expr, Facts, Scalar, SortKey, constant_value, repeat, residual};

use self::aggregate::State;
pub(crate) use self::aggregate::{Aggregate, Function};
use self::numbering::Numbering;
use super::interface::{Guidance, Sink};
use super::keys::{KeyCodec, MIN_BUDGET, canonical};
use crate::columns::{unnamed_struct, without_columns};
use crate::source::Planned;

/// What the allocator and the table's spare room add to a group's own bytes.
const GROUP_OVERHEAD: usize = 96;

pub(crate) struct Groups {
    keys: Vec<Expr>,
    aggregates: Vec<Aggregate>,
    /// For each aggregate, its sort key if it is a `min` or a `max`.
    extremes: Vec<Option<SortKey>>,
    /// The keys, and then each aggregate's input.
    columns: Expr,
    codec: KeyCodec,
    budget: usize,
    table: Mutex<GroupTable>,
}

#[derive(Default)]
struct GroupTable {
    /// By the encoded keys, a state for each aggregate.
    groups: HashMap<Box<[u8]>, Box<[State]>>,
    bytes: usize,
}

impl Groups {
    pub fn new(keys: Vec<Expr>, aggregates: Vec<Aggregate>, budget: usize) -> Result<Self> {
        let sort_keys: Vec<_> = keys.iter().map(|key| SortKey::new(key.clone(), false, false)).collect();
        let groups = Self {
            columns: unnamed_struct(keys.iter().chain(aggregates.iter().map(|it| &it.input)).cloned()),
            extremes: aggregates.iter().map(Aggregate::sort_key).collect(),
            codec: KeyCodec::new(&sort_keys)?,
            keys,
            aggregates,
            budget: budget.max(MIN_BUDGET),
            table: Mutex::default(),
        };
        if groups.keys.is_empty() {
            let empty = State::EMPTY;
            groups.merge(&mut groups.table(), &[], |_| &empty)?;
        }
        Ok(groups)
    }

    /// `rows` is a value of [`columns`](Sink::columns), with at least one row.
    pub fn add(&self, rows: &ArrayRef) -> Result<()> {
        let (keys, inputs) = rows.as_struct().columns().split_at(self.keys.len());
        let Numbering { groups, first_rows } = Numbering::of(keys, rows.len())?;
        let fold = |(aggregate, input): (&Aggregate, _)| aggregate.fold(input, &groups, first_rows.len());
        let states = self.aggregates.iter().zip(inputs).map(fold).collect::<Result<Vec<_>>>()?;
        let first_rows = UInt32Array::from(first_rows);
        let keys = keys.iter().map(|key| Ok(take(key, &first_rows, None)?)).collect::<Result<Vec<_>>>()?;
        let (keys, table) = (self.encode(&keys)?, &mut *self.table());
        keys.iter().enumerate().try_for_each(|(group, key)| self.merge(table, key, |index| &states[index][group]))
    }

    /// The keys and then the aggregates, with the groups in the order of their keys.
    pub fn finish(&self) -> Result<(Vec<ArrayRef>, usize)> {
        let mut groups: Vec<_> = std::mem::take(&mut self.table().groups).into_iter().collect();
        groups.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut columns = self.codec.decode(groups.iter().map(|(key, _)| &**key))?;
        for (index, aggregate) in self.aggregates.iter().enumerate() {
            columns.push(aggregate.finish(groups.iter().map(|(_, states)| &states[index]))?);
        }
        Ok((columns, groups.len()))
    }

    fn table(&self) -> MutexGuard<'_, GroupTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each row's keys. Without keys, that is one group whose key is empty.
    fn encode(&self, keys: &[ArrayRef]) -> Result<Vec<Box<[u8]>>> {
        if keys.is_empty() {
            return Ok(vec![Box::default()]);
        }
        let mut encoded = Vec::with_capacity(keys[0].len());
        self.codec
            .encode(&keys.iter().map(canonical).collect::<Result<Vec<_>>>()?, |_, key| encoded.push(key.into()))?;
        Ok(encoded)
    }

    /// `more` gives what some more rows of the group have made of each aggregate.
    fn merge<'a>(&self, table: &mut GroupTable, key: &[u8], more: impl Fn(usize) -> &'a State) -> Result<()> {
        let bytes = |states: &[State]| states.iter().map(State::bytes).sum::<usize>();
        if let Some(states) = table.groups.get_mut(key) {
            table.bytes -= bytes(states);
            for (index, (state, aggregate)) in states.iter_mut().zip(&self.aggregates).enumerate() {
                state.merge(more(index), aggregate.function);
            }
            table.bytes += bytes(states);
        } else {
            let states: Box<[_]> = (0..self.aggregates.len()).map(|index| more(index).clone()).collect();
            table.bytes += key.len() + bytes(&states) + GROUP_OVERHEAD;
            table.groups.insert(key.into(), states);
        }
        ensure!(
            table.bytes <= self.budget,
            LimitExceeded,
            "{} groups have outgrown the memory budget of {} bytes; raise memory_budget, or group in a query engine, \
             as with to_duckdb",
            table.groups.len(),
            self.budget
        );
        Ok(())
    }

    /// The keys of the one group that has all the rows of which `facts` hold, if they show that there is one.
    fn only_group(&self, facts: &dyn Facts) -> Option<Box<[u8]>> {
        let constant = |key: &Expr| repeat(&constant_value(key, facts)?, key.data_type(), 1).ok();
        self.encode(&self.keys.iter().map(constant).collect::<Option<Vec<_>>>()?).ok()?.pop()
    }

    fn has_only_extremes(&self) -> bool {
        self.extremes.iter().all(Option::is_some)
    }

    fn has_sums(&self) -> bool {
        self.aggregates.iter().any(|aggregate| matches!(aggregate.function, Function::Sum | Function::Avg))
    }
}

impl Sink for Groups {
    fn columns(&self) -> &Expr {
        &self.columns
    }

    fn consume(&self, rows: &ArrayRef, _: &Planned) -> Result<RecordBatch> {
        self.add(rows)?;
        without_columns(rows.len() as u64)
    }

    /// A sum needs every row, so no facts can help it.
    fn guidance(&self) -> Guidance {
        let unguided = Guidance { dictionaries: vec![true; self.columns.args().len()], ..Guidance::default() };
        match self.has_sums() {
            true => unguided,
            false => Guidance {
                fact_columns: self.columns.columns(),
                sort_keys: self.extremes.iter().flatten().cloned().collect(),
                tightens: self.has_only_extremes(),
                ..unguided
            },
        }
    }

    /// Each extreme is a top 1, whose ties are of no use.
    fn wanted_rows(&self, facts: &dyn Facts) -> Expr {
        let group = self.has_only_extremes().then(|| self.only_group(facts)).flatten();
        let Some(states) = group.and_then(|key| self.table().groups.get(&key).cloned()) else {
            return Expr::constant(true);
        };
        let beating =
            self.extremes.iter().flatten().zip(states).map(|(key, state)| key.up_to(&state.value, false, facts));
        beating.fold(Expr::constant(false), Expr::or).to_filter()
    }

    /// Bounds never give an extreme. They can only show that the rows would not change it.
    fn answer(&self, facts: &dyn Facts, rows: u64) -> Result<bool> {
        let Some(key) = (!self.has_sums()).then(|| self.only_group(facts)).flatten() else { return Ok(false) };
        let table = &mut *self.table();
        let answer = |(index, aggregate): (usize, &Aggregate)| match &self.extremes[index] {
            Some(order) => {
                let so_far = table.groups.get(&key).map_or(Scalar::Null, |states| states[index].value.clone());
                residual(&order.up_to(&so_far, false, facts), facts).is_false().then_some(State::EMPTY)
            }
            None => {
                let are_left_out = residual(&aggregate.input, facts).as_truth()?;
                Some(State::of_count(if are_left_out { 0 } else { rows }))
            }
        };
        let Some(states) = self.aggregates.iter().enumerate().map(answer).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        self.merge(table, &key, |index| &states[index]).map(|()| true)
    }
}
