//! Tests against tables that `apache-avro` writes.

mod avro;
mod cache;
mod damage;
mod deletes;
mod files;
mod fixture;
mod manifests;
mod metadata;
mod pruning;
mod schemas;
mod soundness;

use icesift_error::{ErrorKind, Result};

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, fragments: &[&str]) {
    let Err(error) = result else { panic!("expected an error about {fragments:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(fragments.iter().all(|fragment| error.to_string().contains(fragment)), "{error}");
}
