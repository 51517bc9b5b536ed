//! Recursive descent with SQL's precedence. Chains of one operator become one node, so depth is real nesting.

mod operands;
mod operators;

use std::sync::Arc;

use icesift_error::{Error, ErrorKind, Result};

use super::errors::error_at;
use super::lexer::{Lexer, Token};
use super::tree::{Ast, MAX_NESTING, MAX_TERMS, Node, Span, Tree};

const RESERVED: [&str; 11] = ["and", "or", "not", "null", "true", "false", "in", "is", "like", "ilike", "between"];

/// Whether a column of this name must be quoted.
pub(crate) fn is_reserved(word: &str) -> bool {
    RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(word))
}

pub fn parse(filter: &str) -> Result<Ast> {
    let mut lexer = Lexer::new(filter);
    let (token, span) = lexer.next()?;
    let mut parser =
        Parser { filter: filter.into(), lexer, token, span, consumed_until: 0, open_brackets: 0, terms: 0 };
    let ast = parser.disjunction()?;
    if parser.token == Token::End { Ok(ast) } else { Err(parser.expected("AND, OR or the end of the filter")) }
}

struct Parser<'a> {
    filter: Arc<str>,
    lexer: Lexer<'a>,
    /// The next token, and its place.
    token: Token<'a>,
    span: Span,
    consumed_until: usize,
    open_brackets: usize,
    terms: usize,
}

impl<'a> Parser<'a> {
    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.open_brackets += 1;
        if self.open_brackets > MAX_NESTING {
            return Err(self.too_deep(self.span.clone()));
        }
        if !self.take_symbol("(")? {
            return Err(self.expected("`(`"));
        }
        let result = inner(self)?;
        self.open_brackets -= 1;
        if self.take_symbol(")")? { Ok(result) } else { Err(self.expected("`)`")) }
    }

    fn finish(&self, start: usize, node: Node) -> Result<Ast> {
        let tree = Tree::new(node, Some(self.filter.clone()), start..self.consumed_until);
        if tree.is_too_deep() { Err(self.too_deep(tree.span.clone())) } else { Ok(Arc::new(tree)) }
    }

    fn count_term(&mut self) -> Result<()> {
        self.terms += 1;
        if self.terms < MAX_TERMS {
            return Ok(());
        }
        let message = format_args!("the filter has more than {MAX_TERMS} terms and values");
        Err(error_at(ErrorKind::LimitExceeded, &self.filter, &self.span, message))
    }

    fn advance(&mut self) -> Result<Token<'a>> {
        let (token, span) = self.lexer.next()?;
        self.consumed_until = std::mem::replace(&mut self.span, span).end;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn at_word(&self, word: &str) -> bool {
        matches!(self.token, Token::Word(found) if found.eq_ignore_ascii_case(word))
    }

    fn take_word(&mut self, word: &str) -> Result<bool> {
        if self.at_word(word) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.take_word(word)? { Ok(()) } else { Err(self.expected(&word.to_uppercase())) }
    }

    fn take_symbol(&mut self, symbol: &str) -> Result<bool> {
        Ok(self.take_operator(&[(symbol, ())])?.is_some())
    }

    fn take_operator<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Token::Symbol(symbol) = self.token else { return Ok(None) };
        let Some(&(_, operator)) = choices.iter().find(|choice| choice.0 == symbol) else { return Ok(None) };
        self.advance().map(|_| Some(operator))
    }

    fn expected(&self, what: &str) -> Error {
        let ending = if self.token == Token::End { ", but the filter ends" } else { "" };
        error_at(ErrorKind::InvalidFilter, &self.filter, &self.span, format_args!("expected {what}{ending}"))
    }

    fn invalid(&self, start: usize, message: &str) -> Error {
        error_at(ErrorKind::InvalidFilter, &self.filter, &(start..self.consumed_until), format_args!("{message}"))
    }

    fn too_deep(&self, span: Span) -> Error {
        let message = format_args!("the filter nests more than {MAX_NESTING} levels deep");
        error_at(ErrorKind::LimitExceeded, &self.filter, &span, message)
    }
}
