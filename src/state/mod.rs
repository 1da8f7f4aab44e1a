//! States, raw or as `show -json` prints them: from their entries to objects and outputs.

mod dynamic;
mod entry;
mod format;
mod inspect;
mod instances;
mod leaves;
mod legacy;
mod marks;
mod nested;
mod noted;
mod object;
mod output;
mod read;
mod reading;
mod repeats;
mod search;
mod sections;
mod verbatim;

pub use entry::ObjectReader;
pub use inspect::EntryInspection;
pub use instances::join_instances;
pub use nested::StateSection;
pub use object::{Object, StoredForm};
pub use output::StoredOutput;
pub use read::{Stored, read};
pub use reading::{Contents, StateReading, StoredPlan};
pub use repeats::{Fingerprint, Repeats};
