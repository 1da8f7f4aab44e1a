//! Drives every reader: cuts inputs into batches of entries, has workers turn each batch into a
//! result, and delivers the results in order.
//!
//! Nothing that follows a fault in an input is delivered, so the output is the same however the
//! entries were batched and however many threads worked on them.

mod batch;
mod documents;
mod feeder;
mod format;
mod gathering;
mod replay;
mod spares;

pub use format::{DocumentReader, Entry, Event, Feed, Origin, Part};
pub use gathering::{Gathering, Ticket};
pub use replay::{Replay, SharedReplay};
pub use spares::Spares;

use foldhash::HashMap;

use crate::error::Result;
use crate::input::Input;
use crate::parallel;
use batch::{Batch, Outcomes};
use feeder::Feeder;

pub fn read<F: DocumentReader, Done: Default + Send>(
    format: &F,
    inputs: impl Iterator<Item = Result<Input>>,
    threads: usize,
    work: impl Fn(&mut Done, Entry<'_, F::Section>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, F::End>) -> Result<()>,
) -> Result<()> {
    // For each input that has failed, the number of the document with the fault.
    let mut faults: HashMap<usize, u64> = HashMap::default();
    parallel::map(
        threads,
        |queue| Feeder::new(queue).read_all(format, documents::read, inputs),
        |batch: Batch<F, Done>| batch.work(&work),
        |outcomes: Outcomes<F, Done>| {
            for ((input, document), event) in outcomes {
                if faults.get(&input).is_none_or(|&faulty| document < faulty) {
                    let event = event?;
                    faults.extend(matches!(event, Event::Failed(_)).then_some((input, document)));
                    deliver(event)?;
                }
            }
            Ok(())
        },
    )
}
