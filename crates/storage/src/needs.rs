//! Which of a catalog's properties it takes to read a table's files.

use crate::access::{Grant, Properties};
use crate::secrets::names_a_secret;

/// How the names that any store reads begin: Iceberg's, and then `object_store`'s.
const STORE_PREFIXES: [&str; 9] = ["s3.", "client.", "signer.", "adls.", "gcs.", "aws_", "azure_", "google_", "http_"];

/// Those that a store may read. It reads no `client.` name that also has an `s3.` name.
pub fn for_stores(properties: &Properties) -> Properties {
    let is_set = |name: String| properties.get(&name).is_some_and(|value| !value.is_empty());
    let is_read = |name: &str| {
        STORE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !name.strip_prefix("client.").is_some_and(|rest| is_set(format!("s3.{rest}")))
    };
    properties.clone().into_iter().filter(|(name, _)| is_read(name)).collect()
}

/// Whether reading takes the catalog's own login, because the catalog hands out keys or signs requests.
pub fn logs_in_to_catalog(properties: &Properties, grants: &[Grant], options: &Properties) -> bool {
    let served = || grants.iter().map(|grant| &grant.properties);
    served().any(has_keys) || served().chain([properties, options]).any(asks_for_signer)
}

/// Those that say how to log in, to the catalog if that is needed and otherwise only to the stores.
pub fn for_reading(properties: &Properties, grants: &[Grant], options: &Properties) -> Properties {
    if !logs_in_to_catalog(properties, grants, options) {
        return for_stores(properties);
    }
    // Only a REST catalog does either.
    properties.clone().into_iter().filter(|(name, _)| !name.starts_with("glue.")).collect()
}

/// Whether they hold credentials for a store.
fn has_keys(properties: &Properties) -> bool {
    for_stores(properties).keys().any(|name| names_a_secret(name))
}

/// Whether they may have a catalog sign the requests to S3.
fn asks_for_signer(properties: &Properties) -> bool {
    let is_set = |name| properties.get(name).is_some_and(|it| !it.is_empty() && !it.eq_ignore_ascii_case("false"));
    is_set("s3.signer") || is_set("s3.remote-signing-enabled")
}
