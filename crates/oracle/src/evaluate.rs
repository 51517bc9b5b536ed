//! SQL's three-valued logic, for one row.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::numbers::compute;
use crate::{Kind, Term, Value};

/// An overflow, a zero divisor or a bad cast that no guard kept from the row.
///
/// icesift may fail on such a row, or find its answer without the failing term. It may fail on no other row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Failure;

impl Term {
    /// Whether this filter picks the row, whose `_pos` is `position`.
    pub fn picks(&self, row: &Value, position: usize) -> Result<bool, Failure> {
        Ok(self.evaluate(row, position)? == Value::Boolean(true))
    }

    pub fn evaluate(&self, row: &Value, position: usize) -> Result<Value, Failure> {
        Row { row, position }.value(self)
    }
}

struct Row<'a> {
    row: &'a Value,
    position: usize,
}

impl Row<'_> {
    fn value(&self, term: &Term) -> Result<Value, Failure> {
        match term {
            Term::Literal(value) => Ok(value.clone()),
            Term::Column(column) => Ok(self.row.at(&column.path).clone()),
            Term::Position => Ok(Value::Exact(self.position as i128, 0)),
            Term::Cast(input, target) => self.value(input)?.cast(target),
            Term::Apply(operator, args) => self.apply(operator, args, term.kind()),
        }
    }

    fn value_beside(&self, term: &Term, neighbour: &Term) -> Result<Value, Failure> {
        if let Term::Literal(value) = term { Ok(value.rounded(neighbour.kind())) } else { self.value(term) }
    }

    fn apply(&self, operator: &str, args: &[Term], kind: Kind) -> Result<Value, Failure> {
        match operator {
            "AND" | "OR" => return self.junction(operator == "OR", args),
            "coalesce" => return self.coalesce(args, kind),
            "NOT" => return Ok(not(self.value(&args[0])?)),
            _ if operator.contains("NOT ") => return self.apply(&operator.replace("NOT ", ""), args, kind).map(not),
            _ => {}
        }
        let first = args.get(1).map_or_else(|| self.value(&args[0]), |second| self.value_beside(&args[0], second))?;
        let rest = args[1..].iter().map(|arg| self.value_beside(arg, &args[0])).collect::<Result<Vec<_>, _>>()?;
        let versus = |operator, other: &Value| compare(operator, &first, other);
        Ok(match (operator, &first, &rest[..]) {
            ("IS NULL", ..) => Value::Boolean(first == Value::Null),
            ("IS NAN", ..) => Value::Boolean(matches!(first, Value::Float(float) if float.is_nan())),
            ("IS DISTINCT FROM", _, [other]) => Value::Boolean(versus("!=", other).unwrap_or(first != *other)),
            ("IN", ..) => decide(true, rest.iter().map(|item| Ok(versus("=", item))))?,
            ("BETWEEN", _, [lower, upper]) => decide(false, [versus(">=", lower), versus("<=", upper)].map(Ok))?,
            (_, Value::Null, _) | (_, _, [Value::Null]) => Value::Null,
            ("lower", Value::Text(text), _) => Value::Text(text.to_lowercase()),
            ("upper", Value::Text(text), _) => Value::Text(text.to_uppercase()),
            ("length", Value::Text(text), _) => Value::Exact(text.chars().count() as i128, 0),
            ("LIKE" | "ILIKE", Value::Text(text), [Value::Text(pattern)]) => {
                let chars = |text: &str| -> Vec<_> {
                    if operator == "ILIKE" { text.to_lowercase().chars().collect() } else { text.chars().collect() }
                };
                Value::Boolean(like(&chars(text), &chars(pattern)))
            }
            ("+" | "-" | "*" | "/" | "%", _, [other]) => compute(operator, first.clone(), other.clone(), kind)?,
            _ => versus(operator, &rest[0]).into(),
        })
    }

    fn junction(&self, decisive: bool, terms: &[Term]) -> Result<Value, Failure> {
        let (late, early): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.may_fail());
        decide(decisive, early.into_iter().chain(late).map(|term| Ok(self.value(term)?.truth())))
    }

    fn coalesce(&self, args: &[Term], kind: Kind) -> Result<Value, Failure> {
        for arg in args {
            match self.value_beside(arg, &args[0])? {
                Value::Null => {}
                value => return value.widened(kind),
            }
        }
        Ok(Value::Null)
    }
}

/// `OR` if true is decisive, `AND` if false is. It stops at the first decisive truth.
fn decide(decisive: bool, truths: impl IntoIterator<Item = Result<Option<bool>, Failure>>) -> Result<Value, Failure> {
    let mut result = Value::Boolean(!decisive);
    for truth in truths {
        match truth? {
            None => result = Value::Null,
            Some(truth) if truth == decisive => return Ok(Value::Boolean(decisive)),
            Some(_) => {}
        }
    }
    Ok(result)
}

fn not(value: Value) -> Value {
    value.truth().map(|truth| !truth).into()
}

fn compare(operator: &str, a: &Value, b: &Value) -> Option<bool> {
    let order = (*a != Value::Null && *b != Value::Null).then(|| a.compare(b))?;
    Some(match operator {
        "=" => order == Some(Equal),
        "!=" => order != Some(Equal),
        "<" => order == Some(Less),
        ">" => order == Some(Greater),
        "<=" => matches!(order, Some(Less | Equal)),
        ">=" => matches!(order, Some(Greater | Equal)),
        _ => panic!("no operator {operator}"),
    })
}

fn like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| like(&text[skipped..], rest)),
        ['_', rest @ ..] => !text.is_empty() && like(&text[1..], rest),
        ['!', wanted, rest @ ..] | [wanted, rest @ ..] => text.first() == Some(wanted) && like(&text[1..], rest),
    }
}
