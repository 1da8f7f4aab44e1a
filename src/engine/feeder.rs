//! The reading thread: goes through the inputs, and queues their entries in batches.

use std::sync::{Arc, Weak};

use super::batch::{Batch, BatchStep, Position};
use super::format::{DocumentReader, Event, Feed, Origin, Part};
use super::replay::Recording;
use crate::error::{Error, Result};
use crate::input::{Input, LocalFile, StackNames, holds_none};
use crate::json::{Piece, Splitter};
use crate::parallel::Queue;
use crate::saved::{Archive, SavedPlan};

/// Enough work to be worth handing over, and little enough to stay in a core's cache.
const BATCH: usize = 128 << 10;
/// A saved plan's entry is about half the size of its JSON, and every entry that is read again gives a row.
const OUTSIDE_BATCH: usize = BATCH / 2;
/// The first saved plan is often the only one. Smaller batches share it better among the threads,
/// and their rows touch fewer new pages.
const FIRST_SAVED_BATCH: usize = 16 << 10;
/// Documents with no entries must not pile up in one batch either.
const MAX_STEPS: usize = 256;

pub struct Feeder<'q, F: DocumentReader, Done> {
    queue: &'q mut dyn Queue<Batch<F, Done>>,
    batch: Batch<F, Done>,
    /// The number of the input that is being read.
    input: usize,
    origin: Arc<Origin>,
    /// The input's file, while what is being read is that file's own text.
    file: Option<Arc<LocalFile>>,
    /// The saved plan that the input is, as it is stored and inflated.
    saved: Option<(Arc<Archive>, Arc<SavedPlan>)>,
    postponed: Vec<Postponed<F>>,
    discovered: bool,
    is_pipe: bool,
    /// The consumer has failed, so the error in hand is not the input's.
    halted: bool,
}

/// A document that is read only after all inputs have been searched.
struct Postponed<F: DocumentReader> {
    input: usize,
    origin: Origin,
    /// A saved plan waits deflated, since there may be hundreds.
    saved: Option<(Arc<Archive>, Weak<SavedPlan>)>,
    searched: F::Searched,
}

impl<'q, F: DocumentReader, Done: Default> Feeder<'q, F, Done> {
    pub fn new(queue: &'q mut dyn Queue<Batch<F, Done>>) -> Self {
        Feeder {
            queue,
            batch: Batch::new(),
            input: 0,
            origin: Arc::default(),
            file: None,
            saved: None,
            postponed: Vec::new(),
            discovered: false,
            is_pipe: false,
            halted: false,
        }
    }

    /// `read` goes through one input, and gives false if it is skipped for holding something else.
    pub fn read_all(
        mut self,
        format: &F,
        read: fn(&F, Input, &mut Self) -> Result<bool>,
        inputs: impl Iterator<Item = Result<Input>>,
    ) -> Result<()> {
        let mut skipped = 0;
        let mut inputs = inputs.peekable();
        let mut listing_has_some = false;
        while let Some(input) = inputs.next() {
            self.input += 1;
            let listing = input.as_ref().ok().and_then(|input| input.listing.clone());
            let read_one = |input: Input| {
                self.start_input(&input)?;
                read(format, input, &mut self).map_err(|error| error.in_file(&self.origin.file))
            };
            match input.and_then(read_one) {
                Ok(false) => skipped += 1,
                Ok(true) => listing_has_some = true,
                Err(error) if self.halted => return Err(error),
                Err(error) => {
                    listing_has_some = true;
                    self.send(Event::Failed(error))?;
                }
            }
            let Some(listing) = listing else {
                listing_has_some = false;
                continue;
            };
            let goes_on =
                matches!(inputs.peek(), Some(Ok(next)) if next.listing.as_ref() == Some(&listing));
            if !goes_on && !std::mem::take(&mut listing_has_some) {
                self.send(Event::Failed(holds_none(&listing, F::WANTED.noun())))?;
            }
        }
        let inputs = self.input;
        for postponed in std::mem::take(&mut self.postponed) {
            match self.resume(format, postponed) {
                Err(error) if self.halted => return Err(error),
                Err(error) => self.send(Event::Failed(error.in_file(&self.origin.file)))?,
                Ok(()) => {}
            }
        }
        self.input = inputs + 1;
        match skipped {
            0 => {}
            1 => self.warn(format!("skipped 1 file that is not a {}", F::WANTED.noun()))?,
            _ => {
                self.warn(format!("skipped {skipped} files that are not {}s", F::WANTED.noun()))?
            }
        }
        self.drain()
    }

    fn start_input(&mut self, input: &Input) -> Result<()> {
        (self.discovered, self.is_pipe) = (input.discovered, input.is_pipe);
        (self.file, self.saved) = (input.local.clone(), None);
        let (file, stack) = (input.name.clone(), StackNames::of(input));
        self.origin = Arc::new(Origin { file, stack, document: 1, ..Origin::default() });
        input.warning.clone().map_or(Ok(()), |warning| self.warn(warning))
    }

    pub(super) fn read_saved(&mut self, format: &F, archive: Archive) -> Result<()> {
        // A plan of several batches will need the threads, which can start while it is inflated.
        if archive.plan_size() > BATCH as u64 {
            self.queue.start_threads().inspect_err(|_| self.halted = true)?;
        }
        let (plan, archive) = (Arc::new(SavedPlan::read(&archive)?), Arc::new(archive));
        (self.file, self.saved) = (None, Some((Arc::clone(&archive), Arc::clone(&plan))));
        Arc::make_mut(&mut self.origin).saved = Some(Arc::clone(&plan));
        format.split_saved(archive, &plan, self).map_err(Error::nowhere)?;
        // One entry in a batch keeps its whole plan in memory.
        self.weigh(plan.size())
    }

    fn resume(&mut self, format: &F, postponed: Postponed<F>) -> Result<()> {
        let Postponed { input, origin, saved, searched } = postponed;
        (self.input, self.origin) = (input, Arc::new(origin));
        let Some((archive, plan)) = saved else { return format.resume(searched, self) };
        let plan = plan.upgrade().map_or_else(|| SavedPlan::read(&archive).map(Arc::new), Ok)?;
        Arc::make_mut(&mut self.origin).saved = Some(Arc::clone(&plan));
        format.resume(searched, self).map_err(Error::nowhere)?;
        self.weigh(plan.size())
    }

    /// Says that the coming documents are not the file's own text, and so cannot be read from it again.
    pub(super) fn forget_file(&mut self) {
        self.file = None;
    }

    pub(super) fn note_encryption(&mut self) {
        Arc::make_mut(&mut self.origin).was_encrypted = true;
    }

    fn position(&self) -> Position {
        (self.input, self.origin.document)
    }

    fn start_next_document(&mut self) {
        let Origin { file, stack, document, .. } = (*self.origin).clone();
        self.origin = Arc::new(Origin { file, stack, document: document + 1, ..Origin::default() });
    }

    /// Has all that was read so far delivered.
    fn drain(&mut self) -> Result<()> {
        let batch = std::mem::replace(&mut self.batch, Batch::new());
        self.queue.drain_with(batch).inspect_err(|_| self.halted = true)
    }

    fn send(&mut self, event: Event<Done, F::End>) -> Result<()> {
        self.batch.steps.push((self.position(), BatchStep::Event(event)));
        if self.batch.steps.len() < MAX_STEPS { Ok(()) } else { self.flush() }
    }
}

impl<F: DocumentReader, Done: Default> Feed<F> for Feeder<'_, F, Done> {
    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn is_discovered(&self) -> bool {
        self.discovered
    }

    fn file(&self) -> Option<&Arc<LocalFile>> {
        self.file.as_ref().filter(|_| self.origin.document == 1)
    }

    fn record(&mut self, splitter: &mut Splitter<'_>) -> Result<Recording> {
        // To reach a later document of a gzipped file, all those before it would be unpacked again.
        if self.origin.document == 2
            && let Some(file) = &self.file
            && !file.is_plain_text()?
        {
            self.file = None;
        }
        Ok(Recording::start(splitter, self.file.clone()))
    }

    fn postpone(&mut self, searched: F::Searched) {
        let origin = Origin { saved: None, ..(*self.origin).clone() };
        let saved = self.saved.as_ref().filter(|_| self.origin.saved.is_some());
        let saved = saved.map(|(archive, plan)| (Arc::clone(archive), Arc::downgrade(plan)));
        self.postponed.push(Postponed { input: self.input, origin, saved, searched });
        self.start_next_document();
    }

    fn push(&mut self, section: F::Section, piece: Piece<'_>) -> Result<()> {
        if self.batch.bytes.len() + piece.bytes.len() > BATCH {
            self.flush()?;
        }
        let entry = (Some(section), self.batch.store(piece.bytes), piece.offset);
        let position = self.position();
        match self.batch.steps.last_mut() {
            Some((_, BatchStep::Entries(origin, entries))) if Arc::ptr_eq(origin, &self.origin) => {
                entries.push(entry)
            }
            _ => self
                .batch
                .steps
                .push((position, BatchStep::Entries(Arc::clone(&self.origin), vec![entry]))),
        }
        Ok(())
    }

    fn push_alike(&mut self, piece: Piece<'_>) -> bool {
        let Batch { bytes, steps, .. } = &mut self.batch;
        let Some((_, BatchStep::Entries(_, entries))) = steps.last_mut() else { return false };
        let place = bytes.len()..bytes.len() + piece.bytes.len();
        let fits = place.end <= BATCH;
        if fits {
            bytes.extend_from_slice(piece.bytes);
            entries.push((None, place, piece.offset));
        }
        fits
    }

    fn weigh(&mut self, bytes: usize) -> Result<()> {
        if !self.batch.steps.is_empty() {
            self.batch.outside += bytes;
        }
        let is_first_saved = self.input == 1 && self.origin.saved.is_some();
        let limit = if is_first_saved { FIRST_SAVED_BATCH } else { OUTSIDE_BATCH };
        if self.batch.outside < limit { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        if self.batch.steps.is_empty() {
            return Ok(());
        }
        let batch = std::mem::replace(&mut self.batch, Batch::new());
        // The rows of JSON can take three times its bytes. A saved plan's weight is mostly the plan itself.
        let factor = if self.origin.saved.is_some() { 1 } else { 2 };
        let weight = factor * (batch.bytes.len() + batch.outside);
        self.queue.submit(batch, weight).inspect_err(|_| self.halted = true)
    }

    fn append(&mut self, piece: Piece<'_>) {
        if let Some((_, BatchStep::Entries(_, entries))) = self.batch.steps.last_mut()
            && let Some((_, range, _)) = entries.last_mut()
        {
            self.batch.bytes.push(b'\n');
            self.batch.bytes.extend_from_slice(piece.bytes);
            range.end = self.batch.bytes.len();
        }
    }

    fn peek_next(&mut self, splitter: &mut Splitter<'_>) -> Result<Option<u8>> {
        if self.is_pipe && splitter.is_drained() {
            self.send(Event::Waiting)?;
            self.drain()?;
        }
        splitter.peek()
    }

    fn warn(&mut self, warning: String) -> Result<()> {
        self.send(Event::Warning(warning))
    }

    fn end(&mut self, end: F::End) -> Result<()> {
        self.send(Event::Part(Part::End(end)))?;
        self.start_next_document();
        // A document's rows wait for its search. If each batch ended inside a small document, every
        // batch would wait for the one before it, and only one thread would work.
        if self.batch.bytes.len() + self.batch.outside > BATCH / 2 { self.flush() } else { Ok(()) }
    }
}
