//! Builds the client for one bucket.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use icesift_error::{Error, Result, ensure, error};
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::{BackoffConfig, ObjectStore, RetryConfig};
use url::Url;

use super::address::{Bucket, Service, is_plain_name};
use super::aws::has_credentials;
use super::http::{SharedClients, root_cause};
use super::settings::{MAX_RETRIES, Settings};

pub(super) const NO_CREDENTIALS: &str = "no credentials were found; give keys, or `s3.anonymous` for a public bucket";
const DEFAULT_RETRIES: usize = 8;
const MAX_BACKOFF: Duration = Duration::from_secs(5);
/// No retry starts after this.
const RETRY_TIME: Duration = Duration::from_secs(90);
const ENDPOINT_NAMES: [&str; 3] = ["aws_endpoint_url_s3", "endpoint", "base_url"];

/// The builders have the same methods, but no trait for them.
macro_rules! build {
    ($builder:expr, $settings:expr, $retry:expr) => {{
        let builder = $builder.with_retry($retry).with_http_connector(SharedClients);
        let builder = parsed($settings).fold(builder, |builder, (key, value)| builder.with_config(key, value));
        builder.build().map(|store| Arc::new(store) as Arc<dyn ObjectStore>)
    }};
}

pub(super) fn connect(bucket: &Bucket, mut settings: Settings) -> Result<Arc<dyn ObjectStore>> {
    let retries = settings.get(MAX_RETRIES).map_or(Ok(DEFAULT_RETRIES), str::parse);
    let retry = RetryConfig {
        max_retries: retries.map_err(|_| error!(InvalidArgument, "the number of retries must be a whole number"))?,
        backoff: BackoffConfig { max_backoff: MAX_BACKOFF, ..BackoffConfig::default() },
        retry_timeout: RETRY_TIME,
    };
    // A slow link is fine, and a silent one is not.
    settings.set_default("read_timeout", "30s");
    settings.set_default("timeout", "10m");
    complete_endpoint(bucket, &mut settings)?;
    check_sendable(&settings)?;

    let needs_aws_keys = bucket.service == Service::S3 && !settings.is_on("skip_signature");
    ensure!(!needs_aws_keys || has_credentials(&settings), PermissionDenied, "{NO_CREDENTIALS}");

    let name = &bucket.name;
    settings.set("bucket", name);
    let store = match bucket.service {
        Service::S3 => build!(AmazonS3Builder::new(), &settings, retry),
        Service::Gcs => build!(GoogleCloudStorageBuilder::new(), &settings, retry),
        Service::Azure => build!(MicrosoftAzureBuilder::new().with_url(format!("abfss://{name}")), &settings, retry),
        Service::Http => build!(HttpBuilder::new().with_url(name), &settings, retry),
    };
    store.map_err(unbuildable)
}

pub(super) fn unbuildable(cause: object_store::Error) -> Error {
    error!(InvalidArgument, "the storage options don't make a client: {}", root_cause(&cause))
}

pub(super) fn parsed<Key: FromStr>(settings: &Settings) -> impl Iterator<Item = (Key, &String)> {
    settings.values.iter().filter_map(|(name, value)| Some((name.parse().ok()?, value)))
}

/// Iceberg's endpoints may lack a scheme, and never have the bucket in their host. Naming plain HTTP allows it.
fn complete_endpoint(bucket: &Bucket, settings: &mut Settings) -> Result<()> {
    let mut is_plain_http = bucket.name.starts_with("http://");
    if let Some((name, given)) = ENDPOINT_NAMES.iter().find_map(|name| Some((name, settings.get(name)?))) {
        let (scheme, rest) = given.split_once("://").unwrap_or(("https", given));
        let is_virtual = settings.is_on("virtual_hosted_style_request");
        let subdomain = Some(format!("{}.", bucket.name)).filter(|start| is_virtual && !rest.starts_with(start));
        let url = Url::parse(&format!("{scheme}://{}{rest}", subdomain.unwrap_or_default()));
        let url = url.map_err(|cause| error!(InvalidArgument, "the endpoint is not a URL: {cause}"))?;
        is_plain_http = url.scheme() == "http";
        settings.set(name, url.as_str().trim_end_matches('/'));
    }
    if is_plain_http {
        settings.set_default("allow_http", "true");
    }
    Ok(())
}

/// `object_store` panics on what can't go into a header or a host name, such as a key read with its newline.
pub(super) fn check_sendable(settings: &Settings) -> Result<()> {
    for name in ["access_key_id", "session_token", "bearer_token"] {
        let is_sendable = settings.get(name).is_none_or(fits_header);
        ensure!(is_sendable, InvalidArgument, "the {} has a space or a special character", name.replace('_', " "));
    }
    for name in ["region", "default_region", "account_name"] {
        let is_sendable = settings.get(name).is_none_or(is_plain_name);
        ensure!(is_sendable, InvalidArgument, "the {} has a space or a special character", name.replace('_', " "));
    }
    Ok(())
}

/// Whether `object_store` can put this in a header.
pub fn fits_header(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}
