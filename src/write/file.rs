//! Writes a file whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::error::{Error, Result};

/// Replaces the file, making its folder if need be. A `private` one is for its owner alone.
pub fn save(path: &Path, bytes: &[u8], private: bool) -> Result<()> {
    let replace = || -> io::Result<()> {
        // What a link points to is replaced, and a device or a pipe is only written to.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if path.exists() && !path.is_file() {
            return fs::write(path, bytes);
        }
        let mode = fs::Permissions::from_mode(if private { 0o600 } else { 0o666 });
        let mut draft =
            tempfile::Builder::new().permissions(mode).tempfile_in(make_folder(&path)?)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&path).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|error| Error::from(error).in_file(&path.to_string_lossy()))
}

/// Adds to the file, which is private if it is new. If that fails, it is cut back to what it was.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let add = || -> io::Result<()> {
        make_folder(path)?;
        let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        let length = file.metadata()?.len();
        file.write_all(bytes).inspect_err(|_| drop(file.set_len(length)))
    };
    add().map_err(|error| Error::from(error).in_file(&path.to_string_lossy()))
}

fn make_folder(path: &Path) -> io::Result<&Path> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map(|()| folder)
}
