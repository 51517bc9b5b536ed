//! Filter text. Whatever binds must print as text that binds again, and picks the same rows.

#![no_main]

use std::sync::{Arc, LazyLock};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, FieldRef};
use fastrand::Rng;
use icesift_expr::{BindOptions, Field, Scalar, bind, matches};
use icesift_fuzz::{accepted, plant};
use icesift_oracle::{Generator, NESTINGS, Table, field_id};

static FIELDS: LazyLock<Arc<[Field]>> = LazyLock::new(|| Table::schema().iter().map(field).collect());
static ROWS: LazyLock<RecordBatch> = LazyLock::new(|| Table::random(&mut Rng::with_seed(0), 12).batch());

libfuzzer_sys::fuzz_target!(init: plant("filter", seeds()), |text: &str| {
    let options = BindOptions::default();
    let Some(filter) = accepted(bind(text, &FIELDS, &options)) else { return };
    let printed = filter.to_string();
    let again = bind(&printed, &FIELDS, &options).unwrap_or_else(|error| panic!("{printed} does not bind: {error}"));
    if let [Some(first), Some(second)] = [filter, again].map(|filter| accepted(matches(&filter, &ROWS))) {
        assert_eq!(first, second, "printed as {printed}");
    }
});

fn field(arrow: &FieldRef) -> Field {
    let members = if let DataType::Struct(members) = arrow.data_type() { &members[..] } else { &[] };
    let children = members.iter().map(field).collect();
    Field { id: field_id(arrow), arrow: arrow.clone(), children, default: Scalar::Null }
}

/// Random filters, and the parts of the grammar that the generator leaves out.
fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let mut random = Rng::with_seed(0);
    let table = Table::random(&mut random, 0);
    let generated =
        (0..300).map(move |index| Generator::new(&mut random, &table).condition(index as u8 % 2).to_string());
    let written = [
        "CAST(s AS decimal(9, 2)) > -1.5e2 -- comment",
        "\"nest\".\"inner\".z ILIKE 'a\\_%' ESCAPE '\\' /* comment */",
        "u = '00000000-0000-0000-0000-000000000000' OR fix <> X'00ff'",
        "tz > TIMESTAMPTZ '2024-01-01 00:00:00+01:00' AND t < TIME '12:00' AND day = DATE '2024-02-29'",
        "CAST(CAST(ts_ns AS string) AS timestamp) IS NOT DISTINCT FROM CAST(day AS timestamptz_ns)",
        "CAST(wide AS float) = CAST(b AS long) OR CAST(bin AS string) = CAST(price AS string)",
    ];
    let nested = NESTINGS.iter().map(|nesting| nesting.filter(6));
    generated.chain(nested).chain(written.map(String::from)).map(String::into_bytes)
}
