//! The flags that several tools have, each defined once.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::diff::DiffOptions;
use crate::error::Result;
use crate::input::{Input, StateSources};
use crate::plan::PlanReading;
use crate::secrets::Policy;
use crate::words::Word;
use crate::write::{Format, Writer};

/// Accepts the words of `W`, and lists them in the help.
pub fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::ALL.iter().map(|word| word.word()))
        .try_map(|word| W::from_word(&word).ok_or("unknown"))
}

#[derive(Args)]
pub struct MaskFlags {
    /// Treat this attribute path as sensitive too
    #[arg(long, value_name = "PATH")]
    mask: Vec<String>,
}

impl MaskFlags {
    pub fn policy(&self, reveal: bool) -> Policy {
        Policy::new(&self.mask, reveal)
    }
}

#[derive(Args)]
pub struct DiffFlags {
    /// List every change from one of null, "", [] and {} to another
    #[arg(long)]
    blanks: bool,

    #[command(flatten)]
    mask: MaskFlags,
}

impl DiffFlags {
    /// For a tool that compares plans with each other.
    pub fn with_digests(&self) -> PlanReading<'static> {
        let mut options = self.options();
        options.diff.digests = true;
        options
    }

    pub fn options(&self) -> PlanReading<'static> {
        let diff = DiffOptions { blanks: self.blanks, digests: false };
        PlanReading { policy: self.mask.policy(false), diff, ..PlanReading::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading plans")]
pub struct PlanFlags {
    /// Add what changed outside Terraform
    #[arg(long)]
    drift: bool,

    /// Add the resources and outputs that do not change
    #[arg(long)]
    unchanged: bool,

    #[command(flatten)]
    diff: DiffFlags,

    /// One row for each plan: its counts, version and checks
    #[arg(long, conflicts_with = "attributes")]
    pub summary: bool,

    /// Accept a plan that failed, which lists only part of its changes
    #[arg(long)]
    allow_errored: bool,
}

impl PlanFlags {
    pub fn options(&self) -> PlanReading<'static> {
        let PlanFlags { drift, unchanged, allow_errored, .. } = *self;
        PlanReading { drift, unchanged, allow_errored, ..self.diff.options() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Sources")]
pub struct SourceFlags {
    /// Read this older version of an object in a bucket
    #[arg(long, value_name = "ID")]
    version_id: Option<String>,

    /// Read this workspace of a working directory [default: the selected one]
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,

    /// Read every workspace of a working directory
    #[arg(long, conflicts_with = "workspace")]
    all_workspaces: bool,
}

impl SourceFlags {
    pub fn inputs(&self, sources: &[PathBuf]) -> impl Iterator<Item = Result<Input>> + use<> {
        let (version_id, workspace) = (self.version_id.clone(), self.workspace.clone());
        StateSources { version_id, workspace, all_workspaces: self.all_workspaces }.inputs(sources)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum RowFormat {
    Ndjson,
    Csv,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct RowFlags {
    /// How to write rows
    #[arg(long, value_enum, default_value = "ndjson")]
    format: RowFormat,

    /// Only these fields, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    fields: Vec<String>,
}

impl RowFlags {
    pub fn writer(&self, per_attribute: bool) -> Writer {
        let format = match self.format {
            RowFormat::Ndjson => Format::Ndjson,
            RowFormat::Csv => Format::Csv,
        };
        Writer { format, fields: self.fields.clone(), per_attribute }
    }
}
