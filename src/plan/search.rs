//! The search of a whole plan for its secrets. It comes before any value is shown, since the plan's last
//! entry may mark a secret that its first one repeats.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashSet;

use super::code::read_code;
use super::drift::PlanDrift;
use super::echoes::EchoOwners;
use super::entry::PlanPart;
use super::inspect::PartInspection;
use super::json::{JsonPlan, JsonScan};
use super::json_code::JsonCode;
use super::json_entry::JsonEntry;
use super::noted_run::{NotedRun, RowEntries};
use super::prior_objects::{PriorObjects, StandIns};
use super::reading::PlanReading;
use super::shared_marks::SharedMarks;
use super::tracing::TracedPlan;
use crate::config::PlanCode;
use crate::engine::{DocumentReader, Feed, Origin, Replay};
use crate::error::Result;
use crate::json::Piece;
use crate::saved::{Archive, EntryList, SavedEntry, SavedPlan};
use crate::secrets::{Inspector, KnownSecrets, Search, SearchTicket, Searchable};
use crate::state::{StateReading, StoredPlan};

/// The bytes of a saved plan's entries that one job searches.
const SAVED_RUN: usize = 48 << 10;

/// A plan that has been gone through once, as the workers share it.
pub struct Plan {
    search: Search,
    pub source: PlanSource,
    pub(super) json_code: JsonCode,
    pub(super) drift: PlanDrift,
    pub(super) echo_owners: OnceLock<Arc<EchoOwners>>,
    /// `None` if the plan's root module is not found in the repository.
    pub(super) traced: OnceLock<Option<TracedPlan>>,
    marks: Option<Arc<Mutex<SharedMarks>>>,
    shared_marks: OnceLock<SharedMarks>,
    prior_objects: Option<Arc<PriorObjects>>,
}

pub enum PlanSource {
    Json(Arc<Replay>),
    Saved(Arc<Archive>, PlanCode),
}

pub enum SearchJob {
    Inspect {
        part: PlanPart,
        ticket: SearchTicket,
        marks: Option<(Arc<Mutex<SharedMarks>>, usize)>,
        run: Option<Arc<NotedRun>>,
        prior_objects: Option<Arc<PriorObjects>>,
    },
    /// Gives the plan's sensitive outputs to the other inputs.
    Share(Arc<Plan>, SearchTicket),
}

/// Hands the parts of one plan to the workers, on the reading thread.
pub struct PlanSearch {
    search: Search,
    marks: Option<Arc<Mutex<SharedMarks>>>,
    prior_objects: Option<Arc<PriorObjects>>,
    parts: usize,
}

impl PlanSearch {
    pub fn new(search: Search) -> PlanSearch {
        PlanSearch { search, marks: None, prior_objects: None, parts: 0 }
    }

    /// Lets the changes stand in for the objects that `prior_objects` skips.
    pub(super) fn with_prior_objects(self, prior_objects: Option<Arc<PriorObjects>>) -> PlanSearch {
        PlanSearch { prior_objects, ..self }
    }

    /// Also collects the marks of each object, which a copy applies in every section.
    pub fn with_marks(self) -> PlanSearch {
        PlanSearch { marks: Some(Arc::default()), ..self }
    }

    /// Queues the search of a part, unless the plan is searched on demand. The job tells the `run` which of its entries give rows.
    pub fn add<F: DocumentReader<Section: From<SearchJob>>>(
        &mut self,
        part: PlanPart,
        json: Piece<'_>,
        run: Option<Arc<NotedRun>>,
        feed: &mut dyn Feed<F>,
    ) -> Result<()> {
        let Some(ticket) = self.search.ticket() else { return Ok(()) };
        self.parts += 1;
        let weight = match (&part, &feed.origin().saved) {
            (PlanPart::JsonVariables { declared, given, .. }, _) => {
                declared.iter().chain(given).map(|it| it.bytes.len()).sum::<usize>() / 8
            }
            (PlanPart::Saved(list, range), Some(plan)) => {
                plan.entries(*list)[range.clone()].iter().map(|it| it.size()).sum::<usize>() / 4
            }
            (PlanPart::SavedState(..), Some(plan)) => plan.size() / 4,
            _ => 0,
        };
        let marks = self.marks.clone().map(|marks| (marks, self.parts));
        let prior_objects = self.prior_objects.clone();
        feed.push(SearchJob::Inspect { part, ticket, marks, run, prior_objects }.into(), json)?;
        if weight > 0 { feed.weigh(weight) } else { Ok(()) }
    }

    /// Queues the search of a whole saved plan.
    pub fn of_saved<F: DocumentReader<Section: From<SearchJob>>>(
        mut self,
        (archive, saved): (Arc<Archive>, &SavedPlan),
        code: PlanCode,
        feed: &mut dyn Feed<F>,
    ) -> Result<Arc<Plan>> {
        for part in saved_parts(&archive, saved, &code) {
            self.add(part, Piece::NONE, None, feed)?;
        }
        self.end(PlanSource::Saved(archive, code), feed)
    }

    pub fn end<F: DocumentReader<Section: From<SearchJob>>>(
        self,
        source: PlanSource,
        feed: &mut dyn Feed<F>,
    ) -> Result<Arc<Plan>> {
        let PlanSearch { search, marks, prior_objects, .. } = self;
        let plan = Arc::new(Plan {
            search,
            source,
            json_code: JsonCode::default(),
            drift: PlanDrift::default(),
            echo_owners: OnceLock::new(),
            traced: OnceLock::new(),
            marks,
            shared_marks: OnceLock::new(),
            prior_objects,
        });
        if let Some(ticket) = plan.search.ticket_to_share() {
            feed.push(SearchJob::Share(Arc::clone(&plan), ticket).into(), Piece::NONE)?;
        }
        Ok(plan)
    }
}

/// The parts of a saved plan that may hold secrets. The variables and the state share the first job:
/// both need the code parsed, and the state takes longest.
fn saved_parts(archive: &Arc<Archive>, saved: &SavedPlan, code: &PlanCode) -> Vec<PlanPart> {
    use EntryList::{Changes, Deferred, Drift, Invocations, Outputs};
    let state = || PlanPart::SavedState(Arc::clone(archive), code.clone());
    let mut parts = vec![PlanPart::SavedVariables(code.clone())];
    parts.extend(archive.has_state().then(state));
    for list in [Drift, Changes, Deferred, Outputs, Invocations] {
        let (entries, mut start, mut size) = (saved.entries(list), 0, 0);
        for (position, entry) in entries.iter().enumerate() {
            size += entry.size();
            if size >= SAVED_RUN || position + 1 == entries.len() {
                parts.push(PlanPart::Saved(list, start..position + 1));
                (start, size) = (position + 1, 0);
            }
        }
    }
    parts
}

impl SearchJob {
    pub fn run(&self, json: &[u8], origin: &Origin, reading: &PlanReading<'_>) -> Result<()> {
        let (part, ticket, marks, run, prior_objects) = match self {
            SearchJob::Inspect { part, ticket, marks, run, prior_objects } => {
                (part, ticket, marks, run, prior_objects)
            }
            SearchJob::Share(plan, ticket) => {
                return ticket.share(&plan.search, &plan.in_hand(origin, reading));
            }
        };
        let marks = marks.as_ref().map(|(marks, position)| (&**marks, *position));
        let (mut rows, mut stand_ins) = (RowEntries::default(), StandIns::default());
        let seen = |entry: &JsonEntry<'_>, lacks_secrets| {
            stand_ins.add(entry);
            if run.is_some() {
                rows.add(entry, entry.gives_row(reading)?, lacks_secrets);
            }
            Ok(())
        };
        let inspection = PartInspection { origin, reading, marks };
        ticket.search(|inspector| inspection.part(part, json, inspector, seen))?;
        prior_objects.iter().for_each(|it| it.note_searched(&stand_ins));
        run.iter().zip([rows]).for_each(|(run, rows)| run.set_rows(rows));
        Ok(())
    }
}

impl Plan {
    /// The secrets to hide in the plan. This waits for the workers that are still searching.
    #[inline]
    pub fn secrets(&self, origin: &Origin, reading: &PlanReading<'_>) -> Result<&KnownSecrets> {
        self.search.secrets(&self.in_hand(origin, reading))
    }

    /// Whether the search has concluded that this entry of a saved plan has no secret of its own.
    pub(super) fn has_cleared(&self, entry: &SavedEntry) -> bool {
        self.search.has_cleared(entry.offset())
    }

    fn in_hand<'a>(&'a self, origin: &'a Origin, reading: &'a PlanReading<'a>) -> PlanInHand<'a> {
        let prior_objects = self.prior_objects.as_deref();
        PlanInHand { source: &self.source, prior_objects, origin, reading }
    }

    /// The marks for a copy. They are whole only once [`Plan::secrets`] has returned.
    pub fn marks(&self) -> &SharedMarks {
        self.shared_marks.get_or_init(|| {
            let marks =
                self.marks.as_ref().map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
            marks.map(|mut it| std::mem::take(&mut *it)).unwrap_or_default()
        })
    }
}

/// Gives `take` the plan whose prior state a state tool reads, to search it for secrets.
pub fn open_for_state(
    plan: &StoredPlan,
    origin: &Origin,
    StateReading { policy, schemas, .. }: &StateReading<'_>,
    take: &mut dyn FnMut(&dyn Searchable) -> Result<()>,
) -> Result<()> {
    let reading =
        &PlanReading { policy: policy.clone(), schemas: schemas.clone(), ..PlanReading::default() };
    let source = &match plan {
        StoredPlan::Json(replay) => PlanSource::Json(Arc::clone(replay)),
        StoredPlan::Saved(archive) => {
            let code =
                origin.saved.as_ref().map(|saved| read_code(archive, saved, origin, reading));
            PlanSource::Saved(Arc::clone(archive), code.unwrap_or_default())
        }
    };
    take(&PlanInHand { source, prior_objects: None, origin, reading })
}

/// A plan with all that is needed to go through it again.
struct PlanInHand<'a> {
    source: &'a PlanSource,
    prior_objects: Option<&'a PriorObjects>,
    origin: &'a Origin,
    reading: &'a PlanReading<'a>,
}

impl Searchable for PlanInHand<'_> {
    fn inspect_all(&self, inspector: &mut Inspector<'_>) -> Result<()> {
        let inspection = PartInspection { origin: self.origin, reading: self.reading, marks: None };
        let mut inspect = |part: PlanPart, json: Piece<'_>| {
            inspection
                .part(&part, json.bytes, inspector, |_, _| Ok(()))
                .map_err(|error| error.nowhere())
        };
        match (self.source, &self.origin.saved) {
            (PlanSource::Json(replay), _) => replay.split(|splitter| {
                let take = &mut |part, json: Piece<'_>, _: &JsonPlan| inspect(part, json);
                JsonScan::new(true, take).run(splitter).map(drop)
            }),
            (PlanSource::Saved(archive, code), Some(saved)) => saved_parts(archive, saved, code)
                .into_iter()
                .try_for_each(|it| inspect(it, Piece::NONE)),
            (PlanSource::Saved(..), None) => Ok(()),
        }
    }

    fn given_in_clear(&self, texts: &HashSet<String>) -> Option<Vec<String>> {
        let PlanSource::Saved(_, code) = self.source else { return None };
        let given = self.origin.saved.as_ref()?.given_variables().ok()?;
        Some(code.configuration().ok()?.given_in_clear(texts, given.as_ref()))
    }

    fn has_unsearched_objects(&self) -> bool {
        self.prior_objects.is_some_and(|it| !it.are_searched())
    }

    fn is_plain(&self) -> bool {
        self.reading.policy.is_plain
    }
}
