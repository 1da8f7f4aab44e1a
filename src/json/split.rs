//! Walks a stream of JSON: steps into the containers that matter, skips or cuts out the rest.
//!
//! It holds one buffer, which grows past its usual size only to fit a value that is cut out.

use std::io::{ErrorKind, Read};
use std::ops::Range;

use serde::de::DeserializeOwned;

use super::bytes::first_escaped;
use super::extent::{Extent, length};
use crate::error::{Code, Error, Result};

/// Small inputs should not pay for clearing a large buffer.
const FIRST_BUFFER: usize = 16 << 10;
/// Large enough to make system calls rare, small enough to be scanned while still in the cache.
const USUAL_BUFFER: usize = 128 << 10;
/// Enough elements to make the cost of a job negligible, and few enough to share a list among threads.
/// Two such runs fill a batch.
const RUN: usize = 60 << 10;
/// The kernel copies a third faster if a byte has the same place in a cache line in the buffer as in its file.
pub const ALIGNMENT: usize = 64;
const MAX_PIECE: usize = 512 << 20;

/// The bytes of one value, with its brackets and quotes balanced and nothing else checked.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub bytes: &'a [u8],
    /// Where it starts in the stream.
    pub offset: u64,
}

/// A piece that outlives the buffer it was cut from.
pub struct OwnedPiece {
    pub bytes: Vec<u8>,
    pub offset: u64,
}

impl Piece<'_> {
    /// For a job whose entry is not stored as JSON.
    pub const NONE: Piece<'static> = Piece { bytes: &[], offset: 0 };

    /// Where it lies in the stream.
    pub fn range(self) -> Range<u64> {
        self.offset..self.offset + self.bytes.len() as u64
    }

    pub fn keep(self) -> OwnedPiece {
        OwnedPiece { bytes: self.bytes.to_vec(), offset: self.offset }
    }
}

impl OwnedPiece {
    pub fn piece(&self) -> Piece<'_> {
        Piece { bytes: &self.bytes, offset: self.offset }
    }
}

pub struct Splitter<'r> {
    source: Box<dyn Read + 'r>,
    buffer: Vec<u8>,
    /// The bytes not yet consumed are `buffer[start..end]`.
    start: usize,
    end: usize,
    /// The offset in the stream of `buffer[0]`.
    base: u64,
    exhausted: bool,
    recorded: Option<Recorded>,
}

/// The bytes that have left the buffer since [`Splitter::record`].
struct Recorded {
    pieces: Vec<OwnedPiece>,
    /// The offset of the first byte that is not among the pieces yet.
    next: u64,
    /// The recording is given up once it reaches this offset.
    limit: u64,
}

thread_local! {
    /// The last splitter's buffer, which the next one need not clear: there may be thousands of small files.
    static SPARE: std::cell::Cell<Option<Vec<u8>>> = const { std::cell::Cell::new(None) };
}

impl Drop for Splitter<'_> {
    fn drop(&mut self) {
        SPARE.set(
            Some(std::mem::take(&mut self.buffer))
                .filter(|buffer| buffer.len() <= 2 * USUAL_BUFFER),
        );
    }
}

impl<'r> Splitter<'r> {
    pub fn new(source: impl Read + 'r) -> Splitter<'r> {
        let (source, buffer) =
            (Box::new(source), SPARE.take().unwrap_or_else(|| vec![0; FIRST_BUFFER]));
        Splitter { source, buffer, start: 0, end: 0, base: 0, exhausted: false, recorded: None }
    }

    /// A splitter for the part of a stream that starts at `offset`.
    pub fn starting_at(source: impl Read + 'r, offset: u64) -> Splitter<'r> {
        let mut splitter = Splitter::new(std::io::empty());
        splitter.jump(offset, source);
        splitter
    }

    /// Goes on at a later `offset` of the stream, from which `rest` reads. That ends any recording.
    pub fn jump(&mut self, offset: u64, rest: impl Read + 'r) {
        let start = (offset % ALIGNMENT as u64) as usize;
        (self.source, self.exhausted, self.recorded) = (Box::new(rest), false, None);
        (self.start, self.end, self.base) = (start, start, offset - start as u64);
    }

    /// Keeps a copy of all that is consumed from here on, unless that comes to more than `limit` bytes.
    pub fn record(&mut self, limit: usize) {
        let next = self.offset();
        let limit = next.saturating_add(limit as u64);
        self.recorded = Some(Recorded { pieces: Vec::new(), next, limit });
    }

    /// Ends the recording. `None` if it went past its limit.
    pub fn take_recorded(&mut self) -> Option<Vec<OwnedPiece>> {
        self.record_consumed();
        Some(self.recorded.take()?.pieces)
    }

    fn record_consumed(&mut self) {
        let offset = self.offset();
        self.recorded.take_if(|recorded| offset > recorded.limit);
        if let Some(Recorded { pieces, next, .. }) =
            self.recorded.as_mut().filter(|it| it.next < offset)
        {
            let bytes = self.buffer[(*next - self.base) as usize..self.start].to_vec();
            pieces.push(OwnedPiece { bytes, offset: std::mem::replace(next, offset) });
        }
    }

    /// The offset in the stream of the next byte.
    pub fn offset(&self) -> u64 {
        self.base + self.start as u64
    }

    /// All that has not been consumed, for an input that turns out not to be JSON.
    pub fn rest(&mut self) -> impl Read {
        self.buffer[self.start..self.end].chain(&mut self.source)
    }

    /// The next byte that is not white space, or `None` at the end of the stream.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let unread = &self.buffer[self.start..self.end];
            if let Some(spaces) =
                unread.iter().position(|b| !matches!(b, b' ' | b'\n' | b'\r' | b'\t'))
            {
                self.start += spaces;
                return Ok(Some(unread[spaces]));
            }
            self.start = self.end;
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    /// Whether all that has been read is consumed, white space aside, so that a read comes next.
    pub fn is_drained(&self) -> bool {
        self.buffer[self.start..self.end].trim_ascii_start().is_empty()
    }

    /// At least `wanted` of the coming bytes, or the whole coming value, or all that are left. They are
    /// not consumed. It never waits for what follows a value, which a pipe's writer may not have yet.
    pub fn look_ahead(&mut self, wanted: usize) -> Result<&[u8]> {
        let is_whole = |unread: &[u8]| {
            matches!(unread, [b'{', ..] | [b'[', ..=b' ' | b'{' | b']', ..])
                && length(unread).is_some()
        };
        while self.end - self.start < wanted
            && !is_whole(&self.buffer[self.start..self.end])
            && self.fill()?
        {}
        Ok(&self.buffer[self.start..self.end])
    }

    /// Calls `member` with each key of the coming object; it must consume the key's value.
    /// `null` counts as an empty object.
    pub fn members(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        let mut key = String::new();
        self.items(b'{', b'}', "an object", |this| {
            this.read_key(&mut key)?;
            this.expect(b':', "a colon")?;
            member(this, &key)
        })
    }

    /// Calls `element` at each element of the coming array, which it must consume.
    /// `null` counts as an empty array.
    pub fn elements(&mut self, element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.items(b'[', b']', "an array", element)
    }

    /// Cuts the coming array into runs of elements, with the commas between them. Gives the number of elements.
    /// `measure` does what [`length`] does for each element, and may take notes for its run.
    pub fn runs<Notes: Default>(
        &mut self,
        measure: impl Fn(&[u8], &mut Notes) -> Option<usize>,
        mut take: impl FnMut(Piece<'_>, Notes) -> Result<()>,
    ) -> Result<u64> {
        let mut count = 0;
        self.elements(|this| {
            let mut notes = Notes::default();
            let mut size = match measure(&this.buffer[this.start..this.end], &mut notes) {
                Some(size) => size,
                None => this.measure_whole().inspect(|&size| {
                    measure(&this.buffer[this.start..][..size], &mut notes);
                })?,
            };
            count += 1;
            while size < RUN
                && let Some(next) = this.buffer[this.start + size..this.end].strip_prefix(b",")
                && let Some(more) = measure(next.trim_ascii_start(), &mut notes)
            {
                size += 1 + (next.len() - next.trim_ascii_start().len()) + more;
                count += 1;
            }
            take(this.consume(size), notes)
        })?;
        Ok(count)
    }

    /// Consumes the coming value, of any size, without holding it.
    pub fn skip(&mut self) -> Result<()> {
        let mut extent = self.extent()?;
        self.start += 1;
        loop {
            if let Some(length) = extent.find_end(&self.buffer[self.start..self.end]) {
                self.start += length;
                return Ok(());
            }
            self.start = self.end;
            self.fill_inside()?;
        }
    }

    /// Cuts out the coming value.
    pub fn take(&mut self) -> Result<Piece<'_>> {
        self.measure_whole().map(|length| self.consume(length))
    }

    fn measure_whole(&mut self) -> Result<usize> {
        let message = "one entry is larger than the limit of 512 MiB";
        self.measure(MAX_PIECE)?.ok_or_else(|| Error::new(Code::Limit, message).at(self.offset()))
    }

    /// Cuts out the coming value, or leaves it where it is if it is longer than `limit`.
    pub fn take_within(&mut self, limit: usize) -> Result<Option<Piece<'_>>> {
        Ok(self.measure(limit)?.map(|length| self.consume(length)))
    }

    /// Reads a small value; `what` describes it for the error if it is something else.
    pub fn read<T: DeserializeOwned>(&mut self, what: &str) -> Result<T> {
        let piece = self.take()?;
        serde_json::from_slice(piece.bytes).map_err(|_| expected(what, piece.offset))
    }

    /// Reads a small value if it has this type. Other JSON may use the same key for anything.
    pub fn read_if_fits<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(serde_json::from_slice(self.take()?.bytes).ok())
    }

    /// In a folder of small plans much of the reading is keys, and hardly any has an escape.
    fn read_key(&mut self, key: &mut String) -> Result<()> {
        self.peek_inside()?;
        if let [b'"', rest @ ..] = &self.buffer[self.start..self.end]
            && let Some(length) = first_escaped(rest).filter(|&length| rest[length] == b'"')
            && let Ok(plain) = str::from_utf8(&rest[..length])
        {
            plain.clone_into(key);
            self.start += length + 2;
            return Ok(());
        }
        let Piece { bytes, offset } = self.take()?;
        *key = serde_json::from_slice(bytes).map_err(|_| expected("a key", offset))?;
        Ok(())
    }

    fn items(
        &mut self,
        open: u8,
        close: u8,
        what: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.peek_inside()? == b'n' {
            return self.read::<()>(what);
        }
        self.expect(open, what)?;
        if self.accept(close)? {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.accept(close)? {
                return Ok(());
            }
            self.expect(b',', "a comma or a closing bracket")?;
        }
    }

    fn accept(&mut self, punctuation: u8) -> Result<bool> {
        let found = self.peek_inside()? == punctuation;
        self.start += usize::from(found);
        Ok(found)
    }

    fn expect(&mut self, punctuation: u8, what: &str) -> Result<()> {
        if self.accept(punctuation)? { Ok(()) } else { Err(expected(what, self.offset())) }
    }

    #[inline(always)]
    fn extent(&mut self) -> Result<Extent> {
        Extent::after(self.peek_inside()?).ok_or_else(|| expected("a value", self.offset()))
    }

    /// Brings the whole of the coming value into the buffer, unless it is longer than `limit`.
    fn measure(&mut self, limit: usize) -> Result<Option<usize>> {
        let mut extent = self.extent()?;
        let mut seen = 1;
        while seen <= limit {
            if let Some(more) = extent.find_end(&self.buffer[self.start + seen..self.end]) {
                return Ok(Some(seen + more).filter(|&length| length <= limit));
            }
            seen = self.end - self.start;
            self.fill_inside()?;
        }
        Ok(None)
    }

    fn consume(&mut self, length: usize) -> Piece<'_> {
        let offset = self.offset();
        self.start += length;
        Piece { bytes: &self.buffer[self.start - length..self.start], offset }
    }

    #[inline(always)]
    fn peek_inside(&mut self) -> Result<u8> {
        match self.buffer.get(self.start) {
            Some(&byte) if byte > b' ' && self.start < self.end => Ok(byte),
            _ => self.peek()?.ok_or_else(|| self.truncated()),
        }
    }

    fn fill_inside(&mut self) -> Result<()> {
        if self.fill()? { Ok(()) } else { Err(self.truncated()) }
    }

    fn truncated(&self) -> Error {
        let message = "the input ends in the middle of a document: it was cut off. \
                       Check that the command which wrote it finished, and write it again";
        Error::new(Code::Truncated, message).at(self.base + self.end as u64)
    }

    /// Reads more after the bytes not yet consumed. False at the end of the stream.
    fn fill(&mut self) -> Result<bool> {
        let full = self.end == self.buffer.len();
        if full || self.start == self.end {
            self.record_consumed();
            let dropped = self.start - self.start % ALIGNMENT;
            self.buffer.copy_within(self.start..self.end, self.start - dropped);
            self.base += dropped as u64;
            (self.start, self.end) = (self.start - dropped, self.end - dropped);
        }
        if full && self.buffer.len() < USUAL_BUFFER {
            self.buffer.resize(self.buffer.len() * 2, 0);
        } else if full && self.buffer.len() - self.end < USUAL_BUFFER / 2 {
            self.buffer.resize(self.end + USUAL_BUFFER, 0);
        }
        while !self.exhausted {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => {
                    self.end += count;
                    return Ok(true);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(false)
    }
}

fn expected(what: &str, offset: u64) -> Error {
    let message = format!(
        "expected {what}: this is not the JSON that Terraform writes. \
         Write the file again, with nothing else printing to it"
    );
    Error::new(Code::InvalidJson, message).at(offset)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Gives its first `cut` bytes in one read, and the rest in reads of `step` bytes.
    struct Pieces<'a> {
        bytes: &'a [u8],
        cut: usize,
        step: usize,
    }

    impl Read for Pieces<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            let length = std::mem::replace(&mut self.cut, self.step).min(buffer.len());
            self.bytes.read(&mut buffer[..length])
        }
    }

    fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
        let text = |random: &mut fastrand::Rng| -> String {
            let parts =
                ["\\", "\\\\", "\"", "{", "]", "}", "[", ",", ":", "é", "\n", "padding-padding"];
            (0..random.usize(..6)).map(|_| random.choice(parts).unwrap()).collect()
        };
        let width = 0..random.usize(..5);
        match random.usize(if depth == 0 { 0..3 } else { 0..7 }) {
            0 => json!(text(random)),
            1 => json!(random.i32(..)),
            2 => random.choice([json!(null), json!(true), json!(-1.5)]).unwrap(),
            3 | 4 => width.map(|_| random_value(random, depth - 1)).collect(),
            _ => width.map(|_| (text(random), random_value(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn it_cuts_where_serde_json_does_at_every_buffer_boundary() {
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..40 {
            let taken: Vec<Value> = (0..3).map(|_| random_value(&mut random, 3)).collect();
            let document = json!({"a": random_value(&mut random, 4), "taken": taken, "z": random_value(&mut random, 2)});
            let bytes = if round % 2 == 0 { document.to_string() } else { format!("{document:#}") };
            for cut in 1..bytes.len() {
                let step = if cut == 1 { 1 } else { usize::MAX };
                let mut splitter = Splitter::new(Pieces { bytes: bytes.as_bytes(), cut, step });
                let mut found: Vec<Value> = Vec::new();
                let mut take = |splitter: &mut Splitter<'_>| {
                    let piece = splitter.take()?;
                    assert!(bytes.as_bytes()[piece.offset as usize..].starts_with(piece.bytes));
                    found.push(serde_json::from_slice(piece.bytes).unwrap());
                    Ok(())
                };
                splitter
                    .members(|splitter, key| {
                        if key == "taken" { splitter.elements(&mut take) } else { splitter.skip() }
                    })
                    .unwrap();
                assert_eq!(
                    (&found, splitter.peek().unwrap()),
                    (&taken, None),
                    "round {round}, cut at {cut}"
                );
            }
        }
    }
}
