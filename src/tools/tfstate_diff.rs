//! Compares two states.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::{self, Answer, DiffFlags, RowFlags, Session};
use crate::compare::{OldState, Snapshot, StateDiff};
use crate::error::Result;
use crate::input::StateSources;
use crate::saved::Schemas;
use crate::state::{Contents, Repeats, StateReading, Stored};
use crate::write::Chunk;

/// What changed between two states? Exit 1 and list it if anything did
///
/// The rows are those of tfplan-flatten with the source `state`, so tfplan-filter and tfplan-view
/// work on them. Either state may be raw or `show -json`, local or remote.
#[derive(Parser)]
#[command(name = "tfstate-diff", after_help = EXAMPLES)]
struct Flags {
    /// The earlier state: a file, a working directory, a URL, or - for stdin
    old: PathBuf,

    /// The later state
    new: PathBuf,

    #[command(flatten)]
    diff: DiffFlags,

    #[command(flatten)]
    output: RowFlags,

    /// One row for each changed attribute
    #[arg(short, long, help_heading = "Output")]
    attributes: bool,

    /// Read this older version of OLD, an object in a bucket
    #[arg(long, value_name = "ID", help_heading = "Sources")]
    version_id: Option<String>,

    /// Likewise for NEW
    #[arg(long, value_name = "ID", help_heading = "Sources")]
    new_version_id: Option<String>,

    /// Read this workspace of each working directory [default: the selected one]
    #[arg(long, value_name = "NAME", help_heading = "Sources")]
    workspace: Option<String>,

    /// But this one of NEW
    #[arg(long, value_name = "NAME", help_heading = "Sources")]
    new_workspace: Option<String>,
}

const EXAMPLES: &str = "\
Examples:
  tfstate-diff terraform.tfstate.backup terraform.tfstate | tfplan-view
  tfstate-diff --version-id 3HL4kqtJ s3://acme-state/net s3://acme-state/net
  tfstate-diff --workspace staging --new-workspace prod . .";

fn run(flags: Flags, session: &mut Session) -> Result<Answer> {
    let writer = flags.output.writer(flags.attributes);
    session.start_rows(&writer, Some(writer.header(writer.change_kind(), &[])))?;
    session.outlive_reader();
    let inputs = |source: &PathBuf,
                  other: &PathBuf,
                  version_id: Option<String>,
                  workspace: Option<String>| {
        // One side may be a file, and then the workspace is the other's.
        let workspace = workspace.filter(|_| source.is_dir() || !other.is_dir());
        StateSources { version_id, workspace, all_workspaces: false }
            .inputs(std::slice::from_ref(source))
    };
    let old_inputs = inputs(&flags.old, &flags.new, flags.version_id, flags.workspace.clone());
    let new_inputs = inputs(
        &flags.new,
        &flags.old,
        flags.new_version_id,
        flags.new_workspace.or(flags.workspace),
    );
    let (compare, nothing_earlier) = (flags.diff.options()?, Repeats::default());

    let mut held = OldState::default();
    let hold = |batch: &mut Vec<Snapshot>, stored: Stored<'_>| {
        batch.push(Snapshot::new(stored));
        Ok(())
    };
    let old = session.read_one_state(
        old_inputs,
        &passing_over(&nothing_earlier, &compare.schemas),
        hold,
        |_, batch| {
            held.extend(batch);
            Ok(())
        },
    )?;
    let Some(old) = old else { return Ok(Answer::No) };

    let diff = StateDiff::new(held, &compare.policy, compare.diff);
    let new = session.read_one_state(
        new_inputs,
        &passing_over(diff.repeats(), &compare.schemas),
        |chunk: &mut Chunk, stored| {
            diff.change(&Snapshot::new(stored))
                .map_or(Ok(()), |change| writer.push(chunk, &change.row()))
        },
        Session::emit,
    )?;
    let Some(new) = new else { return Ok(Answer::No) };
    diff.deletions(&new.file)
        .try_for_each(|deletion| session.emit_row(&writer, &deletion.row()))?;
    diff.warnings([&old, &new]).for_each(|warning| session.warn(warning));
    Ok(Answer::no_if(session.rows > 0))
}

fn passing_over<'a>(repeats: &'a Repeats, schemas: &Schemas) -> StateReading<'a> {
    StateReading {
        contents: Contents::Both,
        schemas: schemas.clone(),
        repeats: Some(repeats),
        ..StateReading::default()
    }
}

/// Runs the tool on the process's arguments.
pub fn main() -> ExitCode {
    cli::main(run)
}
