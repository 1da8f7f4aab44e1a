//! A regular file, which can be opened again to read a document in it a second time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::error::{Code, Error, Result};

pub struct LocalFile {
    place: FilePlace,
    /// The inode, length and time of the last write when the file was first opened.
    stamp: OnceLock<[i128; 4]>,
}

enum FilePlace {
    /// The file is opened anew each time, since thousands may wait for their second reading.
    Path(PathBuf),
    Open(File),
}

/// Reads a file from a position of its own, which no other reader of that file moves.
pub struct FileReader {
    file: File,
    pub position: u64,
}

impl LocalFile {
    pub fn at(path: PathBuf) -> LocalFile {
        LocalFile { place: FilePlace::Path(path), stamp: OnceLock::new() }
    }

    /// An open file such as stdin, if it is a regular one and none of it has been read.
    pub fn of(mut file: File) -> Option<LocalFile> {
        (file.metadata().ok()?.is_file() && file.stream_position().ok()? == 0).then_some(())?;
        let local = LocalFile { place: FilePlace::Open(file), stamp: OnceLock::new() };
        local.open().is_ok().then_some(local)
    }

    /// Fails if the file has changed since it was first opened: the secrets that were found
    /// in it would then be those of another text.
    pub fn open(&self) -> Result<FileReader> {
        let file = match &self.place {
            FilePlace::Path(path) => File::open(path),
            FilePlace::Open(file) => file.try_clone(),
        }?;
        let it = file.metadata()?;
        let stamp = [it.ino().into(), it.len().into(), it.mtime().into(), it.mtime_nsec().into()];
        if *self.stamp.get_or_init(|| stamp) != stamp {
            return Err(changed());
        }
        Ok(FileReader { file, position: 0 })
    }

    /// Whether it was open already, so that others may read on from where we leave it.
    pub fn is_shared(&self) -> bool {
        matches!(self.place, FilePlace::Open(_))
    }

    /// The file's length, once it has been opened.
    pub fn size(&self) -> Option<u64> {
        self.stamp.get().and_then(|stamp| stamp[1].try_into().ok())
    }

    /// Whether the file's bytes are its text, so that an offset in one is an offset in the other.
    /// Neither gzip nor a BOM starts as JSON does.
    pub fn is_plain_text(&self) -> Result<bool> {
        let mut first = [0];
        self.open()?.read_exact(&mut first)?;
        Ok(first[0] == b'{' || first[0].is_ascii_whitespace())
    }
}

impl FileReader {
    /// Reads a part that the file had when it was first opened.
    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.file.read_exact_at(buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => changed(),
            _ => error.into(),
        })
    }
}

fn changed() -> Error {
    let message =
        "the file changed while it was being read. Try again once its writer has finished";
    Error::new(Code::Io, message)
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}
