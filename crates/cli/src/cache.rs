//! The cache folder: its flags, and the `cache` subcommand.

use std::io::Write;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use icesift::CacheDir;

use crate::Result;
use crate::output::{Destination, printable};

#[derive(Args)]
pub struct CacheDirArgs {
    /// Keep what is fetched from stores in this folder, and use the indexes there
    // An empty variable counts as none, whereas clap's own parser of paths would refuse it.
    #[arg(long, value_name = "FOLDER", env = "ICESIFT_CACHE_DIR", help_heading = "Cache")]
    #[arg(value_parser = clap::builder::OsStringValueParser::new().map(PathBuf::from))]
    cache_dir: Option<PathBuf>,
    /// The most to keep in that folder
    #[arg(long, value_name = "SIZE", env = "ICESIFT_CACHE_DIR_SIZE", help_heading = "Cache")]
    #[arg(default_value_t = ByteSize(CacheDir::DEFAULT_SIZE))]
    cache_dir_size: ByteSize,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum CacheAction {
    /// Say how much the folder holds
    #[default]
    Show,
    /// Remove all that icesift keeps there, indexes included
    Clear,
}

impl CacheDirArgs {
    pub fn open(&self) -> Result<Option<CacheDir>> {
        let path = self.cache_dir.as_ref().filter(|path| !path.as_os_str().is_empty());
        Ok(path.map(|path| CacheDir::open_with_size(path, self.cache_dir_size.as_u64())).transpose()?)
    }

    pub fn open_required(&self) -> Result<CacheDir> {
        Ok(self.open()?.ok_or("name the cache folder with --cache-dir, or in ICESIFT_CACHE_DIR")?)
    }

    pub fn run(&self, action: CacheAction, out: &mut Destination) -> Result<()> {
        let folder = self.open_required()?;
        if let CacheAction::Clear = action {
            folder.clear()?;
        }
        let usage = folder.usage();
        writeln!(out, "folder        {}", printable(&folder.path().to_string_lossy()))?;
        writeln!(out, "remote bytes  {}", ByteSize(usage.remote_bytes))?;
        writeln!(out, "indexes       {}", ByteSize(usage.index_bytes))?;
        Ok(writeln!(out, "limit         {}", self.cache_dir_size)?)
    }
}
