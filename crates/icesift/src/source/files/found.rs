//! What a file, a glob or a folder turned out to mean.

/// A path, with its size if a store's listing gave that.
pub(crate) type Listed = (String, Option<u64>);

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<Listed>,
    /// The files in a folder that are neither data nor hidden.
    pub skipped: Vec<String>,
}

impl Found {
    pub fn one_file(path: &str) -> Self {
        Self { files: vec![(path.into(), None)], skipped: Vec::new() }
    }
}
