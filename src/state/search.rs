//! The search of a whole state for its secrets.

use std::sync::Arc;

use super::inspect::EntryInspection;
use super::noted::StateNotes;
use super::reading::StoredPlan;
use super::sections::StateScan;
use crate::engine::Replay;
use crate::error::{Error, Result};
use crate::json::Piece;
use crate::row::State;
use crate::secrets::{Inspector, KnownSecrets, Search, SearchTicket, Searchable};

/// A state that has been gone through once, as the workers share it.
pub struct SearchedState {
    pub search: Search,
    pub replay: Arc<Replay>,
    pub is_discovered: bool,
    /// The plan whose prior state it is. That plan is searched whole, as a plan tool would search it.
    pub plan: Option<StoredPlan>,
    pub state: State,
    /// `None` if the second pass must find the entries itself.
    pub notes: Option<StateNotes>,
}

impl SearchedState {
    /// The secrets to hide in the state. This waits for the workers that are still searching.
    #[inline]
    pub fn secrets(&self, inspection: EntryInspection<'_>) -> Result<&KnownSecrets> {
        if !self.search.has_ended() {
            self.with_document(inspection, &mut |document| {
                self.search.secrets(document).map(drop)
            })?;
        }
        self.search.secrets(&StateInHand { state: self, inspection })
    }

    pub fn share(&self, ticket: &SearchTicket, inspection: EntryInspection<'_>) -> Result<()> {
        self.with_document(inspection, &mut |document| ticket.share(&self.search, document))
    }

    fn with_document(
        &self,
        inspection: EntryInspection<'_>,
        take: &mut dyn FnMut(&dyn Searchable) -> Result<()>,
    ) -> Result<()> {
        let EntryInspection { origin, reading } = inspection;
        match self.plan.as_ref().zip(reading.open_plan) {
            Some((plan, open)) => open(plan, origin, reading, take),
            None => take(&StateInHand { state: self, inspection }),
        }
    }
}

/// A state with all that is needed to go through it again.
struct StateInHand<'a> {
    state: &'a SearchedState,
    inspection: EntryInspection<'a>,
}

impl Searchable for StateInHand<'_> {
    fn inspect_all(&self, inspector: &mut Inspector<'_>) -> Result<()> {
        let take = &mut |section, json: Piece<'_>| {
            self.inspection
                .inspect(&section, json.bytes, inspector)
                .map(drop)
                .map_err(Error::nowhere)
        };
        let scan =
            StateScan::new(self.inspection.reading.contents, true, self.state.is_discovered, take);
        self.state.replay.split(|splitter| scan.run(splitter)).map(drop)
    }

    fn is_plain(&self) -> bool {
        self.inspection.reading.policy.is_plain
    }
}
