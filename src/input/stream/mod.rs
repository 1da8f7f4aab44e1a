//! Drives every reader: cuts inputs into batches of entries, has workers turn each batch into a
//! result, and delivers the results in order.
//!
//! Nothing that follows a fault in an input is delivered, so the output is the same however the
//! entries were batched and however many threads worked on them.

mod batch;
mod feeder;
mod layout;

pub use layout::{Entry, Event, Feed, Layout, Origin, Part};

use super::source::Input;
use crate::error::{Code, Result};
use crate::json::Parser;
use crate::parallel;
use batch::{Batch, Outcome};
use feeder::Feeder;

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
        |queue| Feeder::new(queue).read_all(layout, inputs),
        |batch: Batch<L::Section>| batch.work(&work),
        |outcome: Outcome<Done, L::End>| {
            if failed == Some(outcome.input) {
                return Ok(());
            }
            outcome.event.map_or(Ok(()), &mut deliver)?;
            let Some(error) = outcome.fault else { return Ok(()) };
            // A worker's usage error is the flags' fault, and every other input would only repeat it.
            if outcome.is_from_worker && error.code() == Code::Usage {
                return Err(error);
            }
            failed = Some(outcome.input);
            deliver(Event::Failed(error))
        },
    )
}
