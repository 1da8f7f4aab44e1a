//! Plans: from a saved plan or its JSON to changes.
//!
//! Unless a tool shows no values, a plan is first searched for its secrets (`search`). `json_changes`
//! and `saved` then feed its changes to the workers, each of which makes a [`Planned`] of one.

mod causes;
mod change;
mod change_code;
mod changed_values;
mod choose;
mod code;
mod decode;
mod drift;
mod echoes;
mod entry;
mod envelope;
mod format;
mod inspect;
mod jobs;
mod joined;
mod json;
mod json_changes;
mod json_code;
mod json_entry;
mod json_outline;
mod json_values;
mod noted_run;
mod notices;
mod objects;
mod prior_objects;
mod prior_state;
mod read;
mod reading;
mod saved;
mod scan_ahead;
mod search;
mod shared_marks;
mod tracing;
mod unknowns;
mod unmasked;
mod usual_change;
mod values;

pub use change::{Planned, Storage};
pub use change_code::provisioners;
pub use choose::{ChosenPlans, PlanUse, choose_plans};
pub use code::read_code;
pub use echoes::PossibleEcho;
pub use entry::{EntryForm, EntryKind, PlanEntry};
pub use joined::ObjectId;
pub use json::{JsonPlan, JsonScan, MASKED_COPY, check_module_depth};
pub use json_entry::check_change;
pub use json_outline::outline_files;
pub use notices::errored;
pub use prior_state::split as split_prior_state;
pub use read::{Item, read};
pub use reading::{ChangeDetail, Needs, Notices, PlanReading, Rows};
pub use search::{Plan, PlanSearch, PlanSource, SearchJob, open_for_state};
pub use shared_marks::SharedMarks;
pub use values::ChangeValues;
