//! Tells the engine how to read a state. If the tool shows values, the state is gone through twice:
//! first for its secrets, and then for its rows.

use std::sync::Arc;

use super::nested::{self, StateSection};
use super::noted::StateNotes;
use super::reading::{Contents, StateReading, StoredPlan};
use super::search::SearchedState;
use super::sections::{Scanned, StateScan};
use crate::engine::{DocumentReader, Feed, Origin, SharedReplay};
use crate::error::Result;
use crate::input::{DocumentKind, Wanted};
use crate::json::{Piece, Splitter};
use crate::row::State;
use crate::saved::{Archive, Release, SavedPlan};
use crate::secrets::{Search, SearchTicket, Searches};

pub struct StateFormat<'r> {
    pub reading: &'r StateReading<'r>,
    pub searches: Searches,
}

pub enum StateJob {
    /// Searches an entry, and notes whether it holds a secret.
    Inspect(StateSection, SearchTicket),
    /// Gives the state's sensitive outputs to the other inputs.
    Share(Arc<SearchedState>, SearchTicket),
    Read(StateSection, Option<Arc<SearchedState>>),
    /// Reads the noted run of this number from its input.
    ReadAgain(usize, Arc<SearchedState>, SharedReplay),
}

/// Pushes the entries of one state, with one job for each run of resources.
#[derive(Default)]
struct StateFeed {
    last_resource: Option<Release>,
}

impl StateFeed {
    /// `job` gives `None` if there is nothing to do.
    fn push<'r>(
        &mut self,
        feed: &mut dyn Feed<StateFormat<'r>>,
        section: StateSection,
        json: Piece<'_>,
        job: impl FnOnce(StateSection) -> Option<StateJob>,
    ) -> Result<()> {
        let resource =
            if let StateSection::Resource(release) = section { Some(release) } else { None };
        if resource.is_some() && resource == self.last_resource && feed.push_alike(json) {
            return Ok(());
        }
        let Some(job) = job(section) else { return Ok(()) };
        self.last_resource = resource;
        feed.push(job, json)
    }
}

pub struct EndedState {
    pub origin: Origin,
    pub state: State,
    pub searched: Option<Arc<SearchedState>>,
}

impl DocumentReader for StateFormat<'_> {
    type Section = StateJob;
    type End = EndedState;
    type Searched = Arc<SearchedState>;
    const WANTED: Wanted = Wanted::State;

    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<DocumentKind>> {
        self.first_pass(splitter, None, feed)
    }

    fn resume(&self, searched: Arc<SearchedState>, feed: &mut dyn Feed<Self>) -> Result<()> {
        let replay =
            if searched.notes.is_some() { SharedReplay::of(&searched.replay)? } else { None };
        match searched.notes.as_ref().zip(replay) {
            Some((notes, replay)) => feed_noted(notes, &searched, &replay, feed),
            None => searched.replay.split(|splitter| {
                let (contents, take) = (self.reading.contents, &mut feed_to_read(&searched, feed));
                StateScan::new(contents, false, searched.is_discovered, take)
                    .run(splitter)
                    .map(drop)
            }),
        }?;
        end(searched.state.clone(), Some(searched), feed)
    }

    fn reads_labels(&self) -> bool {
        self.reading.contents == Contents::Meta
    }

    fn split_saved(
        &self,
        archive: Arc<Archive>,
        _: &SavedPlan,
        feed: &mut dyn Feed<Self>,
    ) -> Result<()> {
        let state = archive.prior_state()?;
        let mut splitter = Splitter::new(state.as_slice());
        if splitter.peek()? != Some(b'{') {
            return Err(DocumentKind::Unknown.refusal(Wanted::State));
        }
        self.warn_of_plan(feed)?;
        self.first_pass(&mut splitter, Some(archive), feed)?
            .map_or(Ok(()), |other| Err(other.refusal(Wanted::State)))
    }
}

impl StateFormat<'_> {
    /// `plan` is the saved plan that the state lies in, if any.
    fn first_pass(
        &self,
        splitter: &mut Splitter<'_>,
        plan: Option<Arc<Archive>>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<DocumentKind>> {
        let (contents, is_discovered) = (self.reading.contents, feed.is_discovered());
        let mut search =
            self.searches.start().map(|it| if plan.is_some() { it.anew_on_demand() } else { it });
        let recording = search.as_ref().map(|_| feed.record(splitter)).transpose()?;
        let job = |section| match &search {
            Some(search) => Some(StateJob::Inspect(section, search.ticket()?)),
            None => Some(StateJob::Read(section, None)),
        };
        let mut entries = StateFeed::default();
        let take = &mut |section, json: Piece<'_>| entries.push(feed, section, json, job);
        let mut notes =
            (search.is_some() && !self.reading.policy.is_plain).then(StateNotes::default);
        let scan = StateScan::new(contents, search.is_some(), is_discovered, take);
        let scanned = scan.with_notes(notes.as_mut()).run(splitter)?;
        notes.take_if(|it| it.has_gap);
        let replay = recording.map(|it| Arc::new(it.end(splitter)));
        let mut plan = plan.map(StoredPlan::Saved);
        let state = match scanned {
            Scanned::Other(kind) => return Ok(Some(kind)),
            Scanned::Plan(state) => {
                (search, plan) =
                    (search.map(Search::anew_on_demand), replay.clone().map(StoredPlan::Json));
                self.warn_of_plan(feed).map(|()| state)?
            }
            Scanned::State(state) => state,
        };
        let Some((search, replay)) = search.zip(replay) else {
            return end(state, None, feed).map(|()| None);
        };
        let searched =
            Arc::new(SearchedState { search, replay, is_discovered, plan, state, notes });
        if let Some(ticket) = searched.search.ticket_to_share() {
            feed.push(StateJob::Share(Arc::clone(&searched), ticket), Piece::NONE)?;
        }
        self.searches.proceed(self, searched, feed).map(|()| None)
    }

    fn warn_of_plan(&self, feed: &mut dyn Feed<Self>) -> Result<()> {
        let file = feed.origin().name();
        let outputs = match self.reading.contents {
            Contents::Outputs | Contents::Both => {
                ". Its outputs may already have their planned values"
            }
            Contents::Objects | Contents::Meta => "",
        };
        feed.warn(format!(
            "{file}: this is a plan; reading its prior state, as it was refreshed{outputs}"
        ))
    }
}

/// Takes entries in the second pass.
fn feed_to_read<'r>(
    searched: &Arc<SearchedState>,
    feed: &mut dyn Feed<StateFormat<'r>>,
) -> impl FnMut(StateSection, Piece<'_>) -> Result<()> {
    let mut entries = StateFeed::default();
    move |section, json| {
        entries.push(feed, section, json, |it| Some(StateJob::Read(it, Some(Arc::clone(searched)))))
    }
}

fn feed_noted<'r>(
    notes: &StateNotes,
    searched: &Arc<SearchedState>,
    replay: &SharedReplay,
    feed: &mut dyn Feed<StateFormat<'r>>,
) -> Result<()> {
    for (number, run) in notes.runs.iter().enumerate() {
        if run.is_large {
            let take = &mut feed_to_read(searched, feed);
            searched
                .replay
                .split_from(run.range.start, |it| nested::resource(it, run.release, take))?;
        } else {
            let job = StateJob::ReadAgain(number, Arc::clone(searched), replay.clone());
            feed.push(job, Piece { bytes: &[], offset: run.range.start })?;
            feed.weigh((run.range.end - run.range.start) as usize)?;
        }
    }
    feed.weigh(replay.weight())?;
    let mut take = feed_to_read(searched, feed);
    notes.outputs.iter().try_for_each(|(name, json)| {
        take(StateSection::Output { name: name.clone() }, json.piece())
    })
}

fn end<'r>(
    state: State,
    searched: Option<Arc<SearchedState>>,
    feed: &mut dyn Feed<StateFormat<'r>>,
) -> Result<()> {
    let origin = feed.origin().clone();
    let (file, document, stack) = (origin.file.clone(), origin.document, origin.stack.name.clone());
    let state = State {
        file,
        document,
        stack,
        encrypted: state.encrypted || origin.was_encrypted,
        ..state
    };
    feed.end(EndedState { origin, state, searched })
}
