//! The filter language: an untyped tree, which is parsed from text or built by a caller.

mod errors;
mod lexer;
mod parser;
mod tree;

pub(crate) use parser::is_reserved;
pub use parser::parse;
#[cfg(test)]
pub(crate) use tree::MAX_NESTING;
pub(crate) use tree::MAX_TERMS;
pub use tree::{Ast, Node, Tree};
