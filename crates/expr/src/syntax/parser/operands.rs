//! What operators apply to: columns, values, calls and brackets.

use arrow::datatypes::DataType;
use icesift_error::Result;

use super::{Parser, is_reserved};
use crate::syntax::lexer::Token;
use crate::syntax::{Ast, Node};
use crate::types::type_named;

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Ast> {
        let start = self.span.start;
        match self.token {
            Token::Symbol("(") => {
                let mut inner = self.bracketed(Self::disjunction)?;
                Ast::get_mut(&mut inner).expect("the parser shares no node").span = start..self.consumed_until;
                Ok(inner)
            }
            Token::Word(name) if !is_reserved(name) && self.lexer.at_bracket()? => {
                self.call(name).and_then(|node| self.finish(start, node))
            }
            _ => self.atom().and_then(|node| self.finish(start, node)),
        }
    }

    fn call(&mut self, name: &str) -> Result<Node> {
        self.advance()?;
        match name.to_ascii_lowercase() {
            name if name == "cast" => self.bracketed(Self::cast),
            name => self.list().map(|args| Node::Call(name, args)),
        }
    }

    /// A column or a value.
    fn atom(&mut self) -> Result<Node> {
        let start = self.span.start;
        let is_value = ["null", "true", "false"].iter().any(|word| self.at_word(word));
        if matches!(self.token, Token::Symbol(_) | Token::End)
            || matches!(self.token, Token::Word(word) if is_reserved(word) && !is_value)
        {
            return Err(self.expected("a column or a value"));
        }
        match self.advance()? {
            Token::Number(digits) => Ok(Node::Number(digits.into())),
            Token::Text(text) => Ok(Node::Text(text)),
            Token::Param(name) => Ok(Node::Param(name.into())),
            Token::QuotedName(name) => self.path(name),
            Token::Word(word) => self.after_word(word, start),
            Token::Symbol(_) | Token::End => unreachable!("refused above"),
        }
    }

    /// Only what follows a word like `date` tells it from a column of that name.
    fn after_word(&mut self, word: &str, start: usize) -> Result<Node> {
        Ok(match (word.to_ascii_lowercase().as_str(), self.token.clone()) {
            ("null", _) => Node::Null,
            ("true", _) => Node::Boolean(true),
            ("false", _) => Node::Boolean(false),
            ("x", Token::Text(digits)) => {
                self.advance()?;
                let bytes = decode_hex(&digits);
                Node::Bytes(bytes.ok_or_else(|| self.invalid(start, "expected pairs of hexadecimal digits"))?)
            }
            (name, Token::Text(text)) if let Some(data_type) = type_named(name, &[]) => {
                self.advance()?;
                Node::Typed(data_type, text)
            }
            _ => self.path(word.into())?,
        })
    }

    fn path(&mut self, first: String) -> Result<Node> {
        let mut names = vec![first];
        while self.take_symbol(".")? {
            names.push(match &self.token {
                Token::Word(name) => name.to_string(),
                Token::QuotedName(name) => name.clone(),
                _ => return Err(self.expected("a field's name")),
            });
            self.advance()?;
        }
        Ok(Node::Path(names))
    }

    fn cast(&mut self) -> Result<Node> {
        let input = self.disjunction()?;
        self.expect_word("as")?;
        self.data_type().map(|data_type| Node::Cast(input, data_type))
    }

    fn data_type(&mut self) -> Result<DataType> {
        let (&Token::Word(name), start) = (&self.token, self.span.start) else {
            return Err(self.expected("a type"));
        };
        self.advance()?;
        let arguments = if self.token == Token::Symbol("(") { self.list()? } else { Vec::new() };
        let arguments: Option<Vec<u8>> = arguments
            .iter()
            .map(|ast| if let Node::Number(digits) = &ast.node { digits.parse().ok() } else { None })
            .collect();
        arguments.and_then(|arguments| type_named(&name.to_ascii_lowercase(), &arguments)).ok_or_else(|| {
            self.invalid(
                start,
                "unknown type; the types are boolean, int, long, float, double, decimal(p, s), date, time, \
                 timestamp, timestamptz, timestamp_ns, timestamptz_ns, string, binary and uuid",
            )
        })
    }

    pub(super) fn list(&mut self) -> Result<Vec<Ast>> {
        self.bracketed(|parser| {
            let mut items = Vec::new();
            while parser.token != Token::Symbol(")") && (items.is_empty() || parser.take_symbol(",")?) {
                if !items.is_empty() {
                    parser.count_term()?;
                }
                items.push(parser.disjunction()?);
            }
            Ok(items)
        })
    }
}

fn decode_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    digits.as_bytes().chunks(2).map(|pair| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8)).collect()
}
