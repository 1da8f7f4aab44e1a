//! Reads plans, and rows where a tool takes those too, on the shared stream.

use super::change::Planned;
use super::layout::{Ended, PlanLayout, Section};
use super::notices;
use crate::diff;
use crate::error::{Code, Error, Result};
use crate::input::stream::{self, Entry, Event, Part};
use crate::input::{Input, Wanted};
use crate::json::Parser;
use crate::mask::Rules;
use crate::row::{Action, Counts, Resource, Row, Source, Summary};

#[derive(Default)]
pub struct Options<'a> {
    /// Give the changes made outside Terraform too.
    pub drift: bool,
    /// Give the no-ops too.
    pub unchanged: bool,
    /// An errored plan is no error.
    pub allow_errored: bool,
    /// The caller shows what the summary says, so it needs no warnings.
    pub shows_notices: bool,
    pub rules: Rules,
    pub diff: diff::Options,
    pub rows: Rows,
    /// Keep the attribute rows of one resource together, as one item.
    pub whole_resources: bool,
    /// Changes whose action fails this test may be left unparsed, and then go uncounted.
    pub actions: Option<&'a (dyn Fn(Action) -> bool + Sync)>,
}

/// Whether rows may stand in for a plan.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rows {
    #[default]
    Refused,
    /// And so an empty input is no rows.
    Accepted,
    /// But an empty input might be a command that died, and is an error.
    AtLeastOne,
    /// But an empty input is an error as it is for a plan, since among others it would go unseen.
    UnlessEmpty,
}

impl Rows {
    pub(super) fn empty(self) -> Result<()> {
        let doubt = "the input is empty, as it is both for a plan without changes and when the command \
                     before this one has died. Give the plan itself to this tool, or add --allow-empty";
        match self {
            Rows::Refused | Rows::UnlessEmpty => Err(Wanted::Plan.empty()),
            Rows::Accepted => Ok(()),
            Rows::AtLeastOne => Err(Error::new(Code::EmptyInput, doubt)),
        }
    }
}

/// What a worker is given.
pub enum Item<'a> {
    Planned(Box<Planned<'a>>),
    /// One row that was read back, or under `whole_resources` the attribute rows of one resource.
    Rows(Vec<Row<'a>>),
}

impl Item<'_> {
    /// The whole row of a planned change.
    pub fn compare(self) -> Option<Resource> {
        match self {
            Item::Planned(planned) => {
                Some(Resource { attributes: planned.attributes(), ..planned.resource })
            }
            Item::Rows(_) => None,
        }
    }

    /// Whether it is a plan's drift, as against a row that says it was.
    pub fn is_planned_drift(&self) -> bool {
        matches!(self, Item::Planned(planned) if planned.resource.source == Source::Drift)
    }
}

/// Runs `work` on each item, on any thread, and delivers what it makes of each batch, and each
/// plan's summary, in order. A bad input is an [`Event::Failed`]; only `deliver` ends the run.
pub fn read<Done: Default + Send>(
    inputs: impl Iterator<Item = Result<Input>>,
    options: &Options<'_>,
    threads: usize,
    work: impl Fn(&mut Done, Item<'_>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, Summary>) -> Result<()>,
) -> Result<()> {
    let work = |(done, counts): &mut (Done, Counts),
                parser: &mut Parser,
                entry: Entry<'_, Section>| {
        if let Section::Rows = entry.section {
            let lines = entry.bytes.split(|&byte| byte == b'\n');
            let rows = if options.whole_resources {
                lines.map(Row::read_back).collect::<Result<_>>()?
            } else {
                vec![Row::read_back(entry.bytes)?]
            };
            return work(done, Item::Rows(rows));
        }
        let document = parser.parse(entry.bytes)?;
        let planned = Planned::read(document.root(), entry.section, entry.origin, options, counts)?;
        planned.map_or(Ok(()), |planned| work(done, Item::Planned(Box::new(planned))))
    };
    let mut counts = Counts::default();
    stream::read(&PlanLayout(options), inputs, threads, work, |event| match event {
        Event::Part(Part::Batch((done, more))) => {
            counts += more;
            deliver(Event::Part(Part::Batch(done)))
        }
        Event::Part(Part::End(ended)) => {
            let summary = conclude(ended, std::mem::take(&mut counts));
            let failed = summary.has_errored() && !options.allow_errored;
            let error = failed.then(|| Event::Failed(notices::errored(&summary)));
            let warnings = notices::warnings(&summary).into_iter().map(Event::Warning);
            warnings
                .filter(|_| !options.shows_notices)
                .chain([Event::Part(Part::End(summary))])
                .chain(error)
                .try_for_each(&mut deliver)
        }
        Event::Warning(warning) => deliver(Event::Warning(warning)),
        Event::Waiting => deliver(Event::Waiting),
        Event::Failed(error) => {
            counts = Counts::default();
            deliver(Event::Failed(error))
        }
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
