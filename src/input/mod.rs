//! Where bytes come from, and what they turn out to be.

mod backend;
mod expected;
mod folder;
mod history;
mod identify;
#[cfg_attr(not(feature = "remote"), path = "remote/absent.rs")]
mod remote;
mod source;
mod stack;
mod states;

mod url;
mod walk;

pub use expected::Expected;
pub use folder::{holds_none, holds_saved_plan, plans};
pub use history::{Need, Version, previous_version};
pub use identify::{
    DocumentKind, GLANCE, Wanted, holds_plan_or_state, is_outputs, not_json, read_format_version,
};
pub use source::{Bytes, Input};
pub use stack::stack_of;
pub use states::StateSources;
