//! From layers of options, in Iceberg's names or `object_store`'s, to one store's settings.

use std::str::FromStr;

use icesift_error::{Result, bail, error};
use object_store::ClientConfigKey;
use object_store::aws::AmazonS3ConfigKey;
use object_store::azure::AzureConfigKey;
use object_store::gcp::GoogleConfigKey;

use super::address::{Bucket, Service};
use crate::access::{Grant, Properties};

/// The one option that `object_store` has no name for.
pub(super) const MAX_RETRIES: &str = "max_retries";
/// Of Azure's managed identities and of GCS, in lower case.
const UNPREFIXED_VARIABLES: [&str; 2] = ["identity_endpoint", "service_account"];
/// Ways to get S3 credentials that `object_store` lacks.
const UNSUPPORTED: [&str; 6] = [
    "s3.signer",
    "s3.remote-signing-enabled",
    "s3.role-arn",
    "client.role-arn",
    "s3.profile-name",
    "client.profile-name",
];

/// How one service's options are named.
struct Dialect {
    /// Of its environment variables, and of its names among a catalog's properties.
    prefix: &'static str,
    /// `object_store`'s one spelling of a name that it knows.
    canonical: fn(&str) -> Option<String>,
    /// Iceberg's names and `object_store`'s. Of two for one setting, the later wins.
    iceberg: &'static [(&'static str, &'static str)],
    /// A layer that sets one of a group replaces it all: new keys must not be sent with an old session token.
    groups: &'static [&'static [&'static str]],
}

const S3: Dialect = Dialect {
    prefix: "aws_",
    canonical: canonical::<AmazonS3ConfigKey>,
    iceberg: &[
        ("client.region", "region"),
        ("client.access-key-id", "access_key_id"),
        ("client.secret-access-key", "secret_access_key"),
        ("client.session-token", "session_token"),
        ("s3.endpoint", "endpoint"),
        ("s3.region", "region"),
        ("s3.access-key-id", "access_key_id"),
        ("s3.secret-access-key", "secret_access_key"),
        ("s3.session-token", "session_token"),
        ("s3.anonymous", "skip_signature"),
        ("s3.force-virtual-addressing", "virtual_hosted_style_request"),
        ("s3.proxy-uri", "proxy_url"),
        ("s3.connect-timeout", "connect_timeout"),
        ("s3.request-timeout", "read_timeout"),
        ("s3.retry.num-retries", MAX_RETRIES),
    ],
    groups: &[&["access_key_id", "secret_access_key", "session_token"], &["endpoint", "aws_endpoint_url_s3"]],
};

const GCS: Dialect = Dialect {
    prefix: "google_",
    canonical: canonical::<GoogleConfigKey>,
    iceberg: &[
        ("gcs.service.host", "base_url"),
        ("gcs.oauth2.token", "bearer_token"),
        ("gcs.no-auth", "skip_signature"),
    ],
    groups: &[&["bearer_token", "service_account", "service_account_key"]],
};

const AZURE: Dialect = Dialect {
    prefix: "azure_",
    canonical: canonical::<AzureConfigKey>,
    iceberg: &[
        ("adls.auth.shared-key.account.name", "account_name"),
        ("adls.auth.shared-key.account.key", "account_key"),
        ("adls.account-name", "account_name"),
        ("adls.account-key", "account_key"),
        ("adls.account-host", "endpoint"),
        ("adls.sas-token", "sas_token"),
        ("adls.token", "bearer_token"),
        ("adls.tenant-id", "tenant_id"),
        ("adls.client-id", "client_id"),
        ("adls.client-secret", "client_secret"),
        ("adls.anon", "skip_signature"),
    ],
    groups: &[&["account_key", "sas_token", "bearer_token", "client_secret", "federated_token_file"]],
};

const HTTP: Dialect = Dialect { prefix: "http_", canonical: canonical::<ClientConfigKey>, iceberg: &[], groups: &[] };

/// One store's settings, by `object_store`'s names.
pub(super) struct Settings {
    dialect: &'static Dialect,
    pub values: Properties,
}

impl Settings {
    /// `grants` go from the least specific to the most.
    pub fn of(bucket: &Bucket, inherited: &Properties, grants: &[&Grant], options: &Properties) -> Result<Self> {
        let dialect = match bucket.service {
            Service::S3 => &S3,
            Service::Gcs => &GCS,
            Service::Azure => &AZURE,
            Service::Http => &HTTP,
        };
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?.to_ascii_lowercase(), value.into_string().ok()?))
        });
        let is_prefixed = |name: &str| name.starts_with(dialect.prefix);
        let mut settings = Self { dialect, values: Properties::new() };
        let is_variable = |name: &str| is_prefixed(name) || UNPREFIXED_VARIABLES.contains(&name);
        settings.add_layer(bucket, &variables.collect(), is_variable)?;
        settings.add_layer(bucket, inherited, is_prefixed)?;
        grants.iter().try_for_each(|grant| settings.add_layer(bucket, &grant.properties, |_| false))?;
        settings.add_layer(bucket, options, |_| true)?;

        let mut given = [inherited, options].into_iter().chain(grants.iter().map(|grant| &grant.properties)).flatten();
        if bucket.service == Service::S3
            && settings.get("access_key_id").is_none()
            && let Some((name, _)) =
                given.find(|(name, value)| UNSUPPORTED.contains(&name.as_str()) && *value != "false")
        {
            bail!(Unsupported, "`{name}` is not supported; give keys as `s3.access-key-id` or AWS_ACCESS_KEY_ID");
        }
        Ok(settings)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(&self.dialect.name(name)?).map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).and_then(parse_flag) == Some(true)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.values.extend(self.dialect.name(name).map(|name| (name, value.to_owned())));
    }

    pub fn set_default(&mut self, name: &str, value: &str) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    fn add_layer(&mut self, bucket: &Bucket, given: &Properties, takes_native: impl Fn(&str) -> bool) -> Result<()> {
        let mut layer = Self { dialect: self.dialect, values: Properties::new() };
        let lookup = |name| spellings(bucket, name).find_map(|name| given.get(&name).filter(|value| !value.is_empty()));
        if let Some(text) = lookup("adls.connection-string").filter(|_| bucket.service == Service::Azure) {
            connection_string(text).for_each(|(name, value)| layer.set(name, value));
        }
        for (iceberg, native) in self.dialect.iceberg {
            match lookup(iceberg) {
                Some(seconds) if native.ends_with("_timeout") => layer.set(native, &duration(iceberg, seconds)?),
                Some(value) => layer.set(native, value),
                None => {}
            }
        }
        let native = given.iter().filter(|(name, value)| takes_native(name) && !value.is_empty());
        native.for_each(|(name, value)| layer.set(name, value));

        let replaced = self.dialect.groups.iter().filter(|group| group.iter().any(|name| layer.get(name).is_some()));
        for name in replaced.copied().flatten().filter_map(|name| self.dialect.name(name)) {
            self.values.remove(&name);
        }
        self.values.extend(layer.values);
        Ok(())
    }
}

impl Dialect {
    fn name(&self, spelling: &str) -> Option<String> {
        if spelling == MAX_RETRIES { Some(spelling.into()) } else { (self.canonical)(spelling) }
    }
}

/// Iceberg has many dotted names that don't bear on reading, so only another unknown name is surely a mistake.
pub(super) fn check_names(options: &Properties) -> Result<()> {
    let is_known =
        |name: &str| name.contains('.') || [S3, GCS, AZURE].iter().any(|dialect| dialect.name(name).is_some());
    match options.keys().find(|name| !is_known(name)) {
        Some(name) => bail!(InvalidArgument, "there is no storage option `{name}`"),
        None => Ok(()),
    }
}

/// By the spellings that `object_store` takes.
pub(super) fn parse_flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" | "y" => Some(true),
        "0" | "false" | "off" | "no" | "n" => Some(false),
        _ => None,
    }
}

fn canonical<Key: FromStr + AsRef<str>>(name: &str) -> Option<String> {
    name.parse::<Key>().ok().map(|key| key.as_ref().to_owned())
}

/// A property may be for one Azure account, whose host or name it then ends in.
fn spellings(bucket: &Bucket, name: &str) -> impl Iterator<Item = String> {
    let host = bucket.name.split_once('@').map(|(_, host)| host);
    let accounts = host.into_iter().chain(host.and_then(|host| host.split('.').next()));
    accounts.map(move |account| format!("{name}.{account}")).chain([name.to_owned()])
}

/// PyIceberg puts Azure's `Name=value;` pairs there, and Java an endpoint.
fn connection_string(text: &str) -> impl Iterator<Item = (&'static str, &str)> {
    text.split(';').filter_map(|pair| match pair.split_once('=') {
        Some(("AccountName", name)) => Some(("account_name", name)),
        Some(("AccountKey", key)) => Some(("account_key", key)),
        Some(("SharedAccessSignature", token)) => Some(("sas_token", token)),
        Some(("BlobEndpoint", endpoint)) => Some(("endpoint", endpoint)),
        Some(_) => None,
        None => pair.contains("://").then_some(("endpoint", pair)),
    })
}

fn duration(name: &str, seconds: &str) -> Result<String> {
    let seconds = seconds.parse::<f64>().ok().filter(|seconds| (0.001..1e9).contains(seconds));
    let seconds = seconds.ok_or_else(|| error!(InvalidArgument, "`{name}` must be a positive number of seconds"))?;
    Ok(format!("{:.0}ms", seconds * 1000.0))
}
