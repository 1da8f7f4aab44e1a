//! What the binaries and the fuzz targets need. It is no part of the API, and may change in any release.

pub use crate::json::scan::Scanner;
pub use crate::json::{Parser, push_value};
pub use crate::path::{
    Pattern, Step, block_of, module_of, parse as parse_path, push_instance_key, push_key,
    push_label, shape_of,
};
pub use crate::write::Template;

/// Each tool's `main`.
pub mod tools {
    pub use crate::tools::*;
}
