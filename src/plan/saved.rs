//! Feeds the entries of a saved plan, and decodes each on a worker into what a JSON plan would hold.

use std::cell::RefCell;

use super::change::{ChangeEntry, Planned, Storage};
use super::envelope::{Envelope, Level};
use super::notices::read_check;
use super::reading::PlanReading;
use super::sections::{Ended, PlanFormat, PlanSection, digest_invocation};
use crate::engine::{Feed, Origin};
use crate::error::Result;
use crate::json::Piece;
use crate::row::{Counts, Effect, Source, Summary};
use crate::saved::{Entry, Hints, List, SavedPlan};
use crate::secrets::is_secret_name;

fn hints<'a>(reading: &'a PlanReading<'_>) -> Hints<'a> {
    Hints { schemas: &reading.schemas, is_secret_name: |name| is_secret_name(name.as_bytes()) }
}

pub fn split(
    plan: &SavedPlan,
    reading: &PlanReading<'_>,
    feed: &mut dyn Feed<PlanFormat<'_>>,
) -> Result<()> {
    let lists = [List::Drift, List::Changes, List::Deferred, List::Outputs];
    for list in lists.into_iter().filter(|&list| reading.drift || list != List::Drift) {
        for entry in plan.entries(list) {
            if reading.may_show(Effect::of(entry.actions).action, entry.is_import, entry.is_move) {
                feed.push(PlanSection::Saved(entry.clone()), Piece { bytes: &[], offset: 0 })?;
                feed.weigh(entry.size())?;
            }
        }
    }
    let [drift, deferred, invocations] = [List::Drift, List::Deferred, List::Invocations]
        .map(|list| plan.entries(list).len() as u64);
    let mut summary = Summary {
        file: feed.origin().file.clone(),
        document: feed.origin().document,
        terraform_version: Some(plan.terraform_version.clone()),
        format_version: Some(plan.format_version().to_owned()),
        timestamp: plan.timestamp.clone(),
        counts: Counts { drift, deferred, invocations, ..Counts::default() },
        applyable: plan.applyable,
        complete: plan.complete,
        errored: plan.errored,
        ..Summary::default()
    };
    let invocations = if reading.diff.digests { plan.entries(List::Invocations) } else { &[] };
    let mut json = String::new();
    for entry in plan.entries(List::Checks).iter().chain(invocations) {
        json.clear();
        plan.push_entry(&mut json, entry, hints(reading))?;
        let piece = Piece { bytes: json.as_bytes(), offset: 0 };
        match entry.list {
            List::Checks => read_check(piece, &mut summary.checks)?,
            _ => summary.invocation_digests.push(digest_invocation(piece)?),
        }
    }
    feed.end(Ended { summary, lists_changes: !plan.entries(List::Changes).is_empty() })
}

/// Like [`ChangeEntry::read`]. Returns how many values are withheld.
pub fn read(
    entry: &Entry,
    origin: &Origin,
    reading: &PlanReading<'_>,
    counts: &mut Counts,
    take: impl FnOnce(Planned<'_>) -> Result<()>,
) -> Result<u64> {
    thread_local! {
        static JSON: RefCell<String> = const { RefCell::new(String::new()) };
    }
    let Some(plan) = &origin.saved else { return Ok(0) };
    let (source, level, output) = match entry.list {
        List::Drift => (Source::Drift, Level::Resource, None),
        List::Deferred => (Source::Deferred, Level::Deferral, None),
        List::Outputs => (Source::Plan, Level::Change, Some((plan.name(entry)?.to_owned(), false))),
        _ => (Source::Plan, Level::Resource, None),
    };
    JSON.with_borrow_mut(|json| {
        json.clear();
        let withheld = plan.push_entry(json, entry, hints(reading))?;
        let envelope = Envelope::read(json.as_bytes(), level).map(|(envelope, _)| envelope);
        let change = ChangeEntry { source, envelope: Envelope::checked(envelope)?, output };
        let storage = if withheld > 0 { Storage::SavedAndWithheld } else { Storage::Saved };
        change.read(json.as_bytes(), origin, reading, counts, |mut planned| {
            planned.storage = storage;
            take(planned)
        })?;
        Ok(withheld)
    })
}
