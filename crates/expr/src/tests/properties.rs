//! Random filters over random rows, against the oracle.

use std::ops::Bound;
use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use fastrand::Rng;
use icesift_error::ErrorKind;
use icesift_oracle::{Generator, Table, Term, for_each_seed};

use super::support::{bound, try_bind};
use crate::{Column, Expr, Facts, Matcher, May, Scalar, Selection, Sieve, Value, descend, residual, scalar_at};

struct Case {
    table: Table,
    input: ArrayRef,
    term: Term,
}

impl Case {
    fn new(random: &mut Rng, rows: usize) -> Self {
        let table = Table::random(random, rows);
        let depth = random.u8(..4);
        let term = Generator::new(random, &table).with_position().condition(depth);
        Self { input: Arc::new(StructArray::from(table.batch())), table, term }
    }

    /// Checks `filter` on all the rows in which the term may not fail.
    #[track_caller]
    fn assert_agrees(&self, filter: &Expr) {
        let answers: Vec<_> = self.table.rows.iter().zip(0..).map(|(row, at)| self.term.picks(row, at)).collect();
        let safe = Selection::new(0, answers.iter().map(Result::is_ok).collect());
        let expected: Vec<_> = safe.rows().filter(|&row| answers[row] == Ok(true)).collect();
        let mut matcher = Matcher::new(filter, &|_| 1.0);
        // The second run has its terms in another order.
        for _ in 0..2 {
            let picked = matcher.select(&self.input, &safe).map(|picked| picked.rows().collect::<Vec<_>>());
            let context = format_args!("\n{}\nran as\n{filter}", self.term);
            assert_eq!(picked.as_ref().map_err(ToString::to_string), Ok(&expected), "{context}");
        }
    }
}

/// True of some rows, though not always all that is true of them.
struct Statistics(Vec<ColumnStatistics>);

struct ColumnStatistics {
    id: i32,
    null: bool,
    nan: bool,
    /// Sorted, without null and NaN.
    values: Vec<Scalar>,
    knows: [bool; 3],
}

impl Statistics {
    fn new(random: &mut Rng, input: &ArrayRef, filter: &Expr) -> Self {
        let describe = |column: &Column| {
            let array = descend(input.clone(), &column.path).unwrap();
            let scalar =
                |row| if column.path.is_empty() { Some(Scalar::Int(row as i128)) } else { scalar_at(&array, row) };
            let mut values: Vec<_> = (0..array.len()).map(scalar).collect::<Option<_>>()?;
            let null = values.contains(&Scalar::Null) || random.u8(..8) == 0;
            let nan = values.contains(&Scalar::Float(f64::NAN)) || random.u8(..4) == 0;
            values.retain(|value| value.value().is_some_and(|value| !value.is_nan()));
            values.sort_by(|a, b| a.value().map(Value::key).cmp(&b.value().map(Value::key)));
            let knows = [random.u8(..8) > 0, random.u8(..8) > 0, random.bool()];
            Some(ColumnStatistics { id: column.id, null, nan, values, knows })
        };
        Self(filter.columns().iter().filter_map(describe).collect())
    }
}

impl Facts for Statistics {
    fn may(&self, column: &Column) -> Option<May<'_>> {
        let column = self.0.iter().find(|known| known.id == column.id)?;
        let [knows_lower, knows_upper, has_sieve] = column.knows;
        fn bound(value: &Scalar, is_known: bool) -> Bound<Value<'_>> {
            value.value().filter(|_| is_known).map_or(Bound::Unbounded, Bound::Included)
        }
        let ends = column.values.first().zip(column.values.last());
        let range = ends.map(|(lower, upper)| (bound(lower, knows_lower), bound(upper, knows_upper)));
        Some(May { null: column.null, nan: column.nan, range, sieve: has_sieve.then_some(column) })
    }
}

impl Sieve for ColumnStatistics {
    fn may_hold(&self, value: Value<'_>) -> bool {
        self.values.contains(&value.into())
    }
}

#[test]
fn a_filter_picks_the_rows_that_the_oracle_does() {
    for_each_seed(1500, |random| {
        let rows = random.usize(..80);
        let case = Case::new(random, rows);
        case.assert_agrees(&bound(&case.term.to_string()));
    });
}

#[test]
fn a_residual_agrees_with_its_filter_on_the_rows_that_the_facts_describe() {
    let mut reduced = 0;
    for_each_seed(3000, |random| {
        let rows = random.usize(1..6);
        let case = Case::new(random, rows);
        let filter = bound(&case.term.to_string());
        let rest = residual(&filter, &Statistics::new(random, &case.input, &filter));
        case.assert_agrees(&rest);
        reduced += usize::from(rest != filter);
    });
    assert!(reduced > 1000, "the facts cut only {reduced} filters");
}

#[test]
fn a_printed_filter_or_residual_picks_the_same_rows() {
    for_each_seed(1500, |random| {
        let rows = random.usize(1..30);
        let case = Case::new(random, rows);
        let filter = bound(&case.term.to_string());
        case.assert_agrees(&bound(&filter.to_string()));
        let rest = residual(&filter, &Statistics::new(random, &case.input, &filter));
        case.assert_agrees(&bound(&rest.to_string()));
    });
}

/// Whatever binds must also print, parse back and run.
fn assert_survives(text: &str, input: &ArrayRef) {
    let ran = try_bind(text).and_then(|filter| {
        bound(&filter.to_string());
        Matcher::new(&filter, &|_| 1.0).select(input, &Selection::all(0..input.len()))
    });
    if let Err(error) = ran {
        assert!(matches!(error.kind(), ErrorKind::InvalidFilter | ErrorKind::Evaluation), "{text}: {error:?}");
    }
}

const ODD_TOKENS: &str = "( ) , ' \" . - + * / % -- /* :p é \0 NOT AND IN IS NULL LIKE ESCAPE BETWEEN true 0 1e99 -1e-99 \
    1e99999999999 0.00000000000000000000000000000000000000001 170141183460469231731687303715884105728 '' 'NaN' X'' \
    '2024-01-31' '24:00' '999999999-01-01' b i l f d price wide day t ts tz_ns s bin fix u unknown nest _pos";
const TYPES: &str = "boolean int long float double decimal(1) decimal(38,38) date time timestamp timestamptz_ns string \
    binary uuid";

#[test]
fn a_mangled_filter_never_panics() {
    let (tokens, types): (Vec<_>, Vec<_>) = (ODD_TOKENS.split(' ').collect(), TYPES.split(' ').collect());
    for_each_seed(300, |random| {
        let case = Case::new(random, 8);
        let text = case.term.to_string();
        for _ in 0..10 {
            let mut words: Vec<String> = text.split(' ').map(String::from).collect();
            let (index, token) = (random.usize(..words.len()), tokens[random.usize(..tokens.len())]);
            words[index] = match random.u8(..4) {
                0 => token.into(),
                1 => format!("{} {token}", words[index]),
                2 => format!("CAST({} AS {})", words[index], types[random.usize(..types.len())]),
                _ => words[index].chars().take(random.usize(..4)).collect(),
            };
            assert_survives(&words.join(" "), &case.input);
            let bytes: Vec<_> = (0..random.usize(..12)).map(|_| random.u8(..)).collect();
            assert_survives(&String::from_utf8_lossy(&bytes), &case.input);
        }
    });
}

#[test]
fn no_cast_or_function_of_anything_panics() {
    let input = Case::new(&mut Rng::with_seed(0), 64).input;
    for token in ODD_TOKENS.split(' ') {
        for name in TYPES.split(' ') {
            assert_survives(&format!("CAST(CAST({token} AS {name}) AS string) > ''"), &input);
        }
        for other in ODD_TOKENS.split(' ') {
            assert_survives(&format!("coalesce({token}, {other}, NULL) IS NULL"), &input);
            assert_survives(&format!("{token} * {other} < {token}"), &input);
            assert_survives(&format!("{token} <= {other}"), &input);
        }
    }
}
