//! Plans to rows.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tfpipe::Result;
use tfpipe::internal::{
    Answer, Chunk, Part, PlanFlags, RowFlags, RowKind, Session, ToRow, plans, run_tool,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Write one row for each change in Terraform or OpenTofu plans, with secrets masked
#[derive(Parser)]
#[command(name = "tfplan-flatten", after_help = EXAMPLES)]
struct Flags {
    /// Plan JSON, or a directory of plans [default: stdin]
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,

    #[command(flatten)]
    plan: PlanFlags,

    #[command(flatten)]
    output: RowFlags,

    /// One row for each changed attribute
    #[arg(short, long, help_heading = "Output")]
    attributes: bool,
}

const EXAMPLES: &str = "\
Examples:
  terraform show -json tfplan | tfplan-flatten
  tfplan-flatten -a --format csv plan.json > changes.csv
  tfplan-flatten --summary --fields file,add,change,destroy stacks/";

fn run(flags: Flags, session: &mut Session) -> Result<Answer> {
    let (writer, summary) = (flags.output.writer(flags.attributes), flags.plan.summary);
    let kind = if summary { RowKind::Summary } else { writer.change_kind() };
    session.start_rows(&writer, Some(writer.header(kind, &[])))?;
    session.read_plans(
        plans(&flags.plans),
        &flags.plan.options(),
        |chunk: &mut Chunk, item| match (!summary).then(|| item.compare()).flatten() {
            Some(change) => writer.push(chunk, &change.row()),
            None => Ok(()),
        },
        |session, part| match part {
            Part::Batch(chunk) => session.emit(chunk),
            Part::End(plan) if summary => session.emit_row(&writer, &plan.row()),
            Part::End(_) => Ok(()),
        },
    )?;
    Ok(Answer::Yes)
}

fn main() -> ExitCode {
    run_tool(run)
}
