//! A Vortex file as a layout plan, the leaves that decode it, and the facts that its zone maps give.
//!
//! The file's tree of layouts is read here and becomes plan nodes. Vortex's own crates see one flat array at a time.

#![cfg(feature = "enabled")]

mod compare;
mod file;
mod flatbuffer;
mod footer;
mod layout;
mod leaves;
mod part;
mod plan;
mod segments;
mod session;
mod to_arrow;
mod types;
mod weight;
mod zones;

pub use footer::Footer;

fn corrupt(error: vortex_error::VortexError) -> icesift_error::Error {
    // A backtrace may follow the first line.
    icesift_error::error!(Corrupt, "{}", error.to_string().lines().next().unwrap_or_default())
}
