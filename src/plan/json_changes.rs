//! Feeds the changes of plan JSON to the workers.
//!
//! If the tool shows no values, the changes stream. Otherwise the first pass only searches the plan
//! and notes where its changes lie, and the second reads those again.

use std::sync::Arc;

use super::entry::{EntryForm, EntryKind, PlanEntry, PlanPart};
use super::jobs::{EndedPlan, PlanJob, TakesPlanJobs};
use super::json::{JsonPlan, JsonScan};
use super::noted_run::NotedRun;
use super::prior_objects::PriorObjects;
use super::reading::PlanReading;
use super::scan_ahead::ScanAhead;
use super::search::{Plan, PlanSearch, PlanSource};
use crate::engine::{Feed, Replay, SharedReplay};
use crate::error::Result;
use crate::input::DocumentKind;
use crate::json::{OwnedPiece, Piece, RawMembers, Splitter};
use crate::row::Source;
use crate::secrets::Search;

/// A plan with more runs than this, which is some gigabytes, is scanned again whole. The notes
/// would otherwise grow with it.
const MAX_NOTES: usize = 32 << 10;

/// Plan JSON that has been gone through once.
pub struct ScannedJson {
    facts: JsonPlan,
    plan: Option<Arc<Plan>>,
    /// `None` if the second pass must find the changes itself.
    notes: Option<Vec<Arc<NotedRun>>>,
    maskless: Vec<(EntryKind, OwnedPiece)>,
}

/// Goes through the coming object. If that is no plan, says what it is.
pub fn first_pass<F: TakesPlanJobs>(
    splitter: &mut Splitter<'_>,
    search: Option<Search>,
    reading: &PlanReading<'_>,
    feed: &mut dyn Feed<F>,
) -> Result<std::result::Result<ScannedJson, DocumentKind>> {
    let recording = search.as_ref().map(|_| feed.record(splitter)).transpose()?;
    let is_search = search.as_ref().is_some_and(|it| !it.is_on_demand());
    let takes_shortcuts = is_search && !reading.policy.is_plain;
    let prior_objects = takes_shortcuts.then(Arc::<PriorObjects>::default);
    let mut search = search.map(|it| PlanSearch::new(it).with_prior_objects(prior_objects.clone()));
    let (mut notes, mut maskless) =
        ((!reading.policy.is_plain).then(Vec::<Arc<NotedRun>>::new), Vec::new());
    let (plan, mut drift) = (JsonPlan::of(feed.origin()), Vec::new());
    let file = feed.file().filter(|_| !reading.policy.is_plain);
    let (job, awaited) = file.and_then(|file| ScanAhead::of(file, is_search)).unzip();
    if let Some(job) = job {
        feed.push(PlanJob::ScanAhead(job), Piece::NONE)?;
        feed.flush()?;
    }
    let take = &mut |part: PlanPart, json: Piece<'_>, facts: &JsonPlan| {
        let mut noted = None;
        if reading.wants_causes()
            && matches!(part, PlanPart::Json(EntryKind::Change(Source::Drift), _))
        {
            drift.push(json.keep());
        }
        match gives_rows(&part, reading) {
            Some(kind) if lacks_masks(kind, json) => maskless.push((kind.clone(), json.keep())),
            Some(kind) if search.is_none() => {
                return feed.push(read_job(kind, facts, None), json);
            }
            Some(kind) => {
                notes.take_if(|notes| notes.len() >= MAX_NOTES);
                if let Some(notes) = &mut notes {
                    notes.push(Arc::new(NotedRun::new(
                        kind.clone(),
                        json.range(),
                        notes.last().map(|it| &**it),
                    )));
                    // A report counts the unchanged objects of each module, so it needs every entry.
                    noted = notes.last().filter(|_| !reading.is_report()).cloned();
                }
            }
            None => {}
        }
        search.as_mut().map_or(Ok(()), |search| search.add(part, json, noted, feed))
    };
    let scan = JsonScan {
        plan,
        is_search,
        finds_envelopes: takes_shortcuts,
        prior_objects: prior_objects.as_deref(),
        cut_ahead: &|offset| awaited.as_ref()?.at(offset),
        take,
    };
    let mut facts = scan.run(splitter)?;
    let replay = recording.map(|it| Arc::new(it.end(splitter)));
    if reading.is_report() {
        facts.summary.json_configuration = replay.clone().zip(facts.sections[1].clone());
    }
    if let Some(other) = facts.refusal(feed)? {
        return Ok(Err(other));
    }
    let plan =
        search.zip(replay).map(|(search, replay)| search.end(PlanSource::Json(replay), feed));
    let plan = plan.transpose()?;
    if let Some(plan) = &plan {
        plan.drift.json.get_or_init(|| drift);
    }
    Ok(Ok(ScannedJson { facts, plan, notes, maskless }))
}

/// The kind of a part's entries, if they are changes that the tool reads.
fn gives_rows<'p>(part: &'p PlanPart, reading: &PlanReading<'_>) -> Option<&'p EntryKind> {
    match part {
        PlanPart::Json(EntryKind::Change(Source::Drift), _) if !reading.needs.drift => None,
        PlanPart::Json(
            kind @ (EntryKind::Change(_) | EntryKind::OutputChange(_) | EntryKind::Invocation),
            _,
        ) => Some(kind),
        _ => None,
    }
}

/// Whether an entry is an output with no masks. It comes last, once all that could call it sensitive has been seen.
fn lacks_masks(kind: &EntryKind, json: Piece<'_>) -> bool {
    let mask = || RawMembers::find_value(json.bytes, "after_sensitive");
    kind.output_name().is_some() && mask().is_none_or(|it| it.starts_with(b"null"))
}

fn entry_of(kind: &EntryKind, facts: &JsonPlan) -> PlanEntry {
    PlanEntry {
        is_flagged: kind.output_name().is_some_and(|it| facts.sensitive_outputs.contains(it)),
        is_masked: facts.summary.is_masked_copy,
        ..PlanEntry::new(kind.clone(), EntryForm::Json)
    }
}

fn read_job(kind: &EntryKind, facts: &JsonPlan, plan: Option<&Arc<Plan>>) -> PlanJob {
    PlanJob::Read(entry_of(kind, facts), plan.cloned(), None)
}

impl ScannedJson {
    /// Feeds the changes that the first pass has not.
    pub fn feed_changes<F: TakesPlanJobs>(
        self,
        reading: &PlanReading<'_>,
        feed: &mut dyn Feed<F>,
    ) -> Result<EndedPlan> {
        if let Some(plan) = &self.plan
            && let PlanSource::Json(replay) = &plan.source
        {
            match self.notes.as_ref().zip(SharedReplay::of(replay)?) {
                Some((notes, shared)) => self.feed_noted(notes, plan, shared, feed),
                None => self.feed_all(replay, reading, feed),
            }?;
        }
        let ScannedJson { facts, plan, maskless, .. } = self;
        for (kind, json) in &maskless {
            feed.push(read_job(kind, &facts, plan.as_ref()), json.piece())?;
        }
        let JsonPlan { summary, lists_changes, .. } = facts;
        Ok(EndedPlan { origin: feed.origin().clone(), summary, lists_changes, plan })
    }

    /// Each worker reads its runs itself, which brings them straight into its own cache.
    fn feed_noted<F: TakesPlanJobs>(
        &self,
        notes: &[Arc<NotedRun>],
        plan: &Arc<Plan>,
        replay: SharedReplay,
        feed: &mut dyn Feed<F>,
    ) -> Result<()> {
        for run in notes.iter().filter(|run| run.size() > 0) {
            let entry = entry_of(&run.kind, &self.facts);
            let job = PlanJob::ReadAgain(entry, Arc::clone(plan), Arc::clone(run), replay.clone());
            feed.push(job, Piece { bytes: &[], offset: run.range.start })?;
            feed.weigh(run.size())?;
        }
        feed.weigh(replay.weight())
    }

    fn feed_all<F: TakesPlanJobs>(
        &self,
        replay: &Replay,
        reading: &PlanReading<'_>,
        feed: &mut dyn Feed<F>,
    ) -> Result<()> {
        let take = &mut |part: PlanPart, json: Piece<'_>, _: &JsonPlan| {
            let kind = gives_rows(&part, reading).filter(|kind| !lacks_masks(kind, json));
            kind.map_or(Ok(()), |kind| {
                feed.push(read_job(kind, &self.facts, self.plan.as_ref()), json)
            })
        };
        replay.split(|splitter| JsonScan::new(false, take).run(splitter)).map(drop)
    }
}
