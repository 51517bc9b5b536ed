//! Google Cloud Storage, and the ways to log in to Google.

mod credentials;
mod external;
mod login;
mod names;
mod service_account;

use std::sync::Arc;

use async_trait::async_trait;
use icesift_error::{Context, Result, bail};
use object_store::CredentialProvider;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};

pub use self::login::GoogleLogin;
use self::login::check_path;
pub(super) use self::login::file_of_gcloud;
pub(super) use self::names::DIALECT;
use self::names::{LOGINS, UNSUPPORTED, names_a_file};
use super::address::Bucket;
use super::settings::{Origin, Settings, variable};
use super::store::{Store, Transport, build};
use super::tokens::{Client, Tokens};
use super::trust::check_destination;

pub(super) async fn connect(bucket: &Bucket, mut settings: Settings, transport: &Transport) -> Result<Store> {
    // A server's settings for other libraries are not meant for us.
    if let Some(setting) = settings.users_own(UNSUPPORTED) {
        bail!(Unsupported, "{setting} is not supported: give a token, `gcs.no-auth` or GOOGLE_APPLICATION_CREDENTIALS");
    }
    let builder = GoogleCloudStorageBuilder::new().with_bucket_name(&bucket.name);
    if let Some(identity) = settings.anonymity(LOGINS)? {
        // Without a token, the builder would read the files of credentials all the same.
        settings.set("skip_signature", "true");
        LOGINS.iter().for_each(|name| settings.remove(name));
        return Ok(Store {
            objects: build!(builder.with_bearer_token(""), settings, transport)?,
            identity: Some(identity),
        });
    }
    settings.remove("skip_signature");
    let given = LOGINS.iter().find_map(|name| Some((*name, settings.origin(name)?)));
    if given.is_none_or(|(_, origin)| !origin.is_server()) {
        check_destination(&settings, "gcs.service.host", is_googles)?;
    }
    let (builder, identity) = match (given, key_file(&settings, given)) {
        (_, Some((path, origin))) => {
            check_path(path.as_ref(), &origin)?;
            (builder.with_service_account_path(&path), format!("the service account in {path}, named by {origin}"))
        }
        (Some(("bearer_token", origin)), _) => (builder, format!("the token from {origin}")),
        (Some(("service_account_key", origin)), _) => (builder, format!("the service account from {origin}")),
        _ => with_default_credentials(builder, &settings, transport)?,
    };
    let objects = build!(builder, settings, transport).context(|| format!("connecting with {identity}"))?;
    Ok(Store { objects, identity: Some(identity) })
}

/// The file of a service account for `object_store` to read, and who named it. `given` is the login that counts.
fn key_file(settings: &Settings, given: Option<(&str, Origin)>) -> Option<(String, String)> {
    match given {
        Some((name @ "service_account", origin)) => Some((settings.get(name)?.to_owned(), origin.to_string())),
        Some(_) => None,
        // Google's own libraries don't read this variable, so many a script uses it for something else.
        None => Some((variable("SERVICE_ACCOUNT").filter(|text| names_a_file(text))?, "SERVICE_ACCOUNT".to_owned())),
    }
}

/// Also gives the identity.
fn with_default_credentials(
    builder: GoogleCloudStorageBuilder,
    settings: &Settings,
    transport: &Transport,
) -> Result<(GoogleCloudStorageBuilder, String)> {
    let origin = settings.origin("application_credentials").filter(|origin| *origin > Origin::Environment);
    let named = settings.get("application_credentials").zip(origin.map(|origin| origin.to_string()));
    let login = GoogleLogin::find(named, None)?;
    let key_file = login.service_account_file().map(|file| file.to_string_lossy().into_owned());
    let tokens = login.tokens_through(Client::of_store(settings, &transport.clients));
    let identity = tokens.identity();
    Ok(match key_file {
        // Storage takes a token that the account signs itself, which `object_store` makes without a request.
        Some(file) => (builder.with_service_account_path(file), identity),
        None => (builder.with_credentials(Arc::new(Bearer(tokens))), identity),
    })
}

fn is_googles(host: &str) -> bool {
    host.starts_with("storage.") && host.ends_with(".googleapis.com")
}

#[derive(Debug)]
struct Bearer(Tokens);

#[async_trait]
impl CredentialProvider for Bearer {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        Ok(Arc::new(GcpCredential { bearer: self.0.for_store().await? }))
    }
}
