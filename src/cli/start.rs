//! Runs a tool: parses its flags, and turns how it ended into an exit status.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, FromArgMatches, Parser};

use super::generate::Generated;
use super::session::{Answer, Session};
use crate::error::{Code, Result};
use crate::parallel;
use crate::saved::withheld_words;

/// The flags that name a file to read, which no output may replace.
const INPUT_FLAGS: [&str; 3] = ["rules", "expect", "schema"];

#[derive(Args)]
#[command(next_help_heading = "General")]
struct CommonFlags {
    /// Threads to use [default: one a core, at most 8]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// No warnings and no progress bar
    #[arg(short, long)]
    quiet: bool,

    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    generate: Option<Generated>,
}

/// The whole of a binary's `main`.
pub fn main<Flags: Parser>(run: impl FnOnce(Flags, &mut Session) -> Result<Answer>) -> ExitCode {
    exit(exit_status(run))
}

/// Ends the process without its exit handlers. The allocator's would hand back its memory piece by
/// piece, which takes a few percent of the time of a saved plan.
fn exit(status: u8) -> ! {
    _ = io::stdout().flush();
    signal_hook::low_level::exit(status.into())
}

/// Runs a tool on the process's arguments.
pub fn exit_status<Flags: Parser>(run: impl FnOnce(Flags, &mut Session) -> Result<Answer>) -> u8 {
    let command = Flags::command().version(env!("CARGO_PKG_VERSION"));
    let mut command = CommonFlags::augment_args(command).max_term_width(100);
    let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        Err(error) => return print_usage(&error),
    };
    if let Some(generated) = matches.get_one::<Generated>("generate") {
        return if generated.print(command).is_ok() { 0 } else { 2 };
    }
    let parsed = CommonFlags::from_arg_matches(&matches)
        .and_then(|common| Ok((common, Flags::from_arg_matches(&matches)?)));
    let (common, flags) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return print_usage(&error),
    };
    let threads = parallel::threads(common.threads.map_or(0, NonZeroUsize::get));

    let mut session = Session::new(command.get_name(), threads, common.quiet);
    let named = INPUT_FLAGS.iter().filter_map(|flag| matches.try_get_many::<PathBuf>(flag).ok()?);
    session.flag_inputs = named.flatten().cloned().chain(["tfpipe.toml".into()]).collect();
    let answer = run(flags, &mut session).and_then(|answer| {
        session.pass_on_missing_plans()?;
        session.flush().map(|()| answer)
    });
    if session.withheld > 0 && answer.is_ok() {
        session.warn(&format!("withheld {}", withheld_words(session.withheld)));
    }
    let answer = answer.unwrap_or_else(|error| {
        if error.code() != Code::ClosedPipe {
            // If stdout is what failed, stderr has said so already.
            let _ = session.fail(&error).and_then(|()| session.flush());
        }
        Answer::Yes
    });
    if session.has_failed() { 2 } else { u8::from(answer == Answer::No) }
}

/// Prints the help, or a mistake in the flags. It does not exit, since tfapply-status must still read its input.
fn print_usage(error: &clap::Error) -> u8 {
    _ = error.print();
    if error.use_stderr() { 2 } else { 0 }
}
