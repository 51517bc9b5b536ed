//! icesift's calls block and have their own errors, whereas DataFusion's are asynchronous.

use datafusion::common::{DataFusionError, Result};

/// Runs work on a thread that may block.
pub(crate) async fn unblocked<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| DataFusionError::ExecutionJoin(error.into()))
}

/// A caller can downcast it to learn its kind.
pub(crate) fn external(error: icesift::Error) -> DataFusionError {
    DataFusionError::External(error.into())
}
