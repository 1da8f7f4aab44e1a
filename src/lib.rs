//! Streams Terraform and OpenTofu plan and state JSON as rows.

pub mod diff;
pub mod embedded;
pub mod error;
pub mod input;
pub mod json;
pub mod mask;
pub mod parallel;
pub mod path;
pub mod words;
