//! Tells logins apart without logging in, so that the bytes which one has fetched are not served to another.
//!
//! It goes by all that a login is made from. Keys that a catalog hands out differ each time, so for those it goes by
//! the login to the catalog.

use std::path::PathBuf;
use std::{env, fs};

use icesift_cache::Key;

use super::google::file_of_gcloud;
use super::settings::variable;
use crate::access::{Access, Properties};
use crate::needs;

const VARIABLE_PREFIXES: [&str; 4] = ["aws_", "azure_", "google_", "identity_"];
const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) fn login_key(access: &Access) -> Key {
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let is_for_a_cloud = |name: &str| VARIABLE_PREFIXES.iter().any(|it| name.to_ascii_lowercase().starts_with(it));
    let variables: Properties = variables.filter(|(name, _)| is_for_a_cloud(name)).collect();
    let inherited = needs::for_reading(&access.inherited, &access.grants, &access.options);
    let settings = [&variables, &inherited, &access.options].map(|it| it.iter().flat_map(<[_; 2]>::from).cloned());
    let files: Vec<_> = login_files().into_iter().map(|path| contents_key(path?)).collect();
    Key::of(&[&"login", &Vec::from(settings.map(Vec::from_iter)), &files])
}

/// Where the clouds' own tools record who is logged in.
fn login_files() -> [Option<PathBuf>; 5] {
    let named = |name| variable(name).map(PathBuf::from);
    let in_home = |path| Some(env::home_dir()?.join(path));
    [
        named("AWS_CONFIG_FILE").or_else(|| in_home(".aws/config")),
        named("AWS_SHARED_CREDENTIALS_FILE").or_else(|| in_home(".aws/credentials")),
        named("GOOGLE_APPLICATION_CREDENTIALS"),
        file_of_gcloud(),
        named("AZURE_CONFIG_DIR").or_else(|| in_home(".azure")).map(|folder| folder.join("azureProfile.json")),
    ]
}

fn contents_key(path: PathBuf) -> Option<Key> {
    fs::metadata(&path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
    Some(Key::of(&[&fs::read(path).ok()?.as_slice()]))
}
