//! Feeds the changes of a saved plan to the workers, in the order of `show -json`.

use std::sync::Arc;

use super::code::{SavedCode, read_code};
use super::entry::{EntryForm, EntryKind, PlanEntry};
use super::jobs::{EndedPlan, PlanJob, TakesPlanJobs};
use super::notices::add_check;
use super::reading::PlanReading;
use super::search::{Plan, PlanSearch};
use crate::config::PlanCode;
use crate::engine::{Feed, Origin};
use crate::error::Result;
use crate::json::Piece;
use crate::row::{Effect, Summary};
use crate::saved::{Archive, EntryList, SavedPlan};
use crate::secrets::Search;

/// With a base, a plan's first change traces them all, and any other batch of that plan would wait for it.
/// So this many bytes of its entries stay in one batch, and the other threads take other plans.
const TRACED_BATCH: usize = 1 << 20;

/// A saved plan whose search has been queued.
pub struct OpenedPlan {
    plan: Option<Arc<Plan>>,
    code: Option<Arc<SavedCode>>,
}

/// Queues the jobs that must come before the changes.
pub fn first_pass<F: TakesPlanJobs>(
    archive: Arc<Archive>,
    saved: &SavedPlan,
    search: Option<Search>,
    reading: &PlanReading<'_>,
    feed: &mut dyn Feed<F>,
) -> Result<OpenedPlan> {
    let needs = reading.needs;
    let code = match search.is_some() || reading.wants_code() {
        true => read_code(&archive, saved, feed.origin(), reading),
        false => PlanCode::Absent,
    };
    let shared =
        || Arc::new(SavedCode::new(code.clone(), needs.joins.then(|| Arc::clone(&archive))));
    let shared = reading.wants_code().then(shared);
    let searched = |search| PlanSearch::new(search).of_saved((archive, saved), code.clone(), feed);
    let plan = search.map(searched).transpose()?;
    // The `.tf` files are found by a job of its own while the search for secrets ends. Otherwise
    // every worker would wait for that at its first change.
    let changed = || saved.entries(EntryList::Changes).iter().find(|it| it.actions != ["no-op"]);
    let names_places = reading.is_report() && needs.code;
    if let Some(address) = names_places.then(|| saved.address_text(changed()?)).flatten() {
        feed.push(PlanJob::FindFile(code, address.to_owned()), Piece::NONE)?;
        feed.weigh(saved.size() / 4)?;
    }
    Ok(OpenedPlan { plan, code: shared })
}

impl OpenedPlan {
    pub fn feed_changes<F: TakesPlanJobs>(
        self,
        reading: &PlanReading<'_>,
        feed: &mut dyn Feed<F>,
    ) -> Result<EndedPlan> {
        use EntryList::{Changes, Deferred, Drift, Invocations, Outputs};
        let origin = feed.origin().clone();
        let saved = origin.saved.clone().unwrap_or_default();
        let lists = [Drift, Changes, Deferred, Outputs, Invocations].into_iter();
        let mut room = if reading.base.is_some() { TRACED_BATCH } else { 0 };
        for entry in
            lists.filter(|&it| it != Drift || reading.needs.drift).flat_map(|it| saved.entries(it))
        {
            let resource_type = || Some(saved.kind_of(entry)?.1);
            let action = Effect::of(entry.actions).action;
            if reading.may_show(action, [entry.is_import, entry.is_move], resource_type) {
                let read = PlanEntry::new(
                    EntryKind::of_saved(&saved, entry)?,
                    EntryForm::Saved(entry.clone()),
                );
                feed.push(PlanJob::Read(read, self.plan.clone(), self.code.clone()), Piece::NONE)?;
                room = room.saturating_sub(entry.size());
                if room == 0 {
                    feed.weigh(entry.size())?;
                }
            }
        }
        let mut summary = summarize(&saved, &origin, reading)?;
        summary.code = self.code.map(|it| it.code.clone()).unwrap_or_default();
        Ok(EndedPlan {
            origin,
            summary,
            lists_changes: !saved.entries(Changes).is_empty(),
            plan: self.plan,
        })
    }
}

/// The summary of a saved plan, without the counts of its changes.
fn summarize(saved: &SavedPlan, origin: &Origin, reading: &PlanReading<'_>) -> Result<Summary> {
    let mut summary = Summary {
        terraform_version: Some(saved.terraform_version.clone()),
        format_version: Some(saved.format_version().to_owned()),
        timestamp: saved.timestamp.clone(),
        applyable: saved.applyable,
        complete: saved.complete,
        errored: saved.errored,
        ..Summary::of(origin)
    };
    [summary.counts.drift, summary.counts.deferred, summary.counts.invocations] =
        [EntryList::Drift, EntryList::Deferred, EntryList::Invocations]
            .map(|list| saved.entries(list).len() as u64);
    for entry in saved.entries(EntryList::Checks) {
        saved.decode(entry, reading.hints(), |check, _| {
            add_check(check, &mut summary.checks);
            Ok(())
        })?;
    }
    if !reading.is_report() {
        return Ok(summary);
    }
    for module in saved.entries(EntryList::Changes).iter().filter_map(|it| saved.module_of(it)) {
        summary.count_object_in(module);
    }
    Ok(summary)
}
