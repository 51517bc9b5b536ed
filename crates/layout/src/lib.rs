//! A file's physical layout as a tree of plan nodes, the rules that push expressions down it, and its execution.
//!
//! A format describes a file with [`LayoutPlan`]'s constructors and its own [`Leaf`]s. A filter or a projection goes
//! on top, [`optimize`] moves it towards the leaves, and the result is what runs, a window of rows at a time.
//! Each node shares a file with the rule for an expression above it.
//!
//! Leaves keep their place in the file as they are read, so a plan belongs to one thread.

mod chunked;
mod contains;
mod dict;
mod element;
mod encoded;
mod expression;
mod extract;
mod gather;
mod leaf;
mod list;
mod optimizer;
mod plan;
mod print;
mod row_idx;
mod slots;
mod split;
mod structs;
mod variant;

pub use chunked::Chunk;
pub use gather::{StringGather, gather};
pub use leaf::Leaf;
pub use optimizer::optimize;
pub use plan::{LayoutPlan, LazyPlan};
pub use slots::{ListShape, Slots};
pub use structs::Validity;
pub use variant::ShreddedVariant;

#[cfg(test)]
mod tests;
