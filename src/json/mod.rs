//! JSON, with no knowledge of Terraform: find where values end, cut a stream into them, read one.

mod build;
mod bytes;
mod compact;
mod document;
mod extent;
mod in_place;
mod number;
mod owned_builder;
mod parse;
#[allow(unsafe_code)]
pub mod scan;
mod split;
mod trim;
mod value;
mod write;

pub use build::{ObjectBuilder, OwnedValue};
pub use bytes::{ByteSet, first_escaped, is_ascii, is_word, skip_space};
pub use compact::{Compacted, Vetting};
pub use document::Document;
pub use extent::{RawMembers, length, on_one_line, string_length};
pub use number::{Number, is_inexact_number};
pub use owned_builder::OwnedObject;
pub use parse::{MAX_DEPTH, Parser, check_utf8, check_width, invalid_entry, repeated_key};
pub use scan::sieve::Sieve;
pub use split::{ALIGNMENT, OwnedPiece, Piece, Splitter};
pub use trim::without_common_members;
pub use value::{Kind, Value, join, order};
pub use write::{
    escape_line_separators, json_of, push_escaped, push_list, push_parsed, push_string, push_value,
    quoted, unquoted,
};
