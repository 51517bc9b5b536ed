//! Random tables and filters for tests, and the right answers, worked out one row at a time.
//!
//! It shares no code with icesift. A [`Term`] reaches icesift only as text, and a [`Table`] only as Arrow arrays.

mod arrays;
mod evaluate;
mod generate;
mod harness;
mod nesting;
mod numbers;
mod samples;
mod table;
mod term;
mod value;

pub use arrays::to_array;
pub use evaluate::Failure;
pub use generate::Generator;
pub use harness::{for_each_seed, on_small_stack};
pub use nesting::{NESTINGS, Nesting};
pub use table::{Column, Table, field_id};
pub use term::Term;
pub use value::{Kind, Value};
