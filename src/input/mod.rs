//! Where bytes come from, and what they turn out to be.

mod backend;
mod folder;
mod identify;
#[cfg_attr(not(feature = "remote"), path = "remote/absent.rs")]
mod remote;
mod source;
mod states;
pub mod stream;
mod url;
mod walk;

pub use folder::plans;
pub use identify::{
    GLANCE, Identity, Wanted, holds_plan_or_state, is_outputs, read_format_version,
};
pub use source::{Bytes, Input};
pub use states::StateSources;
