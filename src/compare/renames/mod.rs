//! Finds each destroy whose object is created or imported under a new address, and writes the blocks that keep it.

mod candidate;
mod doubts;
mod import_target;
mod imports;
mod likeness;
mod matching;
mod moved_blocks;
mod near_misses;
mod owners;
mod pairs;
mod shifts;
mod stack_blocks;
mod stack_plan;
mod syntax;
mod text_list;

pub use candidate::{CandidateDetail, RenameCandidate};
pub use likeness::IDENTIFIERS;
pub use pairs::{Rename, Renames};
pub use shifts::{IndexedChange, Shift, shifts};
pub use stack_blocks::stack_blocks;
pub use stack_plan::{ListedInstance, StackPlan};
pub use syntax::comment;
