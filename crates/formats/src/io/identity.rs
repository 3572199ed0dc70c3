//! Which file a path means, however it is spelled.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{FileError, ensure_writable, is_replaced};

/// Linux gives up on a chain of links at this length too.
const MOST_LINKS: usize = 40;

/// A regular file, or the place where one would be created.
#[derive(PartialEq, Eq)]
pub(super) enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Place(PathBuf),
}

impl Identity {
    fn of_input(path: &Path) -> Option<Self> {
        if path == Path::new("-") { Self::of_stream(io::stdin()) } else { Self::of_path(path) }
    }

    pub fn of_output(path: &Path) -> Option<Self> {
        if path == Path::new("-") { Self::of_stream(io::stdout()) } else { Self::of_path(path) }
    }

    fn of_path(path: &Path) -> Option<Self> {
        match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => None,
            #[cfg(unix)]
            Ok(metadata) => Some(Self::of_file(&metadata)),
            _ => resolved(path).ok().map(Self::Place),
        }
    }

    #[cfg(unix)]
    fn of_file(metadata: &fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self::Inode(metadata.dev(), metadata.ino())
    }

    /// The file that a standard stream was redirected to.
    #[cfg(unix)]
    pub fn of_stream(stream: impl std::os::fd::AsFd) -> Option<Self> {
        let metadata = fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
        metadata.is_file().then(|| Self::of_file(&metadata))
    }

    #[cfg(not(unix))]
    pub fn of_stream<Stream>(_: Stream) -> Option<Self> {
        None
    }
}

/// A path and what each link of its last part points to, with their folders resolved.
fn links(path: &Path) -> impl Iterator<Item = io::Result<PathBuf>> {
    let in_its_folder = |path: &Path| {
        let absolute = std::path::absolute(path)?;
        let ends_in_name = !absolute.as_os_str().as_encoded_bytes().ends_with(b"/");
        let parts = absolute.parent().zip(absolute.file_name()).filter(|_| ends_in_name);
        let (folder, name) = parts.ok_or(io::ErrorKind::IsADirectory)?;
        Ok(folder.canonicalize()?.join(name))
    };
    let next = move |link: &io::Result<PathBuf>| {
        let link = link.as_ref().ok()?;
        Some(in_its_folder(&link.parent()?.join(link.read_link().ok()?)))
    };
    std::iter::successors(Some(in_its_folder(path)), next).take(MOST_LINKS)
}

/// The path without links or `..`. Only its folder must exist.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    links(path).last().expect("the path itself comes first")
}

/// Whether the path names an open descriptor, as `/dev/fd/3` does.
pub(super) fn is_descriptor(path: &Path) -> bool {
    let holds_descriptors =
        |folder: &Path| folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"));
    path.exists() && links(path).flatten().any(|link| link.parent().is_some_and(holds_descriptors))
}

/// Sees, before any work is done, that each output can be created and would overwrite no other file in use.
pub fn guard_outputs<'a>(
    inputs: &[&Path],
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), FileError> {
    let mut taken: Vec<_> = inputs.iter().filter_map(|path| Identity::of_input(path)).collect();
    let mut standard_outputs = 0;
    for output in outputs {
        ensure_writable(output)?;
        let identity = Identity::of_output(output);
        standard_outputs += usize::from(output == Path::new("-"));
        if standard_outputs > 1 || identity.as_ref().is_some_and(|identity| taken.contains(identity)) {
            let error = FileError::new(output.display(), "this command already reads or writes that file");
            return Err(error.with_hint("choose another name for the output"));
        }
        // Two outputs may follow one another in a log.
        taken.extend(identity.filter(|_| is_replaced(output)));
    }
    Ok(())
}
