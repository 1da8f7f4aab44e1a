//! Streams Terraform and OpenTofu plan and state JSON as rows.

pub mod error;
pub mod input;
