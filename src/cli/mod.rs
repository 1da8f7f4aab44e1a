//! What every binary shares: flags, standard streams and the exit status.

mod export;
mod flags;
mod generate;
mod pager;
mod progress;
mod reading;
mod reports;
mod selectors;
mod session;
mod start;
mod values;

pub use export::ExportFlags;
pub use flags::{DiffFlags, FolderFlags, MaskFlags, PlanFlags, RowFlags, SchemaFlags, SourceFlags};
pub use reports::ReportFlags;
pub use selectors::SelectorFlags;
pub use session::{Answer, Session};
pub use start::main;
