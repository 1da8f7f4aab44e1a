//! Reports for people: one model, and its renderers for a terminal, Markdown and HTML.

mod entry;
mod facts;
mod groups;
mod html;
mod line_diff;
mod markdown;
mod model;
mod notices;
mod section;
mod terminal;
mod text;
mod wording;
mod wrap;

pub use html::html;
pub use markdown::markdown;
pub use model::{Collector, Report, Scope};
pub use terminal::{Screen, terminal};
