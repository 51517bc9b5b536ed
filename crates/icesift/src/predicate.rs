//! Filters that a program builds, where a person would write text.

use std::fmt;
use std::ops::Not;
use std::str::FromStr;

use arrow::datatypes::DataType;
use icesift_error::{Error, Result};
use icesift_expr::Comparison;
use icesift_expr::syntax::{Ast, Node, Tree, parse};

use crate::param::Param;

/// A test of a row, for [`ScanBuilder::predicate`](crate::ScanBuilder::predicate). It is parsed from text, or built
/// from [`Expression`]s, and the two can be mixed.
///
/// A predicate means what the same filter means as text, and has the same limits. Its names and types are checked when
/// the scan is built. A chain of `AND`s or of `OR`s is one level of nesting, however long it is. Clones share the tree.
///
/// It prints in the filter language, for people to read. A constant that has no literal there, such as a duration,
/// loses its type in print.
///
/// ```
/// use icesift::{Expression, Predicate, Table};
///
/// let typed: Predicate = "day >= '2024-01-03'".parse()?;
/// let predicate = typed.and(Expression::column("fare").gt(20)).and(!Expression::column("vendor").is_null());
/// assert_eq!(predicate.to_string(), "day >= '2024-01-03' AND fare > 20 AND NOT (vendor IS NULL)");
///
/// let scan = Table::open("../../examples/trips")?.scan().predicate(predicate).build()?;
/// assert!(scan.count()? > 0);
/// # Ok::<(), icesift::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Predicate(Ast);

/// What a [`Predicate`] tests: a column, a parameter or a constant.
///
/// Whatever converts into a [`Param`] is a constant, and meets a column by value as a literal does. So a string is
/// always a value, and never a column's name or a piece of a filter.
///
/// ```
/// use icesift::Expression;
/// use icesift::arrow::array::Date32Array;
///
/// let test = Expression::column("day").eq(Date32Array::new_scalar(19_725));
/// assert_eq!(test.to_string(), "day = '2024-01-03'");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Expression(Ast);

impl Predicate {
    /// True where all the terms are, and so always true if there are none.
    ///
    /// ```
    /// # use icesift::{Expression, Predicate};
    /// let tests = ["tip", "fare"].map(|name| Expression::column(name).gt(0));
    /// assert_eq!(Predicate::all(tests).to_string(), "tip > 0 AND fare > 0");
    /// ```
    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::chain(Node::And, true, terms)
    }

    /// True where any of the terms is, and so always false if there are none.
    ///
    /// ```
    /// # use icesift::{Expression, Predicate};
    /// let tests = ["tip", "fare"].map(|name| Expression::column(name).gt(0));
    /// assert_eq!(Predicate::any(tests).to_string(), "tip > 0 OR fare > 0");
    /// ```
    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::chain(Node::Or, false, terms)
    }

    /// True where both are.
    ///
    /// ```
    /// # use icesift::Expression;
    /// let test = Expression::column("tip").gt(0).and(Expression::column("fare").lt(5));
    /// assert_eq!(test.to_string(), "tip > 0 AND fare < 5");
    /// ```
    pub fn and(self, other: Self) -> Self {
        Self::all([self, other])
    }

    /// True where either is.
    ///
    /// ```
    /// # use icesift::Expression;
    /// let test = Expression::column("tip").gt(0).or(Expression::column("fare").lt(5));
    /// assert_eq!(test.to_string(), "tip > 0 OR fare < 5");
    /// ```
    pub fn or(self, other: Self) -> Self {
        Self::any([self, other])
    }

    /// A test that another library will apply to the rows. It stays in a plan's residuals, and can't be evaluated.
    #[doc(hidden)]
    pub fn undecided() -> Self {
        Self::of(Node::Undecided)
    }

    fn chain(join: fn(Vec<Ast>) -> Node, if_empty: bool, terms: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().map(|term| term.0).collect();
        match terms.len() {
            0 => if_empty.into(),
            1 => Self(terms.swap_remove(0)),
            _ => Self::of(join(terms)),
        }
    }

    fn of(node: Node) -> Self {
        Self(Tree::built(node))
    }
}

impl Expression {
    /// The column with exactly this name, whatever characters it has.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("net.fare").to_string(), r#""net.fare""#);
    /// ```
    pub fn column(name: impl Into<String>) -> Self {
        Self::path([name])
    }

    /// A field inside structs, by the names from the column down.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::path(["route", "origin"]).to_string(), "route.origin");
    /// ```
    pub fn path(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Tree::built(Node::Path(names.into_iter().map(Into::into).collect())))
    }

    /// The value that [`ScanBuilder::param`](crate::ScanBuilder::param) gives to this name.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("id").eq(Expression::param("wanted")).to_string(), "id = :wanted");
    /// ```
    pub fn param(name: impl Into<String>) -> Self {
        Self(Tree::built(Node::Param(name.into())))
    }

    /// The field of this struct that has exactly this name.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("route").field("origin").to_string(), "route.origin");
    /// ```
    pub fn field(self, name: impl Into<String>) -> Self {
        match self.0.as_path() {
            Some(names) => Self::path(names.iter().cloned().chain([name.into()])),
            None => Self(Tree::built(Node::Member(self.0, name.into()))),
        }
    }

    /// This map's value under a key, or this list's element at an index from 1. It is null if there is none.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("attributes").get("tenant").to_string(), "attributes['tenant']");
    /// ```
    pub fn get(self, key: impl Into<Self>) -> Self {
        Self(Tree::built(Node::Subscript([self.0, key.into().0])))
    }

    /// A call of one of the filter language's functions.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::call("year", [Expression::column("day")]).eq(2024).to_string(), "year(day) = 2024");
    /// ```
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let (name, arguments) = (function.to_ascii_lowercase(), Vec::from_iter(arguments.into_iter().map(|it| it.0)));
        Self(Tree::built(match (&*name, &arguments[..]) {
            ("date", [instant]) => Node::Cast(instant.clone(), DataType::Date32),
            _ => Node::Call(name, arguments),
        }))
    }

    /// Whether this equals `other`. Like every comparison, it is unknown if either side is null.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("vendor").eq("Joe's").to_string(), "vendor = 'Joe''s'");
    /// ```
    pub fn eq(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::Equal, other.into())
    }

    /// Whether this differs from `other`.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("fare").not_eq(0).to_string(), "fare != 0");
    /// ```
    pub fn not_eq(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::NotEqual, other.into())
    }

    /// Whether this is less than `other`.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("tip").lt(Expression::column("fare")).to_string(), "tip < fare");
    /// ```
    pub fn lt(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::Less, other.into())
    }

    /// Whether this is at most `other`.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("fare").lt_eq(9.5).to_string(), "fare <= 9.5");
    /// ```
    pub fn lt_eq(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::LessOrEqual, other.into())
    }

    /// Whether this is greater than `other`.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("fare").gt(20).to_string(), "fare > 20");
    /// ```
    pub fn gt(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::Greater, other.into())
    }

    /// Whether this is at least `other`.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("day").gt_eq("2024-01-03").to_string(), "day >= '2024-01-03'");
    /// ```
    pub fn gt_eq(self, other: impl Into<Self>) -> Predicate {
        self.compare(Comparison::GreaterOrEqual, other.into())
    }

    /// Whether this is among the values of a `Vec`, an Arrow array or a parameter.
    ///
    /// ```
    /// # use icesift::Expression;
    /// use std::sync::Arc;
    /// use icesift::arrow::array::{ArrayRef, Int32Array};
    ///
    /// let ids: ArrayRef = Arc::new(Int32Array::from(vec![1, 2]));
    /// assert_eq!(Expression::column("id").is_in(ids).to_string(), "id IN (1, 2)");
    /// ```
    pub fn is_in(self, values: impl Into<Self>) -> Predicate {
        Predicate::of(Node::In(self.0, vec![values.into().0]))
    }

    /// Whether this is null.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("tip").is_null().to_string(), "tip IS NULL");
    /// ```
    pub fn is_null(self) -> Predicate {
        Predicate::of(Node::IsNull(self.0))
    }

    /// Whether this is NaN. It is false for null.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("tip").is_nan().to_string(), "tip IS NAN");
    /// ```
    pub fn is_nan(self) -> Predicate {
        Predicate::of(Node::IsNan(self.0))
    }

    /// Whether this string matches a pattern, in which `%` is any text and `_` is any one character, unless `escape`
    /// comes before it.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("code").like("A_!%", Some('!')).to_string(), "code LIKE 'A_!%' ESCAPE '!'");
    /// ```
    pub fn like(self, pattern: &str, escape: Option<char>) -> Predicate {
        self.matches(pattern.into(), escape, false)
    }

    /// The same as [`like`](Self::like), but it ignores case.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("vendor").ilike("b%cab", None).to_string(), "vendor ILIKE 'b%cab'");
    /// ```
    pub fn ilike(self, pattern: &str, escape: Option<char>) -> Predicate {
        self.matches(pattern.into(), escape, true)
    }

    /// Whether this string starts with `text`, in which no character is special.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("offer").starts_with("10%").to_string(), "offer LIKE '10!%%' ESCAPE '!'");
    /// ```
    pub fn starts_with(self, text: &str) -> Predicate {
        self.matches_text("", text, "%")
    }

    /// Whether this string ends with `text`, in which no character is special.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("offer").ends_with("off").to_string(), "offer LIKE '%off'");
    /// ```
    pub fn ends_with(self, text: &str) -> Predicate {
        self.matches_text("%", text, "")
    }

    /// Whether this string contains `text`, in which no character is special.
    ///
    /// ```
    /// # use icesift::Expression;
    /// assert_eq!(Expression::column("offer").contains("free").to_string(), "offer LIKE '%free%'");
    /// ```
    pub fn contains(self, text: &str) -> Predicate {
        self.matches_text("%", text, "%")
    }

    fn compare(self, comparison: Comparison, other: Self) -> Predicate {
        Predicate::of(Node::Compare(comparison, [self.0, other.0]))
    }

    /// Looks for `text` as it stands, between the wildcards `before` and `after`.
    fn matches_text(self, before: &str, text: &str, after: &str) -> Predicate {
        let escaped = text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        self.matches(format!("{before}{escaped}{after}"), (escaped != text).then_some('!'), false)
    }

    fn matches(self, pattern: String, escape: Option<char>, ignore_case: bool) -> Predicate {
        let texts = [Some(pattern), escape.map(String::from)].into_iter().flatten();
        let args = [self.0].into_iter().chain(texts.map(Node::Text).map(Tree::built)).collect();
        Predicate::of(Node::Like { ignore_case, args })
    }
}

/// Parses a SQL `WHERE` clause. Later errors in this part of a predicate point into its text.
impl FromStr for Predicate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map(Self)
    }
}

/// SQL's `NOT`, which is unknown where the predicate is.
impl Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        Self::of(Node::Not(self.0))
    }
}

/// Keeps every row, or none.
impl From<bool> for Predicate {
    fn from(truth: bool) -> Self {
        Self::of(Node::Boolean(truth))
    }
}

/// Tests a boolean column, or any other boolean, by itself.
impl From<Expression> for Predicate {
    fn from(boolean: Expression) -> Self {
        Self(boolean.0)
    }
}

/// The predicate as a boolean value, which is null where the predicate is unknown.
impl From<Predicate> for Expression {
    fn from(predicate: Predicate) -> Self {
        Self(predicate.0)
    }
}

impl<T: Into<Param>> From<T> for Expression {
    fn from(constant: T) -> Self {
        Self(Tree::built(Node::Value(constant.into().0)))
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Predicate({self})")
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expression({self})")
    }
}

/// A scan's filter as it was given. Text is parsed only when the scan is built, since that is where errors are due.
#[derive(Clone, Debug)]
pub(crate) enum RowFilter {
    Text(String),
    Predicate(Predicate),
}

impl RowFilter {
    pub fn to_tree(&self) -> Result<Ast> {
        match self {
            Self::Text(text) => parse(text),
            Self::Predicate(predicate) => Ok(predicate.0.clone()),
        }
    }
}
