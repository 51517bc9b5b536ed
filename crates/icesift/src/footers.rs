//! Opens a data file's footer. This is the one place that knows which file formats there are.

use std::sync::Arc;

use icesift_error::{Context, Result, bail, ensure};
use icesift_format::Footer;
use icesift_storage::{Opening, Source, Storage};
use icesift_table::FileFormat;

use crate::scheduler::without_panic;

type Decoder = fn(Source) -> Result<Arc<dyn Footer>>;

pub(crate) fn decode_footer(
    storage: &Storage,
    path: &str,
    format: FileFormat,
    opening: Opening,
) -> Result<Arc<dyn Footer>> {
    let decode = decoder(format).context(|| storage.describe(path))?;
    let source = opening.wait()?;
    without_panic(|| decode(source)).context(|| storage.describe(path))
}

pub(crate) fn check_not_encrypted(path: &str, is_encrypted: bool) -> Result<()> {
    ensure!(!is_encrypted, Unsupported, "{path}: encrypted files are not supported");
    Ok(())
}

fn decoder(format: FileFormat) -> Result<Decoder> {
    match format {
        FileFormat::Parquet => Ok(|source| Ok(Arc::new(icesift_parquet::Footer::read(source)?))),
        #[cfg(feature = "vortex")]
        FileFormat::Vortex => Ok(|source| Ok(Arc::new(icesift_vortex::Footer::read(source)?))),
        #[cfg(not(feature = "vortex"))]
        FileFormat::Vortex => {
            bail!(Unsupported, "this build of icesift can't read Vortex files; build it with `--features vortex`")
        }
        _ => bail!(Unsupported, "files in {format} format are not supported"),
    }
}
