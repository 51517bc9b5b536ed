//! Which login to Google is meant. It is found as Google's libraries find their "application default credentials".

use std::env;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use icesift_error::{Context, Result, ensure};

use super::credentials::Credentials;
use crate::remote::settings::variable;
use crate::remote::tokens::{Client, Login, Request, Token, Tokens};

const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const MAX_SHOWN_PATH_BYTES: usize = 255;
const REMEDY: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

/// A file of credentials, or else the machine's own service account.
pub struct GoogleLogin {
    file: Option<CredentialsFile>,
    /// Separated by spaces.
    scopes: Option<String>,
}

struct CredentialsFile {
    path: PathBuf,
    /// Who named it.
    origin: String,
    account: Credentials,
}

impl GoogleLogin {
    /// `named` is a file that the user chose, and where.
    pub fn find(named: Option<(&str, String)>, scopes: Option<&str>) -> Result<Self> {
        let found = named
            .map(|(path, origin)| (PathBuf::from(path), origin))
            .or_else(|| Some((variable(FILE_VARIABLE)?.into(), FILE_VARIABLE.to_owned())))
            .or_else(|| Some((file_of_gcloud()?, "gcloud".to_owned())));
        let read = |(path, origin): (PathBuf, String)| -> Result<_> {
            check_path(&path, &origin)?;
            let account = Credentials::read(&path).context(|| format!("{}, named by {origin}", path.display()))?;
            Ok(CredentialsFile { path, origin, account })
        };
        Ok(Self { file: found.map(read).transpose()?, scopes: scopes.map(str::to_owned) })
    }

    pub fn tokens(self) -> Tokens {
        self.tokens_through(Client::default())
    }

    pub(super) fn tokens_through(self, client: Client) -> Tokens {
        Tokens::new(vec![Box::new(self)], REMEDY, client)
    }

    /// The file, if it holds a service account's key.
    pub(super) fn service_account_file(&self) -> Option<&Path> {
        self.file.as_ref().filter(|file| matches!(file.account, Credentials::ServiceAccount(_))).map(|file| &*file.path)
    }

    async fn ask_metadata(&self, client: &Client) -> Result<Token> {
        let is_disabled = variable("NO_GCE_CHECK").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        ensure!(!is_disabled, NotFound, "NO_GCE_CHECK forbids asking for it");
        let host = variable("GCE_METADATA_HOST").or_else(|| variable("GCE_METADATA_ROOT"));
        let host = host.as_deref().unwrap_or("metadata.google.internal");
        let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
        let scopes = self.scopes.as_ref().map(|scopes| scopes.replace(' ', ","));
        let query = scopes.as_deref().map(|scopes| ("scopes", scopes));
        Request::metadata(&url, query.as_slice()).header("metadata-flavor", "Google").token(client).await
    }
}

#[async_trait]
impl Login for GoogleLogin {
    fn identity(&self) -> String {
        match &self.file {
            Some(CredentialsFile { path, origin, account }) => {
                format!("{} in {}, named by {origin}", account.name(), path.display())
            }
            None => "this machine's service account".into(),
        }
    }

    async fn fetch(&self, client: &Client) -> Result<Token> {
        match &self.file {
            Some(file) => file.account.token(self.scopes.as_deref(), client).await,
            None => self.ask_metadata(client).await,
        }
    }
}

/// People put a file's content in the place of its path by mistake, and that must not show in an error.
pub(super) fn check_path(path: &Path, origin: &str) -> Result<()> {
    let text = path.to_string_lossy();
    let is_path = path.exists() || !(text.contains('{') || text.len() > MAX_SHOWN_PATH_BYTES);
    ensure!(is_path, InvalidArgument, "Google's credentials from {origin} must be the path of a file");
    Ok(())
}

pub(in crate::remote) fn file_of_gcloud() -> Option<PathBuf> {
    let usual =
        || if cfg!(windows) { variable("APPDATA").map(PathBuf::from) } else { Some(env::home_dir()?.join(".config")) };
    let folder = variable("CLOUDSDK_CONFIG").map(PathBuf::from).or_else(|| Some(usual()?.join("gcloud")))?;
    Some(folder.join("application_default_credentials.json")).filter(|file| file.exists())
}
