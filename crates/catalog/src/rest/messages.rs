//! The JSON that a REST catalog sends. Nothing here is `Debug`: much of it is secret.

use icesift_error::{Result, error};
use icesift_storage::{Grant, Properties};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub struct ConfigReply {
    #[serde(default, deserialize_with = "properties")]
    pub defaults: Properties,
    #[serde(default, deserialize_with = "properties")]
    pub overrides: Properties,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub endpoints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct TableReply {
    pub metadata_location: Option<String>,
    pub metadata: Box<RawValue>,
    #[serde(default, deserialize_with = "properties")]
    pub config: Properties,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub storage_credentials: Vec<StorageCredential>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct CredentialsReply {
    pub storage_credentials: Vec<StorageCredential>,
}

#[derive(Clone, Deserialize)]
pub struct StorageCredential {
    pub prefix: String,
    #[serde(deserialize_with = "properties")]
    pub config: Properties,
}

impl From<StorageCredential> for Grant {
    fn from(credential: StorageCredential) -> Self {
        Self { prefix: credential.prefix, properties: credential.config }
    }
}

#[derive(Deserialize)]
pub struct TokenReply {
    pub access_token: String,
    /// Seconds. Some providers quote the number.
    #[serde(default)]
    pub expires_in: Value,
}

pub trait Page {
    /// The names on this page, and the token of the next.
    fn into_parts(self) -> (Vec<Vec<String>>, Option<String>);
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct NamespacePage {
    #[serde(default, deserialize_with = "null_as_empty")]
    namespaces: Vec<Vec<String>>,
    next_page_token: Option<String>,
}

impl Page for NamespacePage {
    fn into_parts(self) -> (Vec<Vec<String>>, Option<String>) {
        (self.namespaces, self.next_page_token)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct TablePage {
    #[serde(default, deserialize_with = "null_as_empty")]
    identifiers: Vec<Identifier>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Identifier {
    namespace: Vec<String>,
    name: String,
}

impl Page for TablePage {
    fn into_parts(self) -> (Vec<Vec<String>>, Option<String>) {
        let names = self.identifiers.into_iter().map(|table| [table.namespace, vec![table.name]].concat());
        (names.collect(), self.next_page_token)
    }
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|cause| {
        // Any other of serde's messages may quote a value.
        let (line, column) = (cause.line(), cause.column());
        match cause.to_string() {
            message if message.starts_with("missing field") => error!(Corrupt, "the reply has a {message}"),
            _ => error!(Corrupt, "the reply is not the JSON of a REST catalog, at line {line} column {column}"),
        }
    })
}

/// What a failure's body says, in the shape that Iceberg, OAuth2 or AWS gives it.
pub fn complaint(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    let places = ["/error/message", "/error_description", "/error", "/message", "/Message"];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).map(str::to_owned)
}

/// Text as it is, and a number or a boolean as it is written.
pub fn text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn properties<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Properties, D::Error> {
    let values: serde_json::Map<String, Value> = null_as_empty(deserializer)?;
    Ok(values.into_iter().filter_map(|(key, value)| Some((key, text(value)?))).collect())
}

fn null_as_empty<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
