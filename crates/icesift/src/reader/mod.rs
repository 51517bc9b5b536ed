//! Turns tasks into a sink's batches: a job for each file, which leaves one for each of its parts, such as a row group.

mod backlog;
mod context;
mod data_file;
mod deletes;
mod fetcher;
mod inherited;
mod jobs;
mod neighbours;
mod part;
mod plans;
mod positions;
mod rounds;
mod runs;
mod stages;
mod survivors;

pub(crate) use self::context::Reader;
pub(crate) use self::data_file::DataFile;
pub(crate) use self::inherited::with_inherited;
pub(crate) use self::rounds::{Round, Rounds};
