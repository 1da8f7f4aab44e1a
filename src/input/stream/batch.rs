//! Some entries of one document, as one job for a worker.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::layout::{Entry, Event, Origin, Part};
use crate::error::{Code, Error, Result};
use crate::json::Parser;

pub struct Batch<Section> {
    /// The input's number.
    pub input: usize,
    pub origin: Arc<Origin>,
    pub bytes: Vec<u8>,
    /// Each entry's place in `bytes`, and its offset in the input.
    pub entries: Vec<(Section, Range<usize>, u64)>,
}

pub struct Outcome<Done, End> {
    pub input: usize,
    pub event: Option<Event<Done, End>>,
    /// What ends the input.
    pub fault: Option<Error>,
    pub is_from_worker: bool,
}

impl<Section> Batch<Section> {
    pub fn new(input: usize, origin: Arc<Origin>) -> Batch<Section> {
        Batch { input, origin, bytes: Vec::new(), entries: Vec::new() }
    }

    pub fn work<Done: Default, End>(
        self,
        work: impl Fn(&mut Done, &mut Parser, Entry<'_, Section>) -> Result<()>,
    ) -> Outcome<Done, End> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::default());
        let mut done = Done::default();
        let result = PARSER.with_borrow_mut(|parser| {
            self.entries.iter().try_for_each(|(section, range, offset)| {
                let entry =
                    Entry { origin: &self.origin, section, bytes: &self.bytes[range.clone()] };
                work(&mut done, parser, entry).map_err(|error| match error.code() {
                    Code::Usage => error,
                    _ => error.at(*offset).in_file(&self.origin.file),
                })
            })
        });
        Outcome {
            input: self.input,
            event: Some(Event::Part(Part::Batch(done))),
            fault: result.err(),
            is_from_worker: true,
        }
    }
}
