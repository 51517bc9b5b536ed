//! Reading a manifest inside a job.

use icesift_error::Result;
use icesift_table::{Manifest, ManifestFile, Planner};
use tracing::debug_span;

use crate::run::Run;
use crate::scheduler::Resources;

/// A core is taken only once the manifest has arrived.
pub(super) fn fetch_and<Decoded>(
    decode: impl FnOnce(&ManifestFile) -> Result<Decoded>,
    run: &Run,
    planner: &Planner,
    manifest: &Manifest,
    resources: &dyn Resources,
) -> Result<Decoded> {
    let _span = debug_span!(parent: &run.span, "manifest", path = run.storage.describe(&manifest.path)).entered();
    resources.reserve(manifest.size as usize)?;
    decode(&planner.fetch(manifest, || resources.take_core())?)
}
