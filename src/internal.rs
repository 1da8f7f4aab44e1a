//! What the binaries in this package are made of. It is no part of the API, and may change in any
//! release.

pub use crate::cli::{
    Answer, DiffFlags, ExportFlags, MaskFlags, PlanFlags, ReportFlags, RowFlags, SelectorFlags,
    Session, SourceFlags, main as run_tool,
};
pub use crate::compare::{
    Changes, Gaps, Held, History, OldState, PlanDiff, ProviderWarnings, RECURRENCE, STATUS,
    Siblings, StateDiff,
};
pub use crate::error::usage;
pub use crate::input::stream::Part;
pub use crate::input::{Input, StateSources, plans};
pub use crate::outputs::Target;
pub use crate::plan::{Item, Rows};
pub use crate::report::{Gathered, Report, Scope};
pub use crate::row::{Output, RowKind, ToRow};
pub use crate::state::{Options as StateOptions, Repeats, Stored, Takes};
pub use crate::write::{Chunk, Format, Template, Writer};

/// What `tests/fuzz` drives directly.
pub mod fuzzed {
    pub use crate::json::scan::Scanner;
    pub use crate::json::{Parser, push_value};
    pub use crate::path::{
        Pattern, Step, block_of, module_of, parse as parse_path, push_instance_key, push_key,
        push_label, shape_of,
    };
}
