//! Shows text through the user's pager.

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::error::{Code, Error, Result};

/// Runs `$PAGER` as a shell command, as git and man do, and waits for the user to leave it.
pub fn page(text: &str) -> Result<()> {
    let pager = env::var_os("PAGER").unwrap_or_else(|| "less -R".into());
    let run = || -> io::Result<_> {
        let mut child = Command::new("sh")
            .arg("-c")
            .arg(if pager.is_empty() { "cat".as_ref() } else { pager.as_os_str() })
            // Leave at once if it fits the screen, keep colours and the text, and end on Ctrl-C.
            .env("LESS", env::var_os("LESS").unwrap_or_else(|| "FRXK".into()))
            .stdin(Stdio::piped())
            .spawn()?;
        // The user may leave before the end.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
        child.wait()
    };
    // These two are the shell's statuses for a command that it cannot run.
    if run().is_ok_and(|status| !matches!(status.code(), Some(126 | 127))) {
        return Ok(());
    }
    Err(Error::new(Code::Io, "cannot run the pager. Set PAGER, or add --no-pager"))
}
