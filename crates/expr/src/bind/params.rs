//! Binds the values that come in Arrow arrays: `:named` parameters, and the constants of a tree that a caller built.

use icesift_error::{ErrorKind, Result};

use super::Binder;
use super::literal::Literal;
use crate::syntax::{Ast, MAX_TERMS, Node};
use crate::types::type_name;
use crate::{Param, scalar_at};

impl Binder<'_> {
    /// The array that this node stands for, if it stands for one.
    pub(super) fn param<'a>(&'a self, ast: &'a Ast) -> Result<Option<&'a Param>> {
        match &ast.node {
            Node::Value(param) => Ok(Some(param)),
            Node::Param(name) => match self.options.params.iter().rev().find(|(known, _)| known == name) {
                Some((_, param)) => Ok(Some(param)),
                None => Err(ast.invalid(format_args!("no value was given for `:{name}`"))),
            },
            _ => Ok(None),
        }
    }
}

/// The rows of the array that `ast` stands for.
pub(super) fn literals(param: &Param, ast: &Ast) -> Result<Vec<Literal>> {
    if param.array().len() > MAX_TERMS {
        let message = format_args!("{} has more than {MAX_TERMS} values", subject(ast));
        return Err(ast.error(ErrorKind::LimitExceeded, message));
    }
    let literals = param.to_plain_array().and_then(|array| {
        (0..array.len()).map(|row| Some(Literal::from_scalar(&scalar_at(&array, row)?, array.data_type()))).collect()
    });
    literals.ok_or_else(|| {
        let data_type = type_name(param.array().data_type());
        ast.invalid(format_args!("{} is of type {data_type}, which filters can't use", subject(ast)))
    })
}

pub(super) fn single_literal(param: &Param, ast: &Ast) -> Result<Literal> {
    match (param, literals(param, ast)?.pop()) {
        (Param::One(_), Some(literal)) => Ok(literal),
        _ => Err(ast.invalid(format_args!("{} is a list, which can only follow IN", subject(ast)))),
    }
}

fn subject(ast: &Ast) -> String {
    if let Node::Param(name) = &ast.node { format!("`:{name}`") } else { "this constant".into() }
}
