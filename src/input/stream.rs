//! Drives every reader: cuts inputs into batches of entries, has workers turn each batch into a
//! result, and delivers the results in order.
//!
//! Nothing that follows a fault in an input is delivered, so the output is the same however the
//! entries were batched and however many threads worked on them.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::folder::holds_none;
use super::identify::{GLANCE, Identity, Wanted, not_json};
use super::source::Input;
use crate::error::{Error, Result, display_name};
use crate::json::{Parser, Piece, Splitter};
use crate::parallel::{self, Queue};

/// Enough work to be worth handing over, and little enough to stay in a core's cache.
const BATCH: usize = 128 << 10;

/// The document that an entry comes from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub file: String,
    /// Counted from 1.
    pub document: u64,
}

impl Origin {
    /// The input as a message names it.
    pub fn name(&self) -> &str {
        display_name(&self.file)
    }
}

/// One entry, as a worker gets it.
pub struct Entry<'a, Section> {
    pub origin: &'a Origin,
    pub section: &'a Section,
    pub bytes: &'a [u8],
}

/// What comes of reading, in the order of the input.
pub enum Event<Done, End> {
    Part(Part<Done, End>),
    Warning(String),
    Failed(Error),
}

pub enum Part<Done, End> {
    /// What the worker made of a batch of entries.
    Batch(Done),
    /// A document has been read to its closing brace.
    End(End),
}

/// What a reader knows about its format.
pub trait Layout: Sync {
    /// What a worker must be told about an entry.
    type Section: Send;
    /// What is known of a document once it has ended.
    type End: Send;
    const WANTED: Wanted;

    /// Feeds the entries of the coming document. If it is not what the tool reads, says what it is.
    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<Identity>>;

    /// What to make of an input that holds nothing.
    fn empty(&self) -> Result<()> {
        Err(Self::WANTED.empty())
    }
}

/// Where a reader puts what it cuts out.
pub trait Feed<L: Layout + ?Sized> {
    fn origin(&self) -> &Origin;
    /// Whether the input was found in a directory or a listing, and may hold anything.
    fn is_discovered(&self) -> bool;
    fn push(&mut self, section: L::Section, piece: Piece<'_>) -> Result<()>;
    /// Adds a line to the entry last pushed.
    fn append(&mut self, piece: Piece<'_>);
    fn warn(&mut self, warning: String) -> Result<()>;
    fn end(&mut self, end: L::End) -> Result<()>;
}

pub fn read<L: Layout, Done: Default + Send>(
    layout: &L,
    inputs: impl Iterator<Item = Result<Input>>,
    threads: usize,
    work: impl Fn(&mut Done, &mut Parser, Entry<'_, L::Section>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, L::End>) -> Result<()>,
) -> Result<()> {
    let mut failed = None;
    parallel::map(
        threads,
        |queue| {
            Feeder { queue, batch: Batch::new(0, Arc::default()), discovered: false, halted: false }
                .read_all(layout, inputs)
        },
        |batch: Batch<L::Section>| batch.work(&work),
        |outcome: Outcome<Done, L::End>| {
            if failed == Some(outcome.input) {
                return Ok(());
            }
            outcome.event.map_or(Ok(()), &mut deliver)?;
            let Some(error) = outcome.fault else { return Ok(()) };
            failed = Some(outcome.input);
            deliver(Event::Failed(error))
        },
    )
}

struct Batch<Section> {
    /// The input's number.
    input: usize,
    origin: Arc<Origin>,
    bytes: Vec<u8>,
    /// Each entry's place in `bytes`, and its offset in the input.
    entries: Vec<(Section, Range<usize>, u64)>,
}

struct Outcome<Done, End> {
    input: usize,
    event: Option<Event<Done, End>>,
    /// What ends the input.
    fault: Option<Error>,
}

impl<Section> Batch<Section> {
    fn new(input: usize, origin: Arc<Origin>) -> Batch<Section> {
        Batch { input, origin, bytes: Vec::new(), entries: Vec::new() }
    }

    fn work<Done: Default, End>(
        self,
        work: impl Fn(&mut Done, &mut Parser, Entry<'_, Section>) -> Result<()>,
    ) -> Outcome<Done, End> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::default());
        let mut done = Done::default();
        let result = PARSER.with_borrow_mut(|parser| {
            self.entries.iter().try_for_each(|(section, range, offset)| {
                let entry =
                    Entry { origin: &self.origin, section, bytes: &self.bytes[range.clone()] };
                work(&mut done, parser, entry)
                    .map_err(|error| error.at(*offset).in_file(&self.origin.file))
            })
        });
        Outcome {
            input: self.input,
            event: Some(Event::Part(Part::Batch(done))),
            fault: result.err(),
        }
    }
}

struct Feeder<'q, L: Layout, Done> {
    queue: &'q mut dyn Queue<Batch<L::Section>, Outcome<Done, L::End>>,
    batch: Batch<L::Section>,
    discovered: bool,
    /// The consumer has failed, so the error in hand is not the input's.
    halted: bool,
}

impl<L: Layout, Done> Feeder<'_, L, Done> {
    fn read_all(mut self, layout: &L, inputs: impl Iterator<Item = Result<Input>>) -> Result<()> {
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
        self.discovered = input.discovered;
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
        while let Some(first) = splitter.peek()? {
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
            .pass(Outcome { input: self.batch.input, event, fault })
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
