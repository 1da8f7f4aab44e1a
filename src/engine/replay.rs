//! Reads a document a second time, once its secrets are known.
//!
//! A file is read again from disk, so its size does not matter. A pipe or a download is held in
//! memory, and so is a document too small to be worth opening its file again.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::input::{FileReader, LocalFile, as_text};
use crate::json::{ALIGNMENT, OwnedPiece, Splitter};

const MAX_HELD_OF_A_FILE: usize = 64 << 10;

/// A document that is being read for the first time.
pub struct Recording {
    start: u64,
    file: Option<Arc<LocalFile>>,
}

/// A document that has been read to its end.
pub struct Replay {
    start: u64,
    source: ReplaySource,
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Replay")
    }
}

enum ReplaySource {
    Held(Vec<OwnedPiece>),
    File(Arc<LocalFile>),
}

impl Recording {
    /// Starts at the coming value. `file` is the file that the splitter reads, if it reads one.
    pub(super) fn start(splitter: &mut Splitter<'_>, file: Option<Arc<LocalFile>>) -> Recording {
        splitter.record(if file.is_some() { MAX_HELD_OF_A_FILE } else { usize::MAX });
        Recording { start: splitter.offset(), file }
    }

    pub fn end(self, splitter: &mut Splitter<'_>) -> Replay {
        let source = match (splitter.take_recorded(), self.file) {
            (None, Some(file)) => ReplaySource::File(file),
            (held, _) => ReplaySource::Held(held.unwrap_or_default()),
        };
        Replay { start: self.start, source }
    }
}

impl Replay {
    /// A reader at the document's start.
    fn open(&self) -> Result<ReplayReader<'_>> {
        let source = match &self.source {
            ReplaySource::Held(pieces) => ReaderSource::Held(pieces),
            ReplaySource::File(file) if file.is_plain_text()? => ReaderSource::Plain(file.open()?),
            ReplaySource::File(file) => {
                ReaderSource::Decoded(Box::new(as_text(Box::new(file.open()?))?), 0)
            }
        };
        Ok(ReplayReader { source, position: self.start })
    }

    /// Gives `read` a splitter at the document's start.
    pub fn split<T>(&self, read: impl FnOnce(&mut Splitter<'_>) -> Result<T>) -> Result<T> {
        self.split_from(self.start, read)
    }

    /// Gives `read` a splitter at an offset in the document's input.
    pub fn split_from<T>(
        &self,
        position: u64,
        read: impl FnOnce(&mut Splitter<'_>) -> Result<T>,
    ) -> Result<T> {
        let result =
            read(&mut Splitter::starting_at(ReplayReader { position, ..self.open()? }, position));
        self.check().and(result)
    }

    /// A copy of one part of the document.
    pub fn piece(&self, range: Range<u64>) -> Result<OwnedPiece> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        ReplayReader { position: range.start, ..self.open()? }.read_exact(&mut bytes)?;
        Ok(OwnedPiece { bytes, offset: range.start })
    }

    /// Fails if the file has changed since it was first read.
    pub fn check(&self) -> Result<()> {
        match &self.source {
            ReplaySource::File(file) => file.open().map(drop),
            ReplaySource::Held(_) => Ok(()),
        }
    }
}

struct ReplayReader<'a> {
    source: ReaderSource<'a>,
    position: u64,
}

enum ReaderSource<'a> {
    Held(&'a [OwnedPiece]),
    Plain(FileReader),
    /// A file that is gzipped or has a BOM, and how much of its text has been read. It cannot seek.
    Decoded(Box<dyn Read>, u64),
}

/// A document of which any thread can read any part.
#[derive(Clone)]
pub enum SharedReplay {
    Held(Arc<Replay>),
    File(Arc<FileReader>),
}

impl SharedReplay {
    /// `None` for a file that can only be read from its start.
    pub fn of(replay: &Arc<Replay>) -> Result<Option<SharedReplay>> {
        Ok(match &replay.source {
            ReplaySource::Held(_) => Some(SharedReplay::Held(Arc::clone(replay))),
            ReplaySource::File(file) if file.is_plain_text()? => {
                Some(SharedReplay::File(Arc::new(file.open()?)))
            }
            ReplaySource::File(_) => None,
        })
    }

    /// A file stays open until its entries have been read. To count it as this many bytes keeps few open at once.
    pub fn weight(&self) -> usize {
        if let SharedReplay::File(_) = self { 32 << 10 } else { 0 }
    }

    /// Gives `take` a part of the document.
    pub fn read<T>(&self, range: Range<u64>, take: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        thread_local!(static SPARE: Cell<Vec<u8>> = Cell::default());
        let (mut buffer, length) = (SPARE.take(), (range.end - range.start) as usize);
        let start = (range.start % ALIGNMENT as u64) as usize;
        buffer.resize(buffer.len().max(start + length), 0);
        let part = &mut buffer[start..][..length];
        match self {
            SharedReplay::Held(replay) => {
                ReplayReader { position: range.start, ..replay.open()? }.read_exact(part)?
            }
            SharedReplay::File(file) => file.read_exact_at(part, range.start)?,
        }
        let result = take(part);
        SPARE.set(buffer);
        result
    }
}

impl Read for ReplayReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.position;
        let count = match &mut self.source {
            ReaderSource::Held(pieces) => {
                let earlier = &pieces[..pieces.partition_point(|it| it.offset <= position)];
                let rest =
                    earlier.last().and_then(|it| it.bytes.get((position - it.offset) as usize..));
                rest.unwrap_or_default().read(buffer)?
            }
            ReaderSource::Plain(file) => {
                file.position = position;
                file.read(buffer)?
            }
            ReaderSource::Decoded(text, done) => {
                *done += io::copy(&mut text.take(position.saturating_sub(*done)), &mut io::sink())?;
                text.read(buffer).inspect(|&count| *done += count as u64)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}
