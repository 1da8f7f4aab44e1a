//! Tells what an apply did with each change of its plan.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::apply::AppliedChange;
use crate::cli::{self, Answer, DiffFlags, LogPipe, PrintFlags, RowFlags, Session};
use crate::engine::Part;
use crate::error::{Result, usage};
use crate::input::Input;
use crate::plan::{Needs, PlanReading};
use crate::row::{OUTCOME, RowKind};

/// Tell what an apply did with each change of its plan, and why any failed
///
/// This reads the output of `terraform apply -json` or `tofu apply -json`, and writes each change's
/// row as soon as its outcome is known, with a status, the seconds that it took, and its error.
///
/// A log that is piped in is always read to its end, so that the apply is never cut short: also
/// after a mistake in the flags, a closed stdout, or Ctrl-C.
#[derive(Parser)]
#[command(name = "tfapply-status", after_help = EXAMPLES)]
struct Flags {
    /// The plan that is applied, saved or as JSON
    plan: PathBuf,

    /// The output of `apply -json`, or - for stdin
    #[arg(default_value = "-")]
    log: PathBuf,

    /// The plan's stack [default: from its path]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    stack_name: Option<String>,

    #[command(flatten)]
    diff: DiffFlags,

    #[command(flatten)]
    output: RowFlags,

    #[command(flatten)]
    print: PrintFlags,
}

const EXAMPLES: &str = "\
Examples:
  terraform apply -json tfplan | tfapply-status tfplan | tfplan-view
  terraform apply -json tfplan | tee -i apply.jsonl | tfapply-status tfplan > applied.ndjson
  tfapply-status --print '{status} {address}' tfplan apply.jsonl";

fn run(flags: Flags, session: &mut Session, pipe: &mut LogPipe) -> Result<Answer> {
    let writer = flags.print.apply(flags.output.writer(false));
    session.outlive_reader();
    let log = pipe.open(&flags.log);
    session.start_rows(&writer, Some(writer.header(RowKind::Resource, &OUTCOME)))?;
    let (log, mut plan) = (log?, Input::file(&flags.plan));
    if plan.name == "-" && log.name == "-" || flags.plan.is_dir() {
        return Err(usage("PLAN must be the file of the one plan that is applied"));
    }
    plan.stack = flags.stack_name;
    let reading = PlanReading { follows_apply: true, ..flags.diff.reading(Needs::default())? };
    let (mut changes, mut plans) = (Vec::new(), Vec::new());
    session.read_plans(
        [Ok(plan)],
        &reading,
        |batch: &mut Vec<AppliedChange>, item| {
            batch.extend(AppliedChange::of(item));
            Ok(())
        },
        |_, part| {
            match part {
                Part::Batch(batch) => changes.extend(batch),
                Part::End(plan) => plans.push(plan),
            }
            Ok(())
        },
    )?;
    match &plans[..] {
        _ if session.has_failed() => Ok(Answer::No),
        [plan] => session.follow_apply((&changes, plan), log, &reading.policy, &writer),
        _ => Err(usage("this file has several plans. Give the one that is applied")
            .in_file(&flags.plan.to_string_lossy())),
    }
}

/// Runs the tool on the process's arguments.
pub fn main() -> ExitCode {
    let mut pipe = LogPipe::of_stdin();
    // The rest of the log is read as `pipe` is dropped, so the process must not end before that.
    cli::exit_status(|flags, session| run(flags, session, &mut pipe)).into()
}
