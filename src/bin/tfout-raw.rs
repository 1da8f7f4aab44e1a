//! Outputs as they are meant: raw, as rows, or in another program's format.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use tfpipe::Result;
use tfpipe::internal::{
    Answer, Choice, Format, Manifest, MaskFlags, Output, RowKind, Session, SourceFlags,
    StateOptions, Step, Stored, Takes, Target, ToRow, Writer, append, missing, only_value,
    parse_path, run_tool, save, usage,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Print Terraform or OpenTofu outputs with no quotes added, or export them
///
/// With a NAME, prints the bytes of `terraform output -raw`, secret or not. With --all or no
/// argument, writes a row for each output. With an export --format, every value reaches its
/// reader byte for byte, or the tool fails and names the output.
#[derive(Parser)]
#[command(name = "tfout-raw", after_help = EXAMPLES, override_usage = USAGE)]
struct Flags {
    /// An output's NAME, which may go on as a path; then, or with --all or --format, a SOURCE:
    /// `output -json`, a state, a working directory or a URL [default: stdin]
    #[arg(value_name = "NAME|SOURCE")]
    arguments: Vec<PathBuf>,

    /// One row for each output, with secrets masked
    #[arg(long)]
    all: bool,

    /// How to write all the outputs [default: ndjson]
    #[arg(long, value_enum)]
    format: Option<Layout>,

    /// Only these fields of a row, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    fields: Vec<String>,

    /// Write secrets too
    #[arg(long)]
    show_sensitive: bool,

    #[command(flatten)]
    mask: MaskFlags,

    /// Only these outputs; KEY=NAME renames one. A secret that is named exactly is written
    #[arg(long, value_name = "PATTERN", help_heading = "Export")]
    only: Vec<String>,

    /// Not these outputs
    #[arg(long, value_name = "PATTERN", help_heading = "Export")]
    exclude: Vec<String>,

    /// Put this before each key
    #[arg(long, value_name = "TEXT", help_heading = "Export")]
    prefix: Option<String>,

    /// Put each key in upper case
    #[arg(long, help_heading = "Export")]
    upper: bool,

    /// The name of the Kubernetes object
    #[arg(long, help_heading = "Export")]
    name: Option<String>,

    /// Its namespace
    #[arg(long, help_heading = "Export")]
    namespace: Option<String>,

    /// Write to this file, mode 0600; github appends [default for github: $GITHUB_OUTPUT]
    #[arg(short, long, value_name = "FILE", help_heading = "Export")]
    output: Option<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    Ndjson,
    Csv,
    Sh,
    Dotenv,
    Github,
    K8sSecret,
    K8sConfigmap,
}

const USAGE: &str = "\
tfout-raw [OPTIONS] NAME [SOURCE]
       tfout-raw [OPTIONS] --all [SOURCE]...
       tfout-raw [OPTIONS] --format FORMAT [SOURCE]";

const EXAMPLES: &str = r#"Examples:
  tfout-raw 'db.ports[0]' terraform.tfstate
  eval "$(terraform output -json | tfout-raw --format sh --upper)"
  tfout-raw --format k8s-secret --name app . | kubectl apply -f -"#;

fn run(flags: Flags, session: &mut Session) -> Result<Answer> {
    let target = match flags.format {
        None if !flags.all && !flags.arguments.is_empty() => return one(&flags, session),
        None | Some(Layout::Ndjson) => return rows(&flags, Format::Ndjson, session),
        Some(Layout::Csv) => return rows(&flags, Format::Csv, session),
        Some(Layout::Sh) => Target::Sh,
        Some(Layout::Dotenv) => Target::Dotenv,
        Some(Layout::Github) => Target::Github,
        Some(Layout::K8sSecret) => Target::Secret,
        Some(Layout::K8sConfigmap) => Target::ConfigMap,
    };
    export(&flags, target, session)
}

impl Flags {
    fn options(&self, reveal: bool) -> StateOptions {
        StateOptions { takes: Takes::Outputs, rules: self.mask.rules(reveal) }
    }

    fn choice(&self) -> Choice {
        let prefix = self.prefix.clone().unwrap_or_default();
        Choice { only: self.only.clone(), exclude: self.exclude.clone(), prefix, upper: self.upper }
    }

    fn names_keys(&self) -> bool {
        self.prefix.is_some() || self.upper || self.name.is_some() || self.namespace.is_some()
    }

    fn write(&self, text: &str, session: &mut Session) -> Result<Answer> {
        match &self.output {
            Some(file) => save(file, text.as_bytes(), true)?,
            None => session.print(text)?,
        }
        Ok(Answer::Yes)
    }
}

fn whole(stored: Stored<'_>) -> Option<Output> {
    stored.output()?.at(&[])
}

fn one(flags: &Flags, session: &mut Session) -> Result<Answer> {
    if flags.names_keys()
        || !flags.only.is_empty()
        || !flags.exclude.is_empty()
        || !flags.fields.is_empty()
    {
        return Err(usage("with a NAME there is one value and no key. To export, add --format"));
    }
    let wanted = flags.arguments[0].to_string_lossy();
    let (steps, rest) = parse_path(&wanted);
    let ([Step::Key(name), path @ ..], "") = (&steps[..], rest) else {
        return Err(usage(
            "NAME is an output's name, which may go on as a path: db.ports[0]. For every output of a SOURCE, add --all",
        ));
    };
    let look = |stored: Stored<'_>| {
        let output = stored.output()?;
        Some((output.name.to_owned(), if output.name == name { output.at(path) } else { None }))
    };
    let inputs = flags.source.inputs(&flags.arguments[1..]);
    let Some(outputs) = session.gather_states(inputs, &flags.options(true), look)? else {
        return Ok(Answer::No);
    };
    let (names, found): (Vec<String>, Vec<Option<Output>>) = outputs.into_iter().unzip();
    let values: Vec<_> = found.into_iter().flatten().map(|output| output.value).collect();
    match only_value(&values, &wanted)? {
        Some(text) => flags.write(&text, session),
        None if names.contains(name) => {
            Ok(session.refuse(&format!("no value at `{wanted}`: it is null, or not there")))
        }
        None => Ok(session.refuse(&missing(name, names.iter().map(String::as_str)))),
    }
}

fn rows(flags: &Flags, format: Format, session: &mut Session) -> Result<Answer> {
    if flags.names_keys() || flags.output.is_some() {
        return Err(usage(
            "--prefix, --upper, --name, --namespace and -o need an export --format, such as sh",
        ));
    }
    let (writer, choice) =
        (Writer { format, fields: flags.fields.clone(), per_attribute: false }, flags.choice());
    session.start_rows(&writer, Some(writer.header(RowKind::Output, &[])))?;
    let (inputs, mut names) = (flags.source.inputs(&flags.arguments), Vec::new());
    session.each_of_states(
        inputs,
        &flags.options(flags.show_sensitive),
        whole,
        |session, outputs| {
            names.extend(outputs.iter().map(|output| output.name.clone()));
            choice
                .choose(&outputs)
                .iter()
                .try_for_each(|chosen| session.emit_row(&writer, &chosen.output.row()))
        },
    )?;
    let lacking =
        choice.lacking(names.iter().map(String::as_str)).filter(|_| !session.has_failed());
    Ok(lacking.map_or(Answer::Yes, |why| session.refuse(&why)))
}

fn export(flags: &Flags, target: Target, session: &mut Session) -> Result<Answer> {
    let github_file =
        flags.output.clone().or_else(|| std::env::var_os("GITHUB_OUTPUT").map(PathBuf::from));
    if target == Target::Github && github_file.is_none() {
        return Err(usage("$GITHUB_OUTPUT is not set. Name the file with -o"));
    }
    let inputs = flags.source.inputs(&flags.arguments);
    let Some(outputs) = session.gather_states(inputs, &flags.options(true), whole)? else {
        return Ok(Answer::No);
    };
    let choice = flags.choice();
    if let Some(why) = choice.lacking(outputs.iter().map(|output| output.name.as_str())) {
        return Ok(session.refuse(&why));
    }
    let mut chosen = choice.choose(&outputs);
    let takes_secrets = flags.show_sensitive || target == Target::Secret;
    for secret in
        chosen.extract_if(.., |chosen| chosen.output.sensitive && !chosen.named && !takes_secrets)
    {
        let name = &secret.output.name;
        session.warn(&format!("output `{name}` is sensitive, and left out. To write it, add --only {name} or --show-sensitive"));
    }
    let text = target.export(
        &chosen,
        &Manifest { name: flags.name.clone(), namespace: flags.namespace.clone() },
    )?;
    match github_file {
        _ if chosen.is_empty() => Ok(session.refuse("there is no output to export")),
        Some(file) if target == Target::Github => {
            let masks = Target::github_masks(&chosen)?;
            append(&file, text.as_bytes())?;
            session.print(&masks).map(|()| Answer::Yes)
        }
        _ => flags.write(&text, session),
    }
}

fn main() -> ExitCode {
    run_tool(run)
}
