//! The traits between the stream and the reader of a format.

use std::sync::Arc;

use super::replay::Recording;
use crate::error::{Error, Result, display_name};
use crate::input::{DocumentKind, LocalFile, StackNames, Wanted};
use crate::json::{Piece, Splitter};
use crate::saved::{Archive, SavedPlan};

/// The document that an entry comes from.
#[derive(Clone, Default)]
pub struct Origin {
    pub file: String,
    /// The stack that the document belongs to.
    pub stack: StackNames,
    /// Counted from 1.
    pub document: u64,
    /// The document itself, if it is a saved plan.
    pub saved: Option<Arc<SavedPlan>>,
    /// Whether it is stored encrypted.
    pub was_encrypted: bool,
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
    /// Where the bytes start in their input.
    pub offset: u64,
}

/// The results of reading, in the order of the input.
pub enum Event<Done, End> {
    Part(Part<Done, End>),
    Warning(String),
    Failed(Error),
    /// All so far has been delivered, and a pipe is about to be waited for.
    Waiting,
}

impl<Done, End> Event<Done, End> {
    /// An error from `change` is a fault of the input.
    pub fn map<D, E>(
        self,
        change: impl FnOnce(Part<Done, End>) -> Result<Part<D, E>>,
    ) -> Event<D, E> {
        match self {
            Event::Part(part) => change(part).map_or_else(Event::Failed, Event::Part),
            Event::Warning(warning) => Event::Warning(warning),
            Event::Failed(error) => Event::Failed(error),
            Event::Waiting => Event::Waiting,
        }
    }
}

pub enum Part<Done, End> {
    /// A worker's result for a batch of entries.
    Batch(Done),
    /// A document has been read to its closing brace.
    End(End),
}

/// The reader of one format: plans, their copies, or states.
pub trait DocumentReader: Sync {
    /// The job that a worker gets with an entry's bytes.
    type Section: Send;
    /// The facts about a document that are known once it has ended.
    type End: Send;
    /// A document that has been searched for secrets, and whose entries have yet to be fed.
    type Searched;
    const WANTED: Wanted;

    /// Feeds the entries of the coming document. If it is not what the tool reads, says what it is.
    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<DocumentKind>>;

    /// Feeds what the tool reads of a saved plan.
    fn split_saved(
        &self,
        archive: Arc<Archive>,
        plan: &SavedPlan,
        feed: &mut dyn Feed<Self>,
    ) -> Result<()>;

    /// Feeds the entries of a document that was postponed, and ends it.
    fn resume(&self, searched: Self::Searched, feed: &mut dyn Feed<Self>) -> Result<()>;

    /// Whether what an encrypted state keeps in clear will do, if it cannot be decrypted.
    fn reads_labels(&self) -> bool {
        false
    }

    /// The outcome for an input that holds nothing.
    fn empty(&self) -> Result<()> {
        Err(Self::WANTED.empty())
    }
}

/// The stream into which a reader puts the entries that it cuts out.
pub trait Feed<F: DocumentReader + ?Sized> {
    fn origin(&self) -> &Origin;
    /// Whether the input was found in a directory or a listing, and may hold anything.
    fn is_discovered(&self) -> bool;
    /// The input's file, while its first document is being read, unless that had to be decrypted or is a saved plan.
    fn file(&self) -> Option<&Arc<LocalFile>>;
    /// Makes the coming document one that can be read again.
    fn record(&mut self, splitter: &mut Splitter<'_>) -> Result<Recording>;
    /// Has the document resumed after the last input has been searched, in place of ending it now.
    fn postpone(&mut self, searched: F::Searched);
    fn push(&mut self, section: F::Section, piece: Piece<'_>) -> Result<()>;
    /// Adds an entry with the section of the last one, unless their batch is full. That spares each
    /// of many small entries a section of its own, whose shared counts the threads would contend for.
    fn push_alike(&mut self, piece: Piece<'_>) -> bool;
    /// Counts bytes that the entries pushed so far keep in memory outside their batch.
    fn weigh(&mut self, bytes: usize) -> Result<()>;
    /// Hands the entries pushed so far to the workers, though their batch is not full.
    fn flush(&mut self) -> Result<()>;
    /// Adds a line to the entry last pushed.
    fn append(&mut self, piece: Piece<'_>);
    fn warn(&mut self, warning: String) -> Result<()>;
    fn end(&mut self, end: F::End) -> Result<()>;
    /// The first byte of the next document or row. If a pipe has none yet, all so far is delivered first.
    fn peek_next(&mut self, splitter: &mut Splitter<'_>) -> Result<Option<u8>>;
}
