//! Filters: parsing, binding, printing, partial evaluation against [`Facts`], and evaluation over Arrow.
//!
//! Every [`Expr`] has an exact three-valued meaning. A *filter* is an expression of which only "true or
//! not" matters; [`bind`] and [`residual`] return filters, and use that freedom along their `AND`s and `OR`s.

mod arrays;
mod bind;
pub mod bits;
mod calendar;
mod cuts;
mod eval;
mod expr;
mod facts;
mod filter;
mod functions;
mod order;
mod outline;
mod param;
mod print;
mod residual;
mod scalar;
mod schema;
mod selection;
mod set;
pub mod syntax;
mod tuple_set;
mod types;
mod variant;
mod wide_decimal;

pub use arrays::{for_each_value, repeat, scalar_at};
pub use bind::{BindOptions, bind, bind_column, bind_implied, bind_value, bind_with_notes, find_column, parse_scalar};
pub use eval::{Matcher, PackedStrings, Scope, cast, descend, evaluate, matches, true_rows};
pub use expr::{Column, Comparison, Expr, Op, Step};
pub use facts::{Both, Facts, May, Sieve};
pub use functions::{Access, Function};
pub use order::{SortKey, ranks};
pub use outline::Outline;
pub use param::Param;
pub use residual::{constant_value, names_only_points, residual};
pub use scalar::{Key, Scalar, Value};
pub use schema::{Field, MAX_SCHEMA_DEPTH, ROW_INDEX_ID};
pub use selection::Selection;
pub use set::ValueSet;
pub use types::{rescale_factor, type_name};
pub use variant::{Absent, unshred, variant_type};

#[cfg(test)]
mod tests;
