//! A filter as it is written.

use std::fmt::{self, Display, Formatter};

use crate::{Column, Kind, Value};

/// Prints as the filter's text.
#[derive(Clone, Debug)]
pub enum Term {
    Literal(Value),
    Column(Column),
    /// `_pos`.
    Position,
    /// The operator, as it is spelled, and its operands.
    Apply(&'static str, Vec<Term>),
    /// The target, which is one of `int`, `long`, `double` and `date`.
    Cast(Box<Term>, &'static str),
}

impl Term {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Literal(Value::Exact(int, 0)) if i64::try_from(*int).is_ok() => Kind::Integer,
            Self::Literal(Value::Exact(_, scale)) => Kind::Decimal(*scale),
            Self::Literal(Value::Float(_)) | Self::Cast(_, "double") => Kind::Double,
            Self::Literal(Value::Boolean(_)) => Kind::Boolean,
            Self::Literal(_) => Kind::Other,
            Self::Column(column) => column.kind(),
            Self::Cast(_, "date") => Kind::Instant,
            Self::Position | Self::Cast(..) | Self::Apply("length", _) => Kind::Integer,
            Self::Apply("lower" | "upper", _) => Kind::Text,
            Self::Apply(operator @ ("+" | "-" | "*" | "/" | "%" | "coalesce"), args) => {
                let first = args[0].kind();
                args[1..].iter().fold(first, |kind, arg| kind.combined(operator, arg.kind_beside(first)))
            }
            Self::Apply(..) => Kind::Boolean,
        }
    }

    /// A literal takes the type of a float beside it.
    pub(crate) fn kind_beside(&self, neighbour: Kind) -> Kind {
        if matches!(self, Self::Literal(_)) && neighbour.is_floating() { neighbour } else { self.kind() }
    }

    /// Whether it holds anything that icesift is allowed to put off until its siblings have run.
    pub(crate) fn may_fail(&self) -> bool {
        match self {
            Self::Cast(..) | Self::Apply("+" | "-" | "*" | "/" | "%", _) => true,
            Self::Apply("coalesce", _) if matches!(self.kind(), Kind::Decimal(_) | Kind::Instant) => true,
            Self::Apply(_, args) => args.iter().any(Self::may_fail),
            _ => false,
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (operator, args) = match self {
            Self::Literal(value) => return write!(f, "{value}"),
            Self::Column(column) => return f.write_str(&column.name),
            Self::Position => return f.write_str("_pos"),
            Self::Cast(input, target) => return write!(f, "CAST({input} AS {target})"),
            Self::Apply(operator, args) => (*operator, args),
        };
        let is_call = |operator: &str| operator.starts_with(char::is_lowercase);
        let operand = |(index, arg): (usize, &Term)| match (arg, operator) {
            // Left as chains, which icesift keeps flat.
            (Self::Apply("+" | "-", _), "+" | "-") | (Self::Apply("*" | "/" | "%", _), "*" | "/" | "%")
                if index == 0 =>
            {
                arg.to_string()
            }
            (Self::Apply(inner, _), _) if !is_call(inner) && !is_call(operator) => format!("({arg})"),
            _ => arg.to_string(),
        };
        let args: Vec<_> = args.iter().enumerate().map(operand).collect();
        match operator {
            _ if is_call(operator) => write!(f, "{operator}({})", args.join(", ")),
            "NOT" => write!(f, "NOT {}", args[0]),
            "IN" | "NOT IN" => write!(f, "{} {operator} ({})", args[0], args[1..].join(", ")),
            "BETWEEN" | "NOT BETWEEN" => write!(f, "{} {operator} {} AND {}", args[0], args[1], args[2]),
            "LIKE" | "NOT LIKE" | "ILIKE" => write!(f, "{} {operator} {} ESCAPE '!'", args[0], args[1]),
            _ if args.len() == 1 => write!(f, "{} {operator}", args[0]),
            _ => f.write_str(&args.join(&format!(" {operator} "))),
        }
    }
}
