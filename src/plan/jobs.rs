//! The jobs that the reading thread gives to the workers for a plan's changes.

use std::sync::Arc;

use super::code::SavedCode;
use super::entry::PlanEntry;
use super::noted_run::NotedRun;
use super::scan_ahead::ScanAhead;
use super::search::{Plan, SearchJob};
use crate::config::PlanCode;
use crate::engine::{DocumentReader, Origin, SharedReplay};
use crate::row::Summary;

pub enum PlanJob {
    /// Lines that another tool wrote: one row, or the attribute rows of one resource.
    Rows,
    Search(SearchJob),
    ScanAhead(ScanAhead),
    /// Finds the file of the resource at this address, which may take a walk through the repository.
    FindFile(PlanCode, String),
    /// Reads one entry of a saved plan, or a run of JSON entries.
    Read(PlanEntry, Option<Arc<Plan>>, Option<Arc<SavedCode>>),
    /// Reads a run of JSON entries from its input a second time.
    ReadAgain(PlanEntry, Arc<Plan>, Arc<NotedRun>, SharedReplay),
}

impl From<SearchJob> for PlanJob {
    fn from(job: SearchJob) -> PlanJob {
        PlanJob::Search(job)
    }
}

/// A reader whose workers take these jobs.
pub trait TakesPlanJobs: DocumentReader<Section = PlanJob> {}

impl<F: DocumentReader<Section = PlanJob>> TakesPlanJobs for F {}

/// The reading thread's result for one plan. The counts of its changes come from the workers.
pub struct EndedPlan {
    pub origin: Origin,
    pub summary: Summary,
    /// Only a refresh-only plan has drift and no list of changes.
    pub lists_changes: bool,
    /// Missing if the tool shows no values, and the plan was streamed.
    pub plan: Option<Arc<Plan>>,
}
