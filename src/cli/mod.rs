//! What every binary shares: flags, standard streams and the exit status.

mod apply;
mod base;
mod export;
mod findings;
mod flags;
mod generate;
mod log_pipe;
mod pager;
mod plans;
mod print;
mod progress;
mod reading;
mod reports;
mod repository;

mod session;
mod sources;
mod start;
mod values;
mod verdict;
mod versions;

pub use base::{BaseFlags, base_in_ci, link_in_ci};
pub use export::ExportFlags;
pub use findings::{FindingFlags, FindingOutput};
pub use flags::{DiffFlags, MaskFlags, NoiseFlags, PlanFlags, RowFlags, RulesFlags, SchemaFlags};
pub use log_pipe::LogPipe;
pub use plans::{FolderFlags, StackFlags};
pub use print::PrintFlags;
pub use reports::ReportFlags;
pub use repository::RepositoryFlags;
pub use session::{Answer, Session};
pub use sources::SourceFlags;
pub use start::{exit_status, main};
pub use verdict::Verdict;
