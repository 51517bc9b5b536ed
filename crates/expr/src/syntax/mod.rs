//! The filter language: text in, an untyped tree out.

mod lexer;
mod parser;

use std::ops::Range;

use arrow::datatypes::DataType;
use icesift_error::{Error, ErrorKind, new_error};
pub(crate) use parser::{is_reserved, parse};

use crate::expr::{Arithmetic, Comparison};

/// The most levels that a filter may nest. A flat chain is one level.
pub(crate) const MAX_NESTING: usize = 256;
/// The most terms and `IN` values that a filter may have.
pub(crate) const MAX_TERMS: usize = 2_000_000;

/// Byte offsets into the filter.
pub(crate) type Span = Range<usize>;

/// One pointer, which keeps the frames of the recursive descent small.
pub(crate) type Ast = Box<Tree>;

pub(crate) struct Tree {
    pub node: Node,
    pub span: Span,
    height: usize,
}

pub(crate) enum Node {
    Null,
    Boolean(bool),
    /// Its digits, point and exponent as written, after any sign.
    Number(String),
    Text(String),
    Bytes(Vec<u8>),
    Param(String),
    Path(Vec<String>),
    And(Vec<Ast>),
    Or(Vec<Ast>),
    Not(Ast),
    Compare(Comparison, [Ast; 2]),
    NotDistinct([Ast; 2]),
    Between([Ast; 3]),
    In(Ast, Vec<Ast>),
    /// The input, the pattern and perhaps the escape character.
    Like {
        ignore_case: bool,
        args: Vec<Ast>,
    },
    IsNull(Ast),
    IsNan(Ast),
    Arithmetic(Vec<Arithmetic>, Vec<Ast>),
    /// `DATE '…'` and its kin.
    Typed(DataType, String),
    Cast(Ast, DataType),
    Call(String, Vec<Ast>),
}

impl Node {
    fn height(&self) -> usize {
        let highest = |nodes: &[Ast]| nodes.iter().map(|ast| ast.height).max().unwrap_or(0);
        1 + match self {
            Self::And(args) | Self::Or(args) | Self::Arithmetic(_, args) | Self::Call(_, args) => highest(args),
            Self::Like { args, .. } => highest(args),
            Self::Not(arg) | Self::IsNull(arg) | Self::IsNan(arg) | Self::Cast(arg, _) => arg.height,
            Self::Compare(_, args) | Self::NotDistinct(args) => highest(&args[..]),
            Self::Between(args) => highest(&args[..]),
            Self::In(input, list) => input.height.max(highest(list)),
            _ => return 0,
        }
    }
}

/// An error that shows the place in the filter, with a little of the line around it.
pub(crate) fn error_at(kind: ErrorKind, filter: &str, span: &Span, message: std::fmt::Arguments<'_>) -> Error {
    const CONTEXT: usize = 40;
    let (before, rest) = filter.split_at(span.start);
    let line_before = before.rsplit('\n').next().unwrap_or_default();
    let (line, column) = (before.matches('\n').count() + 1, line_before.chars().count() + 1);
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let lead: String = line_before.chars().skip((column - 1).saturating_sub(CONTEXT)).map(visible).collect();
    let tail: String = rest.chars().take_while(|c| *c != '\n').take(2 * CONTEXT).map(visible).collect();
    let indent = " ".repeat(lead.chars().count());
    let carets = "^".repeat(filter[span.clone()].chars().count().min(tail.chars().count()).max(1));
    new_error(
        kind,
        format_args!(
            "{message}\n  at line {line}, column {column} of the filter:\n    {lead}{tail}\n    {indent}{carets}"
        ),
    )
}
