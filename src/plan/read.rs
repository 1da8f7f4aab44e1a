//! Reads plans, and rows where a tool takes those too, on the shared stream.

use super::change::Planned;
use super::notices;
use super::parts::{Ended, PlanSection};
use super::reading::PlanReading;
use super::saved;
use super::sections::PlanFormat;
use crate::engine::{self, Entry, Event, Part};
use crate::error::Result;
use crate::input::Input;
use crate::row::{Counts, Row, Summary};

/// What a worker is given.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each change")]
pub enum Item<'a> {
    Planned(Planned<'a>),
    /// One row that was read back, or under `whole_resources` the attribute rows of one resource.
    Rows(Vec<Row<'a>>),
}

/// Runs `work` on each item, on any thread, and delivers what it makes of each batch, and each
/// plan's summary, in order. A bad input is an [`Event::Failed`]; only `deliver` ends the run.
pub fn read<Done: Default + Send>(
    inputs: impl Iterator<Item = Result<Input>>,
    options: &PlanReading<'_>,
    threads: usize,
    work: impl Fn(&mut Done, Item<'_>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, Summary>) -> Result<()>,
) -> Result<()> {
    let work = |(done, counts, withheld): &mut (Done, Counts, u64),
                entry: Entry<'_, PlanSection>| match entry.section {
        PlanSection::Change(change) => {
            change.read(entry.bytes, entry.origin, options, counts, |planned| {
                work(done, Item::Planned(planned))
            })
        }
        PlanSection::Saved(change, secrets) => {
            let take = |planned: Planned<'_>| work(done, Item::Planned(planned));
            *withheld += saved::read(change, secrets.clone(), entry.origin, options, counts, take)?;
            Ok(())
        }
        PlanSection::Rows if options.whole_resources => {
            let rows = entry.bytes.split(|&byte| byte == b'\n').map(Row::read_back);
            work(done, Item::Rows(rows.collect::<Result<_>>()?))
        }
        PlanSection::Rows => work(done, Item::Rows(vec![Row::read_back(entry.bytes)?])),
    };
    let (mut counts, mut withheld) = (Counts::default(), 0);
    engine::read(&PlanFormat(options), inputs, threads, work, |event| {
        let event = event.map(|part| match part {
            Part::Batch((done, more, more_withheld)) => {
                counts += more;
                withheld += more_withheld;
                Part::Batch(done)
            }
            Part::End(ended) => Part::End(Summary {
                withheld: std::mem::take(&mut withheld),
                ..conclude(ended, std::mem::take(&mut counts))
            }),
        });
        let mut failure = None;
        match &event {
            Event::Part(Part::End(summary)) => {
                for warning in
                    notices::warnings(summary).into_iter().filter(|_| !options.shows_notices)
                {
                    deliver(Event::Warning(warning))?;
                }
                if summary.is_masked_copy && options.needs_real_values {
                    deliver(Event::Warning(notices::masked_copy(summary)))?;
                }
                failure = (summary.has_errored() && !options.allow_errored)
                    .then(|| notices::errored(summary));
            }
            Event::Failed(_) => (counts, withheld) = (Counts::default(), 0),
            _ => {}
        }
        deliver(event)?;
        failure.map_or(Ok(()), |error| deliver(Event::Failed(error)))
    })
}

fn conclude(Ended { mut summary, lists_changes }: Ended, changes: Counts) -> Summary {
    summary.counts += changes;
    // Drift is a change only in a refresh-only plan, which Terraform then calls applyable.
    let refreshes = summary.applyable.unwrap_or(summary.counts.drift > 0 && !lists_changes);
    summary.has_changes =
        changes != Counts::default() || summary.counts.invocations > 0 || refreshes;
    summary
}
