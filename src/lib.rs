//! Streams Terraform and OpenTofu plan and state JSON as rows.

pub mod error;
pub mod input;
pub mod json;
pub mod parallel;
pub mod path;
