//! Random terms that use the whole grammar.

use fastrand::Rng;

use crate::samples::{self, pick};
use crate::{Kind, Table, Term, Value};

const COMPARISONS: [&str; 8] = ["=", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"];
const PATTERN_PIECES: [&str; 10] = ["%", "%", "_", "a", "a", "b", "É", "!%", "!_", "\u{10FFFF}"];

/// Writes terms over a few of a table's columns, so that siblings often share one.
pub struct Generator<'a> {
    random: &'a mut Rng,
    inputs: Vec<Term>,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Rng, table: &Table) -> Self {
        let columns = table.columns();
        let inputs = (0..random.usize(1..5)).map(|_| Term::Column(pick(random, &columns))).collect();
        Self { random, inputs }
    }

    /// Lets terms mention `_pos`.
    pub fn with_position(mut self) -> Self {
        self.inputs.push(Term::Position);
        self
    }

    /// A boolean term.
    pub fn condition(&mut self, depth: u8) -> Term {
        let (operator, count) = match self.random.u8(..10) {
            _ if depth == 0 => return self.predicate(0),
            0..3 => ("AND", self.random.usize(2..5)),
            3..6 => ("OR", self.random.usize(2..5)),
            6 => ("NOT", 1),
            7 => ("coalesce", 2),
            _ => return self.predicate(depth - 1),
        };
        Term::Apply(operator, (0..count).map(|_| self.condition(depth - 1)).collect())
    }

    /// A term of any kind, which depends on the row.
    pub fn value(&mut self, depth: u8) -> Term {
        if depth == 0 || self.random.bool() {
            return pick(self.random, &self.inputs);
        }
        let input = self.value(depth - 1);
        match (input.kind(), self.random.u8(..6)) {
            (Kind::Other, _) | (_, 0) => self.condition(depth - 1),
            (kind, 1) => {
                let others: Vec<_> = (0..self.random.usize(1..3)).map(|_| self.operand(kind, depth - 1)).collect();
                Term::Apply("coalesce", [vec![input], others].concat())
            }
            (Kind::Text, _) => Term::Apply(pick(self.random, &["lower", "upper", "length"]), vec![input]),
            (Kind::Instant, _) => Term::Cast(input.into(), "date"),
            (kind, 2) if kind.is_number() => Term::Cast(input.into(), pick(self.random, &["int", "long", "double"])),
            (kind, _) if kind.is_number() => {
                let operator = pick(self.random, &["+", "-", "*", "/", "%"]);
                let result = Term::Apply(operator, vec![input.clone(), self.operand(kind, depth - 1)]);
                if matches!(result.kind(), Kind::Decimal(39..)) { input } else { result }
            }
            _ => input,
        }
    }

    fn predicate(&mut self, depth: u8) -> Term {
        let budget = depth + self.random.u8(..2);
        let input = self.value(budget);
        let kind = input.kind();
        let (operators, operands): (&[_], _) = match (kind, self.random.u8(..12)) {
            (Kind::Other, _) | (_, 0) => (&["IS NULL", "IS NOT NULL"], 0),
            (_, 1) => (&["IN", "NOT IN"], pick(self.random, &[0, 1, 2, 3, 4, 30])),
            (_, 2) => (&["BETWEEN", "NOT BETWEEN"], 2),
            (Kind::Boolean, 3..7) => return input,
            (Kind::Text, 3..8) => {
                let pattern = (0..self.random.usize(..4)).map(|_| pick(self.random, &PATTERN_PIECES)).collect();
                let operator = pick(self.random, &["LIKE", "NOT LIKE", "ILIKE"]);
                return Term::Apply(operator, vec![input, Term::Literal(Value::Text(pattern))]);
            }
            (_, 3) if kind.is_number() => (&["IS NAN", "IS NOT NAN"], 0),
            (_, 4) => {
                let sides = vec![self.operand(kind, depth), input];
                return Term::Apply(pick(self.random, &COMPARISONS), sides);
            }
            _ => (&COMPARISONS, 1),
        };
        let operands: Vec<_> = (0..operands).map(|_| self.operand(kind, depth)).collect();
        Term::Apply(pick(self.random, operators), [vec![input], operands].concat())
    }

    /// Something to put beside a term of this kind: usually a literal.
    fn operand(&mut self, kind: Kind, depth: u8) -> Term {
        match self.random.u8(..32) {
            0 => Term::Literal(Value::Null),
            1..12 if let Some(other) = Some(self.value(depth)).filter(|other| other.kind().compares_with(kind)) => {
                other
            }
            _ => Term::Literal(samples::literal(self.random, kind)),
        }
    }
}
