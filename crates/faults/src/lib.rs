//! All that icesift knows of the ways in which writers get statistics wrong.
//!
//! Each function is one rule. Its comment names the writer and the fault, and its test shows an example. A rule
//! takes what was recorded, and says how much of it can be believed. It widens no more than the fault requires, since
//! whatever it leaves open has to be read.
//!
//! To allow for another fault, add a rule here, call it where the statistic is decoded, and list it in
//! `docs/iceberg.md`.

pub mod bounds;
pub mod counts;
pub mod deletes;
pub mod footers;
pub mod partitions;
