//! Output files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::FileError;
use super::compression::Compression;
use super::identity::{Identity, is_descriptor, resolved};

const BUFFER_BYTES: usize = 64 << 10;

/// The temporary files being written, which [`exit_without_drafts`] removes.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(vec![]);

/// Writes what `fill` produces to a path, or to standard output for `-`, compressed if the extension says so.
///
/// The data goes to a temporary file beside the path, which replaces it only once everything is written.
/// A device, a named pipe or a file that the process was handed open, such as a log, is appended to instead.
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
        Destination::StandardError => encoded(&mut io::stderr().lock()),
        Destination::Stream => encoded(&mut File::options().append(true).open(path)?),
        Destination::File { mut draft, target, earlier, _listed } => {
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

/// Whether [`write_file`] would create or replace a file at `path`, and not append to a stream.
pub fn is_replaced(path: &Path) -> bool {
    Destination::stream(path).is_none()
}

/// Ends the process, and leaves no temporary file of an unfinished [`write_file`] behind.
pub fn exit_without_drafts(code: u8) -> ! {
    // The lock is kept, so that no other draft is begun.
    let drafts = drafts();
    drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
    std::process::exit(code.into())
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An entry of [`DRAFTS`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        drafts().retain(|draft| *draft != self.0);
    }
}

fn failure(path: &Path, error: &io::Error) -> FileError {
    let name = if path == Path::new("-") { Path::new("standard output") } else { path };
    FileError::io(name.display(), &io::Error::new(error.kind(), format!("cannot write: {error}")))
}

enum Destination {
    StandardOutput,
    StandardError,
    Stream,
    File { draft: NamedTempFile, target: PathBuf, earlier: Option<Permissions>, _listed: Listed },
}

impl Destination {
    fn stream(path: &Path) -> Option<Self> {
        let identity = Some(Identity::of_output(path)).filter(Option::is_some);
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            Some(Self::StandardOutput)
        } else if identity == Some(Identity::of_stream(io::stdout())) {
            // Going through the descriptor shares its position, so nothing printed is overwritten.
            Some(Self::StandardOutput)
        } else if identity == Some(Identity::of_stream(io::stderr())) {
            Some(Self::StandardError)
        } else {
            let is_device =
                fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
            (is_device || is_descriptor(path)).then_some(Self::Stream)
        }
    }

    fn of(path: &Path) -> io::Result<Self> {
        if let Some(stream) = Self::stream(path) {
            return Ok(stream);
        }
        let earlier = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(metadata) if metadata.permissions().readonly() => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            metadata => metadata.ok().map(|metadata| metadata.permissions()),
        };
        // A symbolic link keeps pointing at the new contents.
        let target = resolved(path)?;
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let mut options = File::options();
        options.write(true).create_new(true);
        // The draft of a private file is private from its first byte.
        #[cfg(unix)]
        if earlier.is_some() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let mut drafts = drafts();
        let draft =
            tempfile::Builder::new().prefix(".squarecert-").make_in(folder, |path| options.open(path))?;
        drafts.push(draft.path().into());
        Ok(Self::File { _listed: Listed(draft.path().into()), draft, target, earlier })
    }
}
