//! AWS signatures, which Glue, S3 Tables and API Gateway ask for.

use std::env;

use http::header::AUTHORIZATION;
use icesift_error::{Result, bail, ensure, error};
use icesift_storage::{Properties, block_on, http_client};
use object_store::ClientOptions;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsAuthorizer, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpConnector, HttpRequest, HttpRequestBody};
use reqwest::Request;

use crate::settings::Settings;

/// Without one of these, `object_store` asks the EC2 instance's metadata service.
const OTHER_SOURCES: [&[Key]; 4] = [
    &[Key::AccessKeyId],
    &[Key::WebIdentityTokenFile, Key::RoleArn],
    &[Key::ContainerCredentialsRelativeUri],
    &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
];

pub struct Signer {
    credentials: AwsCredentialProvider,
    service: String,
    region: String,
}

impl Signer {
    pub fn new(properties: &Properties) -> Result<Option<Self>> {
        if !properties.flag("rest.sigv4-enabled")? {
            return Ok(None);
        }
        // The chain of credentials is only to be had from a store.
        let chain = chain(properties)?;
        let region = properties.text("rest.signing-region").or(properties.text("client.region")).map(str::to_owned);
        let Some(region) = region.or_else(|| chain.get_config_value(&Key::Region)) else {
            bail!(InvalidArgument, "signing needs a region: set rest.signing-region");
        };
        let service = properties.text("rest.signing-name").unwrap_or("execute-api").to_owned();
        ensure!(
            is_sendable(&region) && is_sendable(&service),
            InvalidArgument,
            "the signing region or name is invalid"
        );
        let store = chain.with_region(&region).with_bucket_name("unused").with_http_connector(ForkSafe).build();
        let store = store.map_err(|cause| error!(InvalidArgument, "AWS credentials: {cause}"))?;
        Ok(Some(Self { credentials: store.credentials().clone(), service, region }))
    }

    /// For a request without a body.
    pub fn sign(&self, request: &mut Request) -> Result<()> {
        let credentials = self.credentials.clone();
        let credential = block_on(async move {
            // The cause may quote a request that holds an identity token.
            let found = credentials.get_credential().await;
            found.map_err(|_| error!(PermissionDenied, "no AWS credentials could be had from the environment's role"))
        })?;
        ensure!(
            is_sendable(&credential.key_id) && credential.token.as_deref().is_none_or(is_sendable),
            InvalidArgument,
            "the AWS key id or session token has a space or a special character"
        );

        let mut signed = HttpRequest::new(HttpRequestBody::empty());
        *signed.method_mut() = request.method().clone();
        *signed.uri_mut() = request.url().as_str().parse().map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        *signed.headers_mut() = request.headers().clone();
        // A gateway that checks the signature passes this on to the catalog behind it.
        if let Some(login) = signed.headers_mut().remove(AUTHORIZATION) {
            signed.headers_mut().insert("original-authorization", login);
        }
        let authorizer = AwsAuthorizer::new(&credential, &self.service, &self.region);
        authorizer.try_authorize(&mut signed, None).map_err(|cause| error!(Internal, "{cause}"))?;
        *request.headers_mut() = signed.into_parts().0.headers;
        for name in ["authorization", "x-amz-security-token"] {
            request.headers_mut().get_mut(name).into_iter().for_each(|value| value.set_sensitive(true));
        }
        Ok(())
    }
}

/// `object_store` panics on what can't go into a header.
fn is_sendable(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

fn chain(properties: &Properties) -> Result<AmazonS3Builder> {
    let from_variables = AmazonS3Builder::from_env();
    if let Some(key) = properties.text("client.access-key-id") {
        // From scratch, so that these keys are not sent with the environment's session token.
        let others = [
            (Key::Token, properties.text("client.session-token").map(str::to_owned)),
            (Key::Region, from_variables.get_config_value(&Key::Region)),
        ];
        let keys = AmazonS3Builder::new()
            .with_access_key_id(key)
            .with_secret_access_key(properties.required("client.secret-access-key")?);
        let others = others.into_iter().filter_map(|(key, value)| Some((key, value?)));
        return Ok(others.fold(keys, |builder, (key, value)| builder.with_config(key, value)));
    }
    let remedy = "set client.access-key-id and client.secret-access-key, or the AWS_ variables";
    let is_set = |key: &Key| from_variables.get_config_value(key).is_some();
    let wants_profile = properties.text("client.profile-name").is_some() || env::var_os("AWS_PROFILE").is_some();
    ensure!(!wants_profile || is_set(&Key::AccessKeyId), Unsupported, "AWS profiles are not read: {remedy}");
    let may_ask_instance = !env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|it| it.eq_ignore_ascii_case("true"));
    let has_source = OTHER_SOURCES.iter().any(|keys| keys.iter().all(is_set));
    ensure!(has_source || may_ask_instance, InvalidArgument, "signing needs keys: {remedy}");
    Ok(from_variables)
}

#[derive(Debug)]
struct ForkSafe;

impl HttpConnector for ForkSafe {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        http_client(options).map_err(|error| object_store::Error::Generic { store: "HTTP", source: error.into() })
    }
}
