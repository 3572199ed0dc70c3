//! Output files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::FileError;
use super::compression::Compression;

const BUFFER_BYTES: usize = 64 << 10;

/// Writes what `fill` produces to a path, or to standard output for `-`, compressed if the extension says so.
///
/// The data goes to a temporary file beside the path, which replaces it only once everything is written.
/// A device or a named pipe cannot be replaced, and is written in place.
pub fn write_file(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let path = path.as_ref();
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        fill(&mut out)?;
        out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
    };
    let encoded = |out: &mut dyn Write| {
        match Compression::of_path(path) {
            Some(compression) => compression.encode(out, buffered),
            None => buffered(out),
        }?;
        out.flush()
    };
    let outcome = Destination::of(path).and_then(|destination| match destination {
        Destination::StandardOutput => encoded(&mut io::stdout().lock()),
        Destination::Stream => encoded(&mut File::options().append(true).open(path)?),
        Destination::File { mut draft, target, earlier } => {
            encoded(draft.as_file_mut())?;
            if let Some(earlier) = earlier {
                draft.as_file().set_permissions(earlier)?;
                // Some file systems report a full disk only now, and there is a file to lose.
                draft.as_file().sync_data()?;
            }
            draft.persist(target).map(drop).map_err(|failure| failure.error)
        }
    });
    outcome.map_err(|error| failure(path, &error))
}

/// Fails now if [`write_file`] could not create `path`, so that a typing mistake does not cost a long run.
pub fn ensure_writable(path: impl AsRef<Path>) -> Result<(), FileError> {
    Destination::of(path.as_ref()).map(drop).map_err(|error| failure(path.as_ref(), &error))
}

fn failure(path: &Path, error: &io::Error) -> FileError {
    let name = if path == Path::new("-") { Path::new("standard output") } else { path };
    FileError::io(name.display(), &io::Error::new(error.kind(), format!("cannot write: {error}")))
}

enum Destination {
    StandardOutput,
    Stream,
    File { draft: NamedTempFile, target: PathBuf, earlier: Option<Permissions> },
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::StandardOutput);
        }
        let earlier = fs::metadata(path).ok();
        let target = match &earlier {
            Some(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(metadata) if !metadata.is_file() => return Ok(Self::Stream),
            Some(metadata) if metadata.permissions().readonly() => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            // A symbolic link keeps pointing at the new contents.
            Some(_) => fs::canonicalize(path)?,
            None => std::path::absolute(path)?,
        };
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let draft =
            tempfile::Builder::new().prefix(".squarecert-").make_in(folder, |path| File::create_new(path))?;
        Ok(Self::File { draft, target, earlier: earlier.map(|metadata| metadata.permissions()) })
    }
}
