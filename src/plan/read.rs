//! Reads plans, and rows where a tool takes those too, on the shared stream.

use super::change::{ChangeReader, Planned};
use super::entry::{EntryForm, EntryKind};
use super::envelope::Member;
use super::format::PlanFormat;
use super::jobs::{EndedPlan, PlanJob};
use super::json_entry::{JsonEntry, each_entry};
use super::notices;
use super::reading::{Notices, PlanReading};
use super::search::PlanSource;
use crate::engine::{self, Entry, Event, Part};
use crate::error::{Result, display_name};
use crate::input::Input;
use crate::row::{Counts, Row, Source, Summary};
use crate::secrets::{KnownSecrets, Searches, Shown};

/// One change, or rows that were read back, as a worker receives them.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each change")]
pub enum Item<'a> {
    Planned(Planned<'a>),
    /// One row that was read back, or under `whole_resources` the attribute rows of one resource.
    Rows(Vec<Row<'a>>),
}

impl Item<'_> {
    /// Whether it is a change of a plan that was made outside Terraform.
    pub fn is_drift(&self) -> bool {
        matches!(self, Item::Planned(planned) if planned.change.source == Source::Drift)
    }
}

/// Runs `work` on each item, on any thread, and delivers what it makes of each batch, and each
/// plan's summary, in order. A bad input is an [`Event::Failed`]; only `deliver` ends the run.
pub fn read<Done: Default + Send>(
    inputs: impl Iterator<Item = Result<Input>>,
    reading: &PlanReading<'_>,
    threads: usize,
    work: impl Fn(&mut Done, Item<'_>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, Summary>) -> Result<()>,
) -> Result<()> {
    let work = |(done, tally): &mut (Done, Tally), job: Entry<'_, PlanJob>| {
        run(&job, reading, tally, &mut |item| work(done, item))
    };
    let shown = match reading.shown {
        Shown::NoValues if reading.wants_causes() => Shown::FewValues,
        shown => shown,
    };
    let format = PlanFormat { reading, searches: Searches::new(&reading.policy, shown) };
    let mut tally = Tally::default();
    engine::read(&format, inputs, threads, work, |event| match event {
        Event::Part(Part::Batch((done, more))) => {
            tally.add(more);
            deliver(Event::Part(Part::Batch(done)))
        }
        Event::Part(Part::End(ended)) => match conclude(ended, std::mem::take(&mut tally), reading)
        {
            Ok(summary) => announce(summary, reading, &mut deliver),
            Err(error) => deliver(Event::Failed(error)),
        },
        Event::Failed(error) => {
            tally = Tally::default();
            deliver(Event::Failed(error))
        }
        Event::Warning(warning) => deliver(Event::Warning(warning)),
        Event::Waiting => deliver(Event::Waiting),
    })
}

/// The parts of a plan's summary that the workers count.
#[derive(Default)]
struct Tally {
    counts: Counts,
    withheld: u64,
    module_sizes: Vec<(String, usize)>,
}

impl Tally {
    fn add(&mut self, mut more: Tally) {
        self.counts += more.counts;
        self.withheld += more.withheld;
        self.module_sizes.append(&mut more.module_sizes);
    }

    fn count_object(&mut self, entry: &JsonEntry<'_>) -> Result<()> {
        match (entry.text(Member::Module)?, self.module_sizes.last_mut()) {
            (Some(module), Some((last, count))) if *last == module => *count += 1,
            (module, _) => self.module_sizes.extend(module.map(|it| (it.into_owned(), 1))),
        }
        Ok(())
    }
}

fn run(
    job: &Entry<'_, PlanJob>,
    reading: &PlanReading<'_>,
    tally: &mut Tally,
    work: &mut dyn FnMut(Item<'_>) -> Result<()>,
) -> Result<()> {
    let (entry, plan, code) = match job.section {
        PlanJob::Read(entry, plan, code) => (entry, plan.as_deref(), code.as_deref()),
        PlanJob::ReadAgain(entry, plan, ..) => (entry, Some(&**plan), None),
        PlanJob::Search(search) => return search.run(job.bytes, job.origin, reading),
        PlanJob::ScanAhead(scan) => {
            scan.run();
            return Ok(());
        }
        PlanJob::FindFile(code, address) => {
            code.configuration().into_iter().for_each(|it| it.find_file(address));
            return Ok(());
        }
        PlanJob::Rows => {
            let rows = job.bytes.split(|&byte| reading.needs.whole_resources && byte == b'\n');
            return work(Item::Rows(rows.map(Row::read_back).collect::<Result<_>>()?));
        }
    };
    let (origin, wants_unchanged) = (job.origin, reading.needs.unchanged);
    let secrets = match plan.filter(|_| reading.shown == Shown::Values) {
        Some(plan) => plan.secrets(origin, reading)?,
        None => KnownSecrets::none(),
    };
    let reader = ChangeReader { entry, origin, reading, plan, secrets, code, wants_unchanged };
    let (EntryForm::Json, Some(level)) = (&entry.form, entry.kind.level()) else {
        tally.withheld += reader.read(&mut tally.counts, |planned| work(Item::Planned(planned)))?;
        return Ok(());
    };
    let read = |json: &mut JsonEntry<'_>| {
        if reading.is_report() && entry.kind == EntryKind::Change(Source::Plan) {
            tally.count_object(json)?;
        }
        if !json.gives_row(reading)? {
            return Ok(());
        }
        reader.read_json(json, &mut tally.counts, |planned| work(Item::Planned(planned)))
    };
    match job.section {
        PlanJob::ReadAgain(.., run, replay) => run.read(replay, read),
        _ => each_entry(&entry.kind, level, job.bytes, &[], read),
    }
}

fn conclude(ended: EndedPlan, tally: Tally, reading: &PlanReading<'_>) -> Result<Summary> {
    if let Some(PlanSource::Json(replay)) = ended.plan.as_ref().map(|it| &it.source) {
        replay.check().map_err(|error| error.in_file(&ended.origin.file))?;
    }
    let Tally { counts: changes, withheld, module_sizes } = tally;
    let mut summary = Summary { withheld, ..ended.summary };
    summary.counts += changes;
    summary.module_sizes.extend(module_sizes);
    // Drift is a change only in a refresh-only plan, which Terraform then calls applyable.
    let refreshes = summary.applyable.unwrap_or(summary.counts.drift > 0 && !ended.lists_changes);
    summary.is_refresh_only = refreshes && summary.counts.drift > 0 && !ended.lists_changes;
    summary.has_changes =
        changes != Counts::default() || summary.counts.invocations > 0 || refreshes;
    let has_problems = summary.checks.iter().any(|check| !check.problems.is_empty());
    let lists_code = reading.shown == Shown::Values && reading.wants_code();
    let has_errors =
        reading.shown == Shown::Values && (reading.follows_apply || summary.has_errored());
    if let Some(plan) = ended.plan.filter(|_| has_problems || lists_code || has_errors) {
        let secrets = plan.secrets(&ended.origin, reading);
        summary.secrets = secrets.map_err(|error| error.in_file(&summary.file))?.clone();
    }
    notices::mask_checks(&mut summary.checks, &reading.policy, &summary.secrets);
    Ok(summary)
}

/// Delivers a plan's summary, after its warnings and before its error.
fn announce<Done>(
    summary: Summary,
    reading: &PlanReading<'_>,
    mut deliver: impl FnMut(Event<Done, Summary>) -> Result<()>,
) -> Result<()> {
    let mut warnings =
        if reading.notices == Notices::Report { Vec::new() } else { notices::warnings(&summary) };
    warnings.extend(
        (summary.is_masked_copy && reading.needs.real_values)
            .then(|| notices::masked_copy(&summary)),
    );
    let problem = reading.adds_code.then(|| summary.code.problem()).flatten();
    warnings.extend(
        problem.map(|it| {
            format!("{}: `code` is missing: {}", display_name(&summary.file), it.message())
        }),
    );
    warnings.into_iter().try_for_each(|warning| deliver(Event::Warning(warning)))?;
    let failure =
        (summary.has_errored() && !reading.allow_errored).then(|| notices::errored(&summary));
    deliver(Event::Part(Part::End(summary)))?;
    failure.map_or(Ok(()), |error| deliver(Event::Failed(error)))
}
