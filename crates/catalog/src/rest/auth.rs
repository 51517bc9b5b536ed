//! Who the caller is to a REST catalog: a password, a token, or OAuth2 client credentials that buy tokens.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use icesift_error::{Context, ErrorKind, Result, bail, error};
use icesift_storage::{PerProcess, Properties};
use reqwest::{Request, RequestBuilder};
use url::Url;

use super::messages::{self, TokenReply};
use super::routes::{encode_pairs, parse_url, shown, unprefixed};
use super::transport::Transport;
use crate::settings::Settings;

const SECONDS_OF_MARGIN: u32 = 60;

/// What goes into an `Authorization` header.
#[derive(Clone)]
pub enum Login {
    None,
    Basic { user: String, password: String },
    Bearer(String),
}

impl Login {
    /// The login takes the place of any that is among `headers`.
    pub fn build(&self, request: RequestBuilder, headers: &HeaderMap) -> Result<Request> {
        let mut headers = headers.clone();
        if !matches!(self, Self::None) {
            headers.remove(AUTHORIZATION);
        }
        let request = request.headers(headers);
        let request = match self {
            Self::None => request,
            Self::Basic { user, password } => request.basic_auth(user, Some(password)),
            Self::Bearer(token) if token.is_ascii() => request.bearer_auth(token.trim()),
            Self::Bearer(_) => bail!(InvalidArgument, "the token is not ASCII"),
        };
        request.build().map_err(|_| error!(InvalidArgument, "the token can't be put in an HTTP header"))
    }
}

pub enum Auth {
    Fixed(Login),
    OAuth2(Box<OAuth2>),
}

impl Auth {
    pub fn new(uri: &Url, properties: &Properties, headers: &HeaderMap) -> Result<Self> {
        let mut oauth2 = match (properties.text("auth.type"), properties.text("credential")) {
            (None, Some(credential)) => OAuth2::from_credential(uri, credential, properties)?,
            (Some("oauth2"), _) => OAuth2::from_section(properties)?,
            (None, None) => {
                if properties.keys().any(|key| key.starts_with("auth.")) {
                    bail!(InvalidArgument, "auth.type is not set");
                }
                return Ok(Self::Fixed(properties.text("token").map_or(Login::None, |it| Login::Bearer(it.into()))));
            }
            (Some("noop"), _) => return Ok(Self::Fixed(Login::None)),
            (Some("basic"), _) => {
                let user = properties.required("auth.basic.username")?.to_owned();
                let password = properties.required("auth.basic.password")?.to_owned();
                return Ok(Self::Fixed(Login::Basic { user, password }));
            }
            (Some(other), _) => {
                bail!(Unsupported, "auth.type {other} is not supported: use oauth2, basic or noop, or set a token")
            }
        };
        // The headers are the catalog's, and may hold its keys.
        if oauth2.url.origin() == uri.origin() {
            oauth2.headers = headers.clone();
            oauth2.headers.remove(CONTENT_TYPE);
        }
        Ok(Self::OAuth2(Box::new(oauth2)))
    }

    pub fn login(&self, transport: &Transport) -> Result<Login> {
        match self {
            Self::Fixed(login) => Ok(login.clone()),
            Self::OAuth2(oauth2) => oauth2.token(transport).map(Login::Bearer),
        }
    }

    /// Says whether the next login will be another.
    pub fn forget_token(&self) -> bool {
        let Self::OAuth2(oauth2) = self else { return false };
        *oauth2.held() = None;
        true
    }
}

pub struct OAuth2 {
    url: Url,
    headers: HeaderMap,
    client: Login,
    form: String,
    /// For a server that does not say how long its tokens last.
    lifetime: Option<u32>,
    margin: u32,
    held: PerProcess<Mutex<Option<Token>>>,
}

#[derive(Clone)]
struct Token {
    text: String,
    /// By the wall clock, which runs on while a laptop sleeps.
    renew_at: Option<SystemTime>,
}

impl OAuth2 {
    fn new(url: Url, client: Login, fields: &[(&str, Option<&str>)]) -> Self {
        let fields = fields.iter().filter_map(|&(key, value)| Some((key, value?)));
        let form = encode_pairs([("grant_type", "client_credentials")].into_iter().chain(fields));
        let headers = HeaderMap::new();
        Self { url, headers, client, form, lifetime: None, margin: SECONDS_OF_MARGIN, held: PerProcess::new() }
    }

    /// `credential` is `id:secret`, or a secret alone.
    fn from_credential(uri: &Url, credential: &str, properties: &Properties) -> Result<Self> {
        let url = match properties.text("oauth2-server-uri") {
            Some(url) => parse_url("oauth2-server-uri", url)?,
            None => unprefixed(uri, "oauth/tokens"),
        };
        let (id, secret) = credential.split_once(':').map_or((None, credential), |(id, secret)| (Some(id), secret));
        let fields = [
            ("client_id", id),
            ("client_secret", Some(secret)),
            ("scope", properties.text("scope").or(Some("catalog"))),
            ("audience", properties.text("audience")),
            ("resource", properties.text("resource")),
        ];
        Ok(Self::new(url, Login::None, &fields))
    }

    fn from_section(properties: &Properties) -> Result<Self> {
        // A key that comes from a variable has hyphens, and takes the place of the file's.
        let key = |name: &str| {
            let written = format!("auth.oauth2.{name}");
            let from_variable = written.replace('_', "-");
            if properties.contains_key(&from_variable) { from_variable } else { written }
        };
        let required = |name| properties.required(&key(name));
        let url = parse_url(&key("token_url"), required("token_url")?)?;
        let client = Login::Basic { user: required("client_id")?.into(), password: required("client_secret")?.into() };
        Ok(Self {
            lifetime: properties.number(&key("expires_in"))?,
            margin: properties.number(&key("refresh_margin"))?.unwrap_or(SECONDS_OF_MARGIN),
            ..Self::new(url, client, &[("scope", properties.text(&key("scope")))])
        })
    }

    /// Never held during a request, which may be slow. Threads that race just get a token each.
    fn held(&self) -> MutexGuard<'_, Option<Token>> {
        self.held.get(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn token(&self, transport: &Transport) -> Result<String> {
        let held = self.held().clone();
        if let Some(token) = held.filter(|token| token.renew_at.is_none_or(|time| SystemTime::now() < time)) {
            return Ok(token.text);
        }
        let token = self.fetch(transport).context(|| format!("getting a token from {}", shown(&self.url)))?;
        Ok(self.held().insert(token).text.clone())
    }

    fn fetch(&self, transport: &Transport) -> Result<Token> {
        let asked_at = SystemTime::now();
        let reply = transport.send(|client| {
            let request = client.post(self.url.clone()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
            self.client.build(request.body(self.form.clone()), &self.headers)
        })?;
        let reply: TokenReply = reply.parse().map_err(|error| match error.kind() {
            // OAuth2 refuses a client or a scope with status 400.
            ErrorKind::InvalidArgument => error!(PermissionDenied, "{error}"),
            _ => error,
        })?;
        let seconds = messages::text(reply.expires_in).and_then(|seconds| seconds.parse().ok()).or(self.lifetime);
        let renew_at = seconds.map(|seconds| {
            let lifetime = Duration::from_secs(seconds.into());
            asked_at + lifetime - Duration::from_secs(self.margin.into()).min(lifetime / 2)
        });
        Ok(Token { text: reply.access_token, renew_at })
    }
}
