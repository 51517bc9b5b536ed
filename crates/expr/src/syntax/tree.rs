//! A filter whose names and types are not yet known.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use arrow::datatypes::DataType;
use icesift_error::{Result, ensure};

use crate::Param;
use crate::expr::{Arithmetic, Comparison};

/// The most levels that a filter may nest. A chain of `AND`s, or of `OR`s, is one level.
pub(crate) const MAX_NESTING: usize = 256;
/// The most terms and `IN` values that a filter may have.
pub(crate) const MAX_TERMS: usize = 2_000_000;

/// Text that is parsed.
pub(super) struct Source {
    pub text: String,
    /// What errors call it.
    pub noun: &'static str,
}

/// Byte offsets into a filter's text.
pub(super) type Span = Range<usize>;

/// One pointer, which keeps the frames of the recursive descent small. Clones share the tree.
pub type Ast = Arc<Tree>;

/// A caller can build one of any size, so code that recurses into a tree must [check its limits](Self::check_limits).
pub struct Tree {
    pub(crate) node: Node,
    /// The whole text that this was parsed from. It is `None` if a caller built the node, and the span is then empty.
    pub(super) source: Option<Arc<Source>>,
    pub(super) span: Span,
    height: u32,
    /// The tests that the tree holds, counting a shared one each time.
    term_count: u32,
}

pub enum Node {
    Null,
    Boolean(bool),
    /// Its digits, point and exponent as written, after any sign.
    Number(String),
    Text(String),
    Bytes(Vec<u8>),
    /// A constant, or a list of them, that a caller gave.
    Value(Param),
    Param(String),
    Path(Vec<String>),
    /// `x.name`, where `x` is more than a path.
    Member(Ast, String),
    /// `x[index]`
    Subscript([Ast; 2]),
    /// `(a, b)`
    Tuple(Vec<Ast>),
    /// See [`Op::Undecided`](crate::Op::Undecided). No text parses to it.
    Undecided,
    /// It has at least two arguments, which may be `AND`s too: see [`Tree::terms`].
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
    /// The text of an `INTERVAL`.
    Interval(String),
    Cast(Ast, DataType),
    TryCast(Ast, DataType),
    /// A function by its name in lower case, or `||`.
    Call(String, Vec<Ast>),
    /// The subject if there is one, what follows each `WHEN` and `THEN`, and what follows `ELSE`.
    Case {
        has_subject: bool,
        args: Vec<Ast>,
    },
}

impl Node {
    pub(crate) fn children(&self) -> impl Iterator<Item = &Ast> {
        let (first, rest): (_, &[Ast]) = match self {
            Self::Null | Self::Boolean(_) | Self::Number(_) | Self::Text(_) | Self::Bytes(_) => (None, &[]),
            Self::Value(_) | Self::Param(_) | Self::Path(_) | Self::Undecided | Self::Typed(..) => (None, &[]),
            Self::And(args) | Self::Or(args) | Self::Arithmetic(_, args) | Self::Call(_, args) => (None, args),
            Self::Interval(_) => (None, &[]),
            Self::Like { args, .. } | Self::Case { args, .. } | Self::Tuple(args) => (None, args),
            Self::Member(base, _) | Self::TryCast(base, _) => (Some(base), &[]),
            Self::Not(arg) | Self::IsNull(arg) | Self::IsNan(arg) | Self::Cast(arg, _) => (None, slice::from_ref(arg)),
            Self::Compare(_, args) | Self::NotDistinct(args) | Self::Subscript(args) => (None, args),
            Self::Between(args) => (None, args),
            Self::In(input, list) => (Some(input), list),
        };
        first.into_iter().chain(rest)
    }

    /// The arguments of `child`, if it only continues this node's chain of `AND`s or `OR`s.
    fn continued_by<'a>(&self, child: &'a Tree) -> Option<&'a [Ast]> {
        match (self, &child.node) {
            (Self::And(_), Self::And(args)) | (Self::Or(_), Self::Or(args)) => Some(args),
            _ => None,
        }
    }
}

impl Tree {
    /// A node that a caller builds. The work does not depend on what lies below its children.
    pub fn built(node: Node) -> Ast {
        Arc::new(Self::new(node, None, 0..0))
    }

    pub(super) fn new(node: Node, source: Option<Arc<Source>>, span: Span) -> Self {
        // A bare column or constant is a term only where it stands in a chain.
        let least_terms = u32::from(matches!(node, Node::And(_) | Node::Or(_)));
        let (mut height, mut term_count) = (0, 0_u32);
        for child in node.children() {
            height = child.height.saturating_add(node.continued_by(child).is_none().into()).max(height);
            term_count = term_count.saturating_add(child.term_count.max(least_terms)).max(1);
        }
        Self { node, source, span, height, term_count }
    }

    /// The terms of an `AND` or an `OR`, in order, however its chain was put together.
    pub(crate) fn terms(&self) -> Vec<&Ast> {
        let mut pending: Vec<_> = self.node.children().collect();
        let mut terms = Vec::with_capacity(pending.len());
        while let Some(last) = pending.pop() {
            match self.node.continued_by(last) {
                Some(args) => pending.extend(args),
                None => terms.push(last),
            }
        }
        terms.reverse();
        terms
    }

    /// The names, if it is only a name or names with dots between them.
    pub fn as_path(&self) -> Option<&[String]> {
        if let Node::Path(names) = &self.node { Some(names) } else { None }
    }

    pub(crate) fn is_parsed(&self) -> bool {
        self.source.is_some()
    }

    /// The name, if it is only one.
    pub fn as_name(&self) -> Option<&str> {
        if let Node::Path(path) = &self.node
            && let [name] = &path[..]
        {
            Some(name)
        } else {
            None
        }
    }

    pub(super) fn is_too_deep(&self) -> bool {
        // The comparison at the bottom is not a level of nesting.
        self.height as usize > MAX_NESTING + 1
    }

    /// Holds a built tree to the limits that the parser has already enforced on a parsed one.
    pub(crate) fn check_limits(&self) -> Result<()> {
        ensure!(!self.is_too_deep(), LimitExceeded, "the filter nests more than {MAX_NESTING} levels deep");
        ensure!(
            self.is_parsed() || self.term_count as usize <= MAX_TERMS,
            LimitExceeded,
            "the filter has more than {MAX_TERMS} terms and values"
        );
        Ok(())
    }
}

/// Takes the tree apart in a loop, since a long chain or a tree past the limits would overflow the stack.
impl Drop for Tree {
    fn drop(&mut self) {
        fn detach_children(tree: &mut Tree, pending: &mut Vec<Ast>) {
            pending.extend(tree.node.children().cloned());
            tree.node = Node::Null;
        }
        let mut pending = Vec::new();
        detach_children(self, &mut pending);
        while let Some(child) = pending.pop() {
            if let Some(mut unshared) = Arc::into_inner(child) {
                detach_children(&mut unshared, &mut pending);
            }
        }
    }
}
