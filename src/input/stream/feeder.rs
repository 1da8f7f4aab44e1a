//! The reading thread: opens each input, finds its documents, and queues their entries in batches.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::batch::{Batch, Outcome};
use super::layout::{Event, Feed, Layout, Origin, Part};
use crate::error::{Error, Result};
use crate::input::folder::holds_none;
use crate::input::identify::{GLANCE, Identity, Wanted, not_json};
use crate::input::source::Input;
use crate::json::{Piece, Splitter};
use crate::parallel::Queue;

/// Enough work to be worth handing over, and little enough to stay in a core's cache.
const BATCH: usize = 128 << 10;

pub struct Feeder<'q, L: Layout, Done> {
    queue: &'q mut dyn Queue<Batch<L::Section>, Outcome<Done, L::End>>,
    batch: Batch<L::Section>,
    discovered: bool,
    is_pipe: bool,
    /// The consumer has failed, so the error in hand is not the input's.
    halted: bool,
}

impl<'q, L: Layout, Done> Feeder<'q, L, Done> {
    pub fn new(queue: &'q mut dyn Queue<Batch<L::Section>, Outcome<Done, L::End>>) -> Self {
        Feeder {
            queue,
            batch: Batch::new(0, Arc::default()),
            discovered: false,
            is_pipe: false,
            halted: false,
        }
    }

    pub fn read_all(
        mut self,
        layout: &L,
        inputs: impl Iterator<Item = Result<Input>>,
    ) -> Result<()> {
        let mut skipped = 0;
        let mut inputs = inputs.peekable();
        let mut listing_has_some = false;
        while let Some(input) = inputs.next() {
            self.batch.input += 1;
            let listing = input.as_ref().ok().and_then(|input| input.listing.clone());
            let read = |input| {
                self.read_one(layout, input).map_err(|error| error.in_file(&self.batch.origin.file))
            };
            match input.and_then(read) {
                Ok(false) => skipped += 1,
                Ok(true) => listing_has_some = true,
                Err(error) if self.halted => return Err(error),
                Err(error) => {
                    listing_has_some = true;
                    self.send(None, Some(error))?;
                }
            }
            let Some(listing) = listing else {
                listing_has_some = false;
                continue;
            };
            let goes_on =
                matches!(inputs.peek(), Some(Ok(next)) if next.listing.as_ref() == Some(&listing));
            if !goes_on && !std::mem::take(&mut listing_has_some) {
                self.send(None, Some(holds_none(&listing, L::WANTED.noun())))?;
            }
        }
        self.batch.input += 1;
        match skipped {
            0 => Ok(()),
            1 => self.warn(format!("skipped 1 file that is not a {}", L::WANTED.noun())),
            _ => self.warn(format!("skipped {skipped} files that are not {}s", L::WANTED.noun())),
        }
    }

    /// False if the input was found in a listing, and is skipped for holding something else.
    fn read_one(&mut self, layout: &L, input: Input) -> Result<bool> {
        let file = input.name.clone();
        let is_listed = input.listing.is_some();
        (self.discovered, self.is_pipe) = (input.discovered, input.is_pipe);
        self.batch.origin = Arc::new(Origin { file, document: 1 });
        let mut splitter = Splitter::new(input.open_text()?);
        // A folder's `*.json` files should be JSON, but a bucket holds anything.
        let may_hold_anything = self.discovered && L::WANTED == Wanted::State;
        if splitter.peek()?.is_none() {
            return match (may_hold_anything, is_listed) {
                (true, _) => Ok(false),
                (_, true) => Err(L::WANTED.empty()),
                _ => layout.empty().map(|()| true),
            };
        }
        let mut documents = 0;
        while let Some(first) = self.peek_next(&mut splitter)? {
            let (offset, is_first) = (splitter.offset(), documents == 0);
            let other = if first == b'{' && splitter.look_ahead(2)?.get(1) != Some(&0) {
                layout.split(&mut splitter, self)?
            } else {
                let glance = splitter.look_ahead(GLANCE)?;
                let text = not_json(glance, L::WANTED);
                let is_json = serde_json::from_slice::<IgnoredAny>(glance).is_ok()
                    || (b"[\"".contains(&first)
                        && splitter.skip().is_ok()
                        && splitter.peek()?.is_none());
                if !(is_json || may_hold_anything && is_first) {
                    return Err(text.at(offset));
                }
                Some(if first == b'[' { Identity::Array } else { Identity::Unknown })
            };
            match other {
                Some(_) if self.discovered && is_first => return Ok(false),
                Some(other) => return Err(other.refusal(L::WANTED).at(offset)),
                None => documents += 1,
            }
        }
        self.flush().map(|()| true)
    }

    fn flush(&mut self) -> Result<()> {
        if self.batch.entries.is_empty() {
            return Ok(());
        }
        let next = Batch::new(self.batch.input, Arc::clone(&self.batch.origin));
        let batch = std::mem::replace(&mut self.batch, next);
        let weight = batch.bytes.len();
        self.queue.submit(batch, weight).inspect_err(|_| self.halted = true)
    }

    fn send(&mut self, event: Option<Event<Done, L::End>>, fault: Option<Error>) -> Result<()> {
        self.flush()?;
        self.queue
            .pass(Outcome { input: self.batch.input, event, fault, is_from_worker: false })
            .inspect_err(|_| self.halted = true)
    }
}

impl<L: Layout, Done> Feed<L> for Feeder<'_, L, Done> {
    fn origin(&self) -> &Origin {
        &self.batch.origin
    }

    fn is_discovered(&self) -> bool {
        self.discovered
    }

    fn push(&mut self, section: L::Section, piece: Piece<'_>) -> Result<()> {
        if self.batch.bytes.len() + piece.bytes.len() > BATCH {
            self.flush()?;
            self.batch.bytes.reserve(BATCH);
        }
        let start = self.batch.bytes.len();
        self.batch.bytes.extend_from_slice(piece.bytes);
        self.batch.entries.push((section, start..self.batch.bytes.len(), piece.offset));
        Ok(())
    }

    fn append(&mut self, piece: Piece<'_>) {
        if let Some((_, range, _)) = self.batch.entries.last_mut() {
            self.batch.bytes.push(b'\n');
            self.batch.bytes.extend_from_slice(piece.bytes);
            range.end = self.batch.bytes.len();
        }
    }

    fn peek_next(&mut self, splitter: &mut Splitter<'_>) -> Result<Option<u8>> {
        if self.is_pipe && splitter.is_drained() {
            self.send(Some(Event::Waiting), None)?;
            self.queue.drain().inspect_err(|_| self.halted = true)?;
        }
        splitter.peek()
    }

    fn warn(&mut self, warning: String) -> Result<()> {
        self.send(Some(Event::Warning(warning)), None)
    }

    fn end(&mut self, end: L::End) -> Result<()> {
        self.send(Some(Event::Part(Part::End(end))), None)?;
        let Origin { file, document } = &*self.batch.origin;
        self.batch.origin = Arc::new(Origin { file: file.clone(), document: document + 1 });
        Ok(())
    }
}
