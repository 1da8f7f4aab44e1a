//! Answers that no single plan or state gives. Each holds what it compares.
//!
//! Real values are compared by a digest that is never written, so secrets count and stay hidden.

mod candidate;
mod gaps;
mod likeness;
mod moved_blocks;
mod owners;
mod plans;
mod provider_log;
mod prune;
mod recurring;
mod renames;
mod states;

pub use candidate::Candidate;
pub use gaps::{Gaps, Siblings};
pub use likeness::IDENTIFIERS;
pub use moved_blocks::{Listed, moved_blocks};
pub use plans::{Changes, PlanDiff, STATUS};
pub use provider_log::ProviderWarnings;
pub use recurring::{History, RECURRENCE};
pub use renames::Renames;
pub use states::{OldState, Snapshot, StateDiff};
