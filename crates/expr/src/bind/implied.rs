//! What a filter asks of some of its columns, whatever the others hold.

use std::cell::RefCell;

use icesift_error::Result;

use super::{BindOptions, Binder, names};
use crate::filter::join;
use crate::syntax::{Ast, Node, parse};
use crate::{Expr, Field, Op};

/// A filter on `known` alone, which are among `fields`, that keeps every row that `filter` does.
///
/// Binding decides some terms by a column's type, as `x = 1.5` for a `long`. This relies on no other column's type.
pub fn bind_implied(filter: &str, fields: &[Field], known: &[Field], options: &BindOptions) -> Result<Expr> {
    let binder = Binder { filter, fields, options, notes: RefCell::default() };
    Ok(binder.implied(&parse(filter)?, false, known)?.to_filter())
}

impl Binder<'_> {
    fn implied(&self, ast: &Ast, is_negated: bool, known: &[Field]) -> Result<Expr> {
        let junction = |is_and: bool, terms: &[Ast]| {
            let terms = terms.iter().map(|term| self.implied(term, is_negated, known)).collect::<Result<Vec<_>>>()?;
            Ok(join(if is_and == is_negated { &Op::Or } else { &Op::And }, terms))
        };
        match &ast.node {
            Node::And(terms) => junction(true, terms),
            Node::Or(terms) => junction(false, terms),
            Node::Not(inner) => self.implied(inner, !is_negated, known),
            _ if !self.names_only(ast, known) => Ok(Expr::constant(true)),
            _ => self.condition(ast).map(|term| if is_negated { term.negated() } else { term }),
        }
    }

    fn names_only(&self, ast: &Ast, known: &[Field]) -> bool {
        let all = |operands: &[Ast]| operands.iter().all(|operand| self.names_only(operand, known));
        match &ast.node {
            Node::Path(path) => names::resolve(path, self.fields, self.options.case_sensitive)
                .is_ok_and(|(column, _)| known.iter().any(|field| field.id == column.id)),
            Node::Null | Node::Boolean(_) | Node::Number(_) | Node::Text(_) | Node::Bytes(_) => true,
            Node::Param(_) | Node::Typed(..) => true,
            Node::Not(input) | Node::IsNull(input) | Node::IsNan(input) | Node::Cast(input, _) => {
                self.names_only(input, known)
            }
            Node::In(input, list) => self.names_only(input, known) && all(list),
            Node::Compare(_, sides) | Node::NotDistinct(sides) => all(sides),
            Node::Between(operands) => all(operands),
            Node::And(args) | Node::Or(args) | Node::Arithmetic(_, args) | Node::Call(_, args) => all(args),
            Node::Like { args, .. } => all(args),
        }
    }
}
