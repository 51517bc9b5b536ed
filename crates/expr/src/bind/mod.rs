//! Binding: resolves a parsed filter's names, types its nodes and folds its constants.

mod implied;
mod literal;
mod names;
mod notes;
mod number;
mod params;
mod predicates;
pub(crate) mod temporal;
mod values;

use std::cell::RefCell;

use arrow::datatypes::DataType;
use icesift_error::{Error, ErrorKind, Result};
pub use implied::bind_implied;
use literal::Literal;
pub use literal::parse_scalar;
pub use names::find_column;
pub use params::Param;

use crate::eval::fold;
use crate::filter::join;
use crate::syntax::{Ast, MAX_TERMS, Node, Span, error_at, parse};
use crate::types::type_name;
use crate::{Expr, Field, Op, ROW_INDEX_ID};

#[derive(Clone, Debug)]
pub struct BindOptions {
    pub case_sensitive: bool,
    pub params: Vec<(String, Param)>,
}

impl Default for BindOptions {
    fn default() -> Self {
        Self { case_sensitive: true, params: Vec::new() }
    }
}

/// Turns a `WHERE` clause into a filter over rows with these fields.
pub fn bind(filter: &str, fields: &[Field], options: &BindOptions) -> Result<Expr> {
    Ok(bind_with_notes(filter, fields, options)?.0)
}

/// Like [`bind`], with a few sentences on what in the filter may not mean what its writer thinks.
pub fn bind_with_notes(filter: &str, fields: &[Field], options: &BindOptions) -> Result<(Expr, Vec<String>)> {
    let binder = Binder { filter, fields, options, notes: RefCell::default() };
    Ok((binder.condition(&parse(filter)?)?.to_filter().with_shared_lists(), binder.notes.into_inner()))
}

struct Binder<'a> {
    filter: &'a str,
    fields: &'a [Field],
    options: &'a BindOptions,
    notes: RefCell<Vec<String>>,
}

/// A bound subtree, and where it was written.
#[derive(Clone)]
struct Operand {
    term: Term,
    span: Span,
}

#[derive(Clone)]
enum Term {
    /// Its type depends on what it meets.
    Literal(Literal),
    Typed(Expr),
}

impl Operand {
    fn data_type(&self) -> Option<&DataType> {
        match &self.term {
            Term::Typed(expr) => Some(expr.data_type()),
            Term::Literal(_) => None,
        }
    }

    /// The operand's value, if it is the same in every row.
    fn constant(&self) -> Option<Literal> {
        match &self.term {
            Term::Literal(literal) => Some(literal.clone()),
            Term::Typed(expr) if expr.data_type().is_null() => Some(Literal::Null),
            Term::Typed(expr) if let Op::Literal(value) = expr.op() => {
                Some(Literal::from_scalar(value, expr.data_type()))
            }
            Term::Typed(_) => None,
        }
    }

    /// In a comparison, the side that is less firm is read in the other's type.
    fn firmness(&self) -> u8 {
        match &self.term {
            Term::Literal(Literal::Text(_)) => 0,
            Term::Literal(_) => 1,
            Term::Typed(_) if self.constant().is_some() => 2,
            Term::Typed(_) => 3,
        }
    }
}

impl Binder<'_> {
    fn operand(&self, ast: &Ast) -> Result<Operand> {
        let span = ast.span.clone();
        let term = match &ast.node {
            Node::Null => Term::Literal(Literal::Null),
            Node::Boolean(truth) => Term::Literal(Literal::Boolean(*truth)),
            Node::Number(digits) => Term::Literal(Literal::Number(digits.clone())),
            Node::Text(text) => Term::Literal(Literal::Text(text.clone())),
            Node::Bytes(bytes) => Term::Literal(Literal::Bytes(bytes.clone())),
            Node::Param(name) => Term::Literal(self.single_param(name, &span)?),
            Node::Typed(data_type, text) => self.typed_literal(data_type, text, &span)?,
            _ => Term::Typed(self.simplified(self.operation(ast)?, &span)?),
        };
        Ok(Operand { term, span })
    }

    fn operation(&self, ast: &Ast) -> Result<Expr> {
        let span = &ast.span;
        match &ast.node {
            Node::Path(names) => self.column(names, span),
            Node::And(terms) => self.junction(&Op::And, terms),
            Node::Or(terms) => self.junction(&Op::Or, terms),
            Node::Not(inner) => self.condition(inner).map(|inner| inner.negated()),
            Node::Compare(comparison, sides) => self.comparison(*comparison, sides),
            Node::NotDistinct(sides) => self.not_distinct(sides),
            Node::Between(operands) => self.between(operands),
            Node::In(input, list) => self.in_list(input, list),
            Node::Like { ignore_case, args } => self.like(*ignore_case, args),
            Node::IsNull(input) => self.value(input).map(Expr::is_null),
            Node::IsNan(input) => self.is_nan(input),
            Node::Arithmetic(operators, operands) => self.arithmetic(operators, operands),
            Node::Cast(input, data_type) => self.cast(input, data_type, span),
            Node::Call(name, args) => self.call(name, args, span),
            _ => self.value(ast),
        }
    }

    fn simplified(&self, expr: Expr, span: &Span) -> Result<Expr> {
        // `BETWEEN` and `IN` repeat their input, so nested ones can double the tree at each level.
        if expr.size() > 8 * MAX_TERMS {
            let message = format_args!("this expands to more than {MAX_TERMS} terms");
            return Err(error_at(ErrorKind::LimitExceeded, self.filter, span, message));
        }
        let is_constant = !expr.args().is_empty() && expr.args().iter().all(|arg| matches!(arg.op(), Op::Literal(_)));
        Ok(if is_constant { fold(&expr).unwrap_or(expr) } else { expr })
    }

    fn column(&self, names: &[String], span: &Span) -> Result<Expr> {
        let (column, _) = names::resolve(names, self.fields, self.options.case_sensitive)
            .map_err(|problem| self.invalid(span, format_args!("{problem}")))?;
        Ok(if column.id == ROW_INDEX_ID { Expr::row_index() } else { Expr::column(column) })
    }

    fn junction(&self, op: &Op, terms: &[Ast]) -> Result<Expr> {
        let mut terms = terms.iter().map(|term| self.condition(term)).collect::<Result<Vec<_>>>()?;
        terms.sort_by_key(Expr::can_fail);
        Ok(join(op, terms))
    }

    fn condition(&self, ast: &Ast) -> Result<Expr> {
        let operand = self.operand(ast)?;
        match operand.term {
            _ if matches!(operand.constant(), Some(Literal::Null)) => Ok(predicates::unknown()),
            Term::Literal(Literal::Boolean(truth)) => Ok(Expr::constant(truth)),
            Term::Typed(expr) if *expr.data_type() == DataType::Boolean => Ok(expr),
            _ => Err(self
                .invalid(&ast.span, format_args!("expected a condition, but {} is not one", self.describe(&operand)))),
        }
    }

    fn value(&self, ast: &Ast) -> Result<Expr> {
        self.typed(&self.operand(ast)?, None)
    }

    /// The operand as an expression. A literal takes its neighbour's type if it fits.
    fn typed(&self, operand: &Operand, neighbour: Option<&DataType>) -> Result<Expr> {
        match &operand.term {
            Term::Typed(expr) => Ok(expr.clone()),
            Term::Literal(literal) => literal
                .to_expr(neighbour)
                .ok_or_else(|| self.invalid(&operand.span, format_args!("this value is out of range"))),
        }
    }

    fn param(&self, name: &str, span: &Span) -> Result<&Param> {
        let found = self.options.params.iter().rev().find(|(known, _)| known == name);
        found
            .map(|(_, param)| param)
            .ok_or_else(|| self.invalid(span, format_args!("no value was given for `:{name}`")))
    }

    fn param_values(&self, name: &str, span: &Span) -> Result<Vec<Literal>> {
        let (Param::One(array) | Param::Many(array)) = self.param(name, span)?;
        if array.len() > MAX_TERMS {
            let message = format_args!("`:{name}` has more than {MAX_TERMS} values");
            return Err(error_at(ErrorKind::LimitExceeded, self.filter, span, message));
        }
        params::literals(array).ok_or_else(|| {
            self.invalid(
                span,
                format_args!("`:{name}` is of type {}, which filters can't use", type_name(array.data_type())),
            )
        })
    }

    fn single_param(&self, name: &str, span: &Span) -> Result<Literal> {
        match (self.param(name, span)?, self.param_values(name, span)?.pop()) {
            (Param::One(_), Some(literal)) => Ok(literal),
            _ => Err(self.invalid(span, format_args!("`:{name}` is a list, which can only follow IN"))),
        }
    }

    /// The operand as it was written, with its type if it has one.
    fn describe(&self, operand: &Operand) -> String {
        let text: String = self.filter[operand.span.clone()].chars().take(80).collect();
        match &operand.term {
            Term::Typed(expr) => format!("`{text}` ({})", type_name(expr.data_type())),
            Term::Literal(Literal::Text(value) | Literal::Number(value)) if text.starts_with(':') => {
                format!("`{text}` ({value:.80})")
            }
            Term::Literal(_) => text,
        }
    }

    fn invalid(&self, span: &Span, message: std::fmt::Arguments<'_>) -> Error {
        error_at(ErrorKind::InvalidFilter, self.filter, span, message)
    }
}
