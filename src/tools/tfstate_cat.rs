//! States to rows, as they are stored.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::{self, Answer, MaskFlags, RowFlags, SchemaFlags, Session, SourceFlags};
use crate::engine::Part;
use crate::error::Result;
use crate::row::RowKind;
use crate::secrets::Rules;
use crate::state::{Contents, StateReading, Stored};
use crate::write::Chunk;

/// Show Terraform or OpenTofu states as they are stored, with secrets masked
///
/// Reads raw state of versions 1 to 4, `show -json` state and a plan's prior state, with no
/// Terraform, no provider and no upgrade. It writes a row for each object.
#[derive(Parser)]
#[command(name = "tfstate-cat", after_help = EXAMPLES)]
struct Flags {
    /// A file, a working directory, or an s3://, gs://, az://, remote:// or http(s):// URL [default: stdin]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    #[command(flatten)]
    output: RowFlags,

    /// One row for each leaf of each object
    #[arg(short, long, group = "what", help_heading = "Output")]
    attributes: bool,

    /// One row for each state: its version, serial, lineage and counts
    #[arg(long, group = "what", help_heading = "Output")]
    meta: bool,

    /// One row for each stored version of a state, newest first
    #[arg(long, group = "what", conflicts_with = "version_id", help_heading = "Output")]
    versions: bool,

    /// The stored bytes, secrets and all
    #[arg(long, group = "what", conflicts_with_all = ["format", "fields", "mask", "mask_value"], help_heading = "Output")]
    raw: bool,

    /// One value, with no quotes and no newline
    #[arg(long, value_name = "ADDRESS.PATH", group = "what", conflicts_with_all = ["format", "fields"], help_heading = "Output")]
    get: Option<String>,

    /// Print secrets in clear
    #[arg(long, help_heading = "Output")]
    show_sensitive: bool,

    #[command(flatten)]
    mask: MaskFlags,

    #[command(flatten)]
    schemas: SchemaFlags,

    #[command(flatten)]
    source: SourceFlags,
}

const EXAMPLES: &str = "\
Examples:
  tfstate-cat --fields address,values terraform.tfstate
  tfstate-cat --meta --fields file,terraform_version s3://acme-state/
  tfstate-cat --get 'aws_vpc.main.cidr_block' --workspace prod .";

fn run(flags: Flags, session: &mut Session) -> Result<Answer> {
    if flags.versions {
        return session.list_versions(flags.source, &flags.sources, &flags.output.writer(false));
    }
    let inputs = flags.source.inputs(&flags.sources);
    let contents = if flags.meta { Contents::Meta } else { Contents::Objects };
    let mut options = StateReading {
        contents,
        policy: flags.mask.policy(flags.show_sensitive)?,
        schemas: flags.schemas.read()?,
        repeats: None,
    };
    if flags.raw {
        return session.copy(inputs).map(|()| Answer::Yes);
    }
    if let Some(wanted) = &flags.get {
        options.policy.rules = Rules::Exports;
        let Some(text) = session.attribute(wanted, inputs, &options)? else {
            return Ok(Answer::No);
        };
        return session.print(&text).map(|()| Answer::Yes);
    }
    let kind = match (flags.meta, flags.attributes) {
        (true, _) => RowKind::State,
        (_, true) => RowKind::Value,
        _ => RowKind::Instance,
    };
    let writer = flags.output.writer(false);
    session.start_rows(&writer, Some(writer.header(kind, &[])))?;
    session.read_states(
        inputs,
        &options,
        |chunk: &mut Chunk, stored| match stored {
            Stored::Object(object) if flags.attributes => {
                object.leaf_rows(|row| writer.push(chunk, row))
            }
            Stored::Object(object) => object.with_row(|row| writer.push(chunk, row)),
            Stored::Output(_) => Ok(()),
        },
        |session, part| match part {
            Part::Batch(chunk) => session.emit(chunk),
            Part::End(state) if flags.meta => session.emit_row(&writer, &state.row()),
            Part::End(_) => Ok(()),
        },
    )?;
    Ok(Answer::Yes)
}

/// Runs the tool on the process's arguments.
pub fn main() -> ExitCode {
    cli::main(run)
}
