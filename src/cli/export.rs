//! The flags of tfout-raw that choose outputs, name their keys, and say where they go.

use std::path::PathBuf;

use clap::Args;

use super::session::{Answer, Session};
use crate::error::{Result, usage};
use crate::outputs::{Choice, Manifest, Target};
use crate::row::Output;
use crate::write::{append, save};

#[derive(Args)]
#[command(next_help_heading = "Export")]
pub struct ExportFlags {
    /// Only these outputs; KEY=NAME renames one. A secret that is named exactly is written
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,

    /// Not these outputs
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Put this before each key
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,

    /// Put each key in upper case
    #[arg(long)]
    upper: bool,

    /// The name of the Kubernetes object
    #[arg(long)]
    name: Option<String>,

    /// Its namespace
    #[arg(long)]
    namespace: Option<String>,

    /// Write to this file, mode 0600; github appends [default for github: $GITHUB_OUTPUT]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl ExportFlags {
    pub fn choice(&self) -> Choice {
        let prefix = self.prefix.clone().unwrap_or_default();
        Choice { only: self.only.clone(), exclude: self.exclude.clone(), prefix, upper: self.upper }
    }

    pub fn chooses(&self) -> bool {
        !self.only.is_empty() || !self.exclude.is_empty()
    }

    pub fn names_keys(&self) -> bool {
        self.prefix.is_some() || self.upper || self.name.is_some() || self.namespace.is_some()
    }

    /// To the file that was named, or else to stdout.
    pub fn write(&self, text: &str, session: &mut Session) -> Result<Answer> {
        match &self.output {
            Some(file) => save(file, text.as_bytes(), true)?,
            None => session.print(text)?,
        }
        Ok(Answer::Yes)
    }

    /// Writes all of the chosen `outputs`, or nothing.
    pub fn export(
        &self,
        target: Target,
        outputs: &[Output],
        show_sensitive: bool,
        session: &mut Session,
    ) -> Result<Answer> {
        let github_file = (target == Target::Github).then(|| self.github_file()).transpose()?;
        let choice = self.choice();
        if let Some(why) = choice.lacking(outputs.iter().map(|output| output.name.as_str())) {
            return Ok(session.refuse(&why));
        }
        let mut chosen = choice.choose(outputs);
        let takes_secrets = show_sensitive || target == Target::Secret;
        for secret in chosen
            .extract_if(.., |chosen| chosen.output.sensitive && !chosen.named && !takes_secrets)
        {
            let name = &secret.output.name;
            session.warn(&format!(
                "output `{name}` is sensitive, and left out. To write it, add --only {name} or \
                 --show-sensitive"
            ));
        }
        let manifest = Manifest { name: self.name.clone(), namespace: self.namespace.clone() };
        let text = target.export(&chosen, &manifest)?;
        match github_file {
            _ if chosen.is_empty() => Ok(session.refuse("there is no output to export")),
            Some(file) => {
                let masks = Target::github_masks(&chosen)?;
                append(&file, text.as_bytes())?;
                session.print(&masks).map(|()| Answer::Yes)
            }
            None => self.write(&text, session),
        }
    }

    fn github_file(&self) -> Result<PathBuf> {
        let usual = || std::env::var_os("GITHUB_OUTPUT").map(PathBuf::from);
        let unset = || usage("$GITHUB_OUTPUT is not set. Name the file with -o");
        self.output.clone().or_else(usual).ok_or_else(unset)
    }
}
