//! The flags that several tools have, each defined once.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::session::Session;
use crate::diff::DiffOptions;
use crate::error::Result;
use crate::input::{Input, StateSources, plans};
use crate::plan::PlanReading;
use crate::saved::Schemas;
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

    /// Hide what this regular expression matches, in any value
    #[arg(long, value_name = "REGEX")]
    mask_value: Vec<String>,

    /// Do not guess at secrets by their names and shapes where Terraform has marks
    #[arg(long)]
    marks_only: bool,
}

impl MaskFlags {
    pub fn policy(&self, reveal: bool) -> Result<Policy> {
        Policy::new(&self.mask, reveal).with(&self.mask_value, self.marks_only)
    }
}

#[derive(Args)]
pub struct SchemaFlags {
    /// Add the marks and types in this output of `terraform providers schema -json`; may be repeated
    #[arg(long, value_name = "FILE")]
    schema: Vec<PathBuf>,
}

impl SchemaFlags {
    pub fn read(&self) -> Result<Schemas> {
        let mut schemas = Schemas::default();
        for input in self.schema.iter().map(|path| Input::file(path)) {
            schemas.add(&input.name.clone(), input.open_text()?)?;
        }
        Ok(schemas)
    }
}

#[derive(Args)]
pub struct FolderFlags {
    /// In a directory, read a folder's saved plans in place of its JSON plans
    #[arg(long)]
    saved: bool,
}

impl FolderFlags {
    /// Stacks that go unread would pass a gate, so `--quiet` does not silence that warning.
    pub fn plans(&self, arguments: &[PathBuf], session: &Session) -> Vec<Result<Input>> {
        let found = plans(arguments, self.saved);
        if let [first, rest @ ..] = found.passed_over.as_slice() {
            let which = match rest.len() {
                0 => format!("1 saved plan that has no JSON beside it, {}", first.display()),
                more => format!(
                    "{} saved plans that have no JSON beside them, such as {}",
                    more + 1,
                    first.display()
                ),
            };
            session.say(&format!("warning: skipped {which}. Add --saved to read saved plans too"));
        }
        found.inputs
    }
}

#[derive(Args)]
pub struct DiffFlags {
    /// List every change from one of null, "", [] and {} to another
    #[arg(long)]
    blanks: bool,

    #[command(flatten)]
    mask: MaskFlags,

    #[command(flatten)]
    schemas: SchemaFlags,
}

impl DiffFlags {
    /// For a tool that compares plans with each other.
    pub fn with_digests(&self) -> Result<PlanReading<'static>> {
        let mut options = self.options()?;
        (options.diff.digests, options.everywhere) = (true, true);
        Ok(options)
    }

    pub fn options(&self) -> Result<PlanReading<'static>> {
        let diff = DiffOptions { blanks: self.blanks, digests: false };
        let (policy, schemas) = (self.mask.policy(false)?, self.schemas.read()?);
        let flag_for_plans = (!policy.values.is_empty()).then_some("--mask-value");
        Ok(PlanReading { policy, flag_for_plans, schemas, diff, ..PlanReading::default() })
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

    /// Hide each secret in the plan's other resources too; holds a plan's changes until it ends
    #[arg(long)]
    mask_everywhere: bool,

    #[command(flatten)]
    pub folders: FolderFlags,

    /// One row for each plan: its counts, version and checks
    #[arg(long, conflicts_with = "attributes")]
    pub summary: bool,

    /// Accept a plan that failed, which lists only part of its changes
    #[arg(long)]
    allow_errored: bool,
}

impl PlanFlags {
    pub fn options(&self) -> Result<PlanReading<'static>> {
        let PlanFlags { drift, unchanged, allow_errored, .. } = *self;
        let options = self.diff.options()?;
        let everywhere = self.mask_everywhere;
        Ok(PlanReading {
            everywhere,
            flag_for_plans: everywhere.then_some("--mask-everywhere").or(options.flag_for_plans),
            drift,
            unchanged,
            allow_errored,
            hides_values: self.summary,
            ..options
        })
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
