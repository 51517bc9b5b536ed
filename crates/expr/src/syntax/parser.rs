//! Recursive descent with SQL's precedence. Chains of one operator become one node, so depth is real nesting.

use icesift_error::{Error, ErrorKind, Result};

use super::lexer::{Lexer, Token};
use super::{Ast, MAX_NESTING, MAX_TERMS, Node, Span, error_at};
use crate::expr::{Arithmetic, Comparison};
use crate::types::type_named;

const RESERVED: [&str; 11] = ["and", "or", "not", "null", "true", "false", "in", "is", "like", "ilike", "between"];
const SUMS: [(&str, Arithmetic); 2] = [("+", Arithmetic::Add), ("-", Arithmetic::Subtract)];
const PRODUCTS: [(&str, Arithmetic); 3] =
    [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide), ("%", Arithmetic::Remainder)];
const COMPARISONS: [(&str, Comparison); 8] = [
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<>", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];

/// Whether a column of this name must be quoted.
pub(crate) fn is_reserved(word: &str) -> bool {
    RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(word))
}

pub(crate) fn parse(filter: &str) -> Result<Ast> {
    let mut lexer = Lexer::new(filter);
    let (token, span) = lexer.next()?;
    let mut parser = Parser { filter, lexer, token, span, consumed_until: 0, open_brackets: 0, terms: 0 };
    let ast = parser.disjunction()?;
    if parser.token == Token::End { Ok(ast) } else { Err(parser.expected("AND, OR or the end of the filter")) }
}

struct Parser<'a> {
    filter: &'a str,
    lexer: Lexer<'a>,
    /// The next token, and its place.
    token: Token<'a>,
    span: Span,
    consumed_until: usize,
    open_brackets: usize,
    terms: usize,
}

impl<'a> Parser<'a> {
    fn disjunction(&mut self) -> Result<Ast> {
        self.junction("or", Node::Or, Self::conjunction)
    }

    fn conjunction(&mut self) -> Result<Ast> {
        self.junction("and", Node::And, Self::negation)
    }

    fn junction(&mut self, word: &str, node: fn(Vec<Ast>) -> Node, term: fn(&mut Self) -> Result<Ast>) -> Result<Ast> {
        let start = self.span.start;
        let first = term(self)?;
        if !self.at_word(word) {
            return Ok(first);
        }
        let mut terms = vec![first];
        while self.take_word(word)? {
            self.count_term()?;
            terms.push(term(self)?);
        }
        self.finish(start, node(terms))
    }

    fn negation(&mut self) -> Result<Ast> {
        let start = self.span.start;
        let mut negations = 0;
        while self.take_word("not")? {
            negations += 1;
        }
        let operand = self.sum()?;
        let predicate = self.predicate(operand)?;
        (0..negations).try_fold(predicate, |inner, _| self.finish(start, Node::Not(inner.into())))
    }

    fn predicate(&mut self, mut left: Ast) -> Result<Ast> {
        let start = left.span.start;
        if let Some(comparison) = self.take_operator(&COMPARISONS)? {
            let right = self.sum()?;
            left = self.finish(start, Node::Compare(comparison, [left, right].into()))?;
        }
        let (node, negated) = if self.take_word("is")? {
            self.is_test(left)?
        } else if ["not", "in", "between", "like", "ilike"].iter().any(|word| self.at_word(word)) {
            let negated = self.take_word("not")?;
            (self.membership(left)?, negated)
        } else {
            return Ok(left);
        };
        let test = self.finish(start, node)?;
        if negated { self.finish(start, Node::Not(test.into())) } else { Ok(test) }
    }

    /// What follows `IS`, and whether it is negated.
    fn is_test(&mut self, left: Ast) -> Result<(Node, bool)> {
        let negated = self.take_word("not")?;
        if self.take_word("null")? {
            Ok((Node::IsNull(left.into()), negated))
        } else if self.take_word("nan")? {
            Ok((Node::IsNan(left.into()), negated))
        } else if self.at_word("true") || self.at_word("false") {
            Ok((Node::NotDistinct([left, self.primary()?].into()), negated))
        } else if self.take_word("distinct")? {
            self.expect_word("from")?;
            Ok((Node::NotDistinct([left, self.sum()?].into()), !negated))
        } else {
            Err(self.expected("NULL, NAN, TRUE, FALSE or DISTINCT FROM"))
        }
    }

    fn membership(&mut self, left: Ast) -> Result<Node> {
        if self.take_word("in")? {
            let list = if matches!(self.token, Token::Param(_)) { vec![self.primary()?] } else { self.list()? };
            return Ok(Node::In(left.into(), list));
        }
        if self.take_word("between")? {
            let lower = self.sum()?;
            self.expect_word("and")?;
            return Ok(Node::Between([left, lower, self.sum()?].into()));
        }
        let ignore_case = self.take_word("ilike")?;
        if !ignore_case && !self.take_word("like")? {
            return Err(self.expected("IN, BETWEEN, LIKE or ILIKE"));
        }
        let mut args = vec![left, self.sum()?];
        if self.take_word("escape")? {
            args.push(self.primary()?);
        }
        Ok(Node::Like { ignore_case, args })
    }

    fn sum(&mut self) -> Result<Ast> {
        self.chain(&SUMS, Self::product)
    }

    fn product(&mut self) -> Result<Ast> {
        self.chain(&PRODUCTS, Self::signed)
    }

    fn chain(&mut self, choices: &[(&str, Arithmetic)], operand: fn(&mut Self) -> Result<Ast>) -> Result<Ast> {
        let first = operand(self)?;
        let Some(operator) = self.take_operator(choices)? else { return Ok(first) };
        let start = first.span.start;
        let (mut operators, mut operands) = (vec![operator], vec![first, operand(self)?]);
        while let Some(operator) = self.take_operator(choices)? {
            self.count_term()?;
            operators.push(operator);
            operands.push(operand(self)?);
        }
        self.finish(start, Node::Arithmetic(operators, operands))
    }

    fn signed(&mut self) -> Result<Ast> {
        let start = self.span.start;
        let mut negative = false;
        while let Some(sign) = self.take_operator(&SUMS)? {
            negative ^= sign == Arithmetic::Subtract;
        }
        let operand = self.primary()?;
        let node = match &operand.node {
            _ if !negative => return Ok(operand),
            Node::Number(digits) => Node::Number(digits.strip_prefix('-').map_or(format!("-{digits}"), String::from)),
            _ => Node::Arithmetic(
                vec![Arithmetic::Multiply],
                vec![self.finish(start, Node::Number("-1".into()))?, operand],
            ),
        };
        self.finish(start, node)
    }

    fn primary(&mut self) -> Result<Ast> {
        let start = self.span.start;
        if self.token == Token::Symbol("(") {
            return self.bracketed(Self::disjunction);
        }
        let is_value = ["null", "true", "false"].iter().any(|word| self.at_word(word));
        if matches!(self.token, Token::Symbol(_) | Token::End)
            || matches!(self.token, Token::Word(word) if is_reserved(word) && !is_value)
        {
            return Err(self.expected("a column or a value"));
        }
        let node = match self.advance()? {
            Token::Number(digits) => Node::Number(digits.into()),
            Token::Text(text) => Node::Text(text),
            Token::Param(name) => Node::Param(name.into()),
            Token::QuotedName(name) => self.path(name)?,
            Token::Word(word) => self.after_word(word, start)?,
            Token::Symbol(_) | Token::End => unreachable!("refused above"),
        };
        self.finish(start, node)
    }

    /// Only what follows a word like `date` or `length` tells it from a column of that name.
    fn after_word(&mut self, word: &str, start: usize) -> Result<Node> {
        let lowercase = word.to_ascii_lowercase();
        Ok(match (lowercase.as_str(), self.token.clone()) {
            ("null", _) => Node::Null,
            ("true", _) => Node::Boolean(true),
            ("false", _) => Node::Boolean(false),
            ("cast", Token::Symbol("(")) => self.bracketed(Self::cast)?,
            (_, Token::Symbol("(")) => Node::Call(lowercase, self.list()?),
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
        let (Token::Word(name), start) = (self.token.clone(), self.span.start) else {
            return Err(self.expected("a type"));
        };
        self.advance()?;
        let arguments = if self.token == Token::Symbol("(") { self.list()? } else { Vec::new() };
        let arguments: Option<Vec<u8>> = arguments
            .iter()
            .map(|ast| if let Node::Number(digits) = &ast.node { digits.parse().ok() } else { None })
            .collect();
        match arguments.and_then(|arguments| type_named(&name.to_ascii_lowercase(), &arguments)) {
            Some(data_type) => Ok(Node::Cast(input.into(), data_type)),
            None => Err(self.invalid(
                start,
                "unknown type; the types are boolean, int, long, float, double, decimal(p, s), date, time, \
                 timestamp, timestamptz, timestamp_ns, timestamptz_ns, string, binary and uuid",
            )),
        }
    }

    fn list(&mut self) -> Result<Vec<Ast>> {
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
        let (span, height) = (start..self.consumed_until, node.height());
        // The comparison at the bottom is not a level of nesting.
        if height > MAX_NESTING + 1 { Err(self.too_deep(span)) } else { Ok(Ast { node, span, height }) }
    }

    fn count_term(&mut self) -> Result<()> {
        self.terms += 1;
        if self.terms < MAX_TERMS {
            return Ok(());
        }
        let message = format_args!("the filter has more than {MAX_TERMS} terms and values");
        Err(error_at(ErrorKind::LimitExceeded, self.filter, &self.span, message))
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
        error_at(ErrorKind::InvalidFilter, self.filter, &self.span, format_args!("expected {what}{ending}"))
    }

    fn invalid(&self, start: usize, message: &str) -> Error {
        error_at(ErrorKind::InvalidFilter, self.filter, &(start..self.consumed_until), format_args!("{message}"))
    }

    fn too_deep(&self, span: Span) -> Error {
        let message = format_args!("the filter nests more than {MAX_NESTING} levels deep");
        error_at(ErrorKind::LimitExceeded, self.filter, &span, message)
    }
}

fn decode_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    digits.as_bytes().chunks(2).map(|pair| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8)).collect()
}
