//! AWS signatures, which Glue, S3 Tables and API Gateway ask for.

use std::env;

use http::header::AUTHORIZATION;
use icesift_error::{Result, bail, ensure, error};
use icesift_storage::{PerProcess, Properties, aws_credentials, block_on, fits_header};
use object_store::aws::{AwsAuthorizer, AwsCredentialProvider};
use object_store::client::{HttpRequest, HttpRequestBody};
use reqwest::Request;

use crate::settings::Settings;

pub struct Signer {
    /// The provider holds a lock while it asks for a role's keys.
    credentials: PerProcess<Result<AwsCredentialProvider>>,
    properties: Properties,
    service: String,
    region: String,
}

impl Signer {
    pub fn new(properties: &Properties) -> Result<Option<Self>> {
        if !properties.flag("rest.sigv4-enabled")? {
            return Ok(None);
        }
        let region = properties.text("rest.signing-region").or(properties.text("client.region")).map(str::to_owned);
        let Some(region) = region.or_else(|| variable("AWS_REGION")).or_else(|| variable("AWS_DEFAULT_REGION")) else {
            bail!(InvalidArgument, "signing needs a region: set rest.signing-region");
        };
        let service = properties.text("rest.signing-name").unwrap_or("execute-api").to_owned();
        ensure!(
            fits_header(&region) && fits_header(&service),
            InvalidArgument,
            "the signing region or name is invalid"
        );
        let signer = Self { credentials: PerProcess::new(), properties: properties.clone(), service, region };
        signer.credentials()?;
        Ok(Some(signer))
    }

    fn credentials(&self) -> Result<AwsCredentialProvider> {
        self.credentials.get(|| credentials(&self.properties, &self.region)).clone()
    }

    /// For a request without a body.
    pub fn sign(&self, request: &mut Request) -> Result<()> {
        let credentials = self.credentials()?;
        let credential = block_on(async move {
            // The cause may quote a request that holds an identity token.
            let found = credentials.get_credential().await;
            found.map_err(|_| error!(PermissionDenied, "no AWS credentials could be had from the environment's role"))
        })?;
        ensure!(
            fits_header(&credential.key_id) && credential.token.as_deref().is_none_or(fits_header),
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

fn credentials(properties: &Properties, region: &str) -> Result<AwsCredentialProvider> {
    let remedy = "set client.access-key-id and client.secret-access-key, or the AWS_ variables";
    let key = properties.text("client.access-key-id");
    let has_key = key.is_some() || variable("AWS_ACCESS_KEY_ID").is_some();
    let wants_profile = properties.text("client.profile-name").is_some() || variable("AWS_PROFILE").is_some();
    ensure!(has_key || !wants_profile, Unsupported, "AWS profiles are not read: {remedy}");

    // The `s3.` keys are for the data alone.
    let mut given = vec![("client.region", region)];
    if let Some(key) = key {
        given.push(("client.access-key-id", key));
        given.push(("client.secret-access-key", properties.required("client.secret-access-key")?));
        given.extend(properties.text("client.session-token").map(|token| ("client.session-token", token)));
    }
    let given = given.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    aws_credentials(&given)?.ok_or_else(|| error!(InvalidArgument, "signing needs keys: {remedy}"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
