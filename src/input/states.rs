//! Turns the SOURCE arguments of the state tools into inputs.

use std::iter;
use std::path::{Path, PathBuf};

use super::backend::{Backend, Workspaces};
use super::history::{Need, Request};
use super::remote;
use super::source::Input;
use super::url::{is_url, redact, split_url};
use crate::error::{Result, usage};

type Inputs = Box<dyn Iterator<Item = Result<Input>>>;

/// The flags that say which states a SOURCE stands for.
#[derive(Clone, Debug, Default)]
pub struct StateSources {
    /// A version of an object in a bucket, in place of the latest.
    pub version_id: Option<String>,
    /// What the tool needs of each state.
    pub need: Need,
    /// A workspace of a working directory, in place of the selected one.
    pub workspace: Option<String>,
    /// Every workspace of a working directory that has a state.
    pub all_workspaces: bool,
}

impl StateSources {
    /// The inputs that `arguments` stand for. No arguments means stdin, as does `-`.
    ///
    /// A source is first contacted when the iterator reaches it. An `Err` is one bad source, and
    /// the rest still follow.
    pub fn inputs(&self, arguments: &[PathBuf]) -> Box<dyn Iterator<Item = Result<Input>>> {
        let arguments = if arguments.is_empty() { vec!["-".into()] } else { arguments.to_vec() };
        let flags = self.clone();
        Box::new(arguments.into_iter().flat_map(move |argument| {
            let text = argument.to_string_lossy();
            let (name, inputs) = if is_url(&text) {
                (redact(&text), flags.url(&text))
            } else if text != "-" && argument.is_dir() {
                (text.into_owned(), flags.working_directory(&argument))
            } else {
                (text.into_owned(), flags.file(&argument))
            };
            let inputs = inputs.unwrap_or_else(|error| Box::new(iter::once(Err(error))));
            inputs.map(move |input| input.map_err(|error| error.in_file(&name)))
        }))
    }

    fn file(&self, path: &Path) -> Result<Inputs> {
        self.refuse_workspaces()?;
        self.refuse_version()?;
        Ok(Box::new(iter::once(Ok(file(path)))))
    }

    fn url(&self, url: &str) -> Result<Inputs> {
        self.refuse_workspaces()?;
        let (scheme, rest) = split_url(url)?;
        remote::url(&scheme, rest, &self.request())
    }

    fn working_directory(&self, directory: &Path) -> Result<Inputs> {
        let backend = Backend::of(directory)?;
        let workspaces = match (&self.workspace, self.all_workspaces) {
            (Some(_), true) => return Err(usage("give --workspace or --all-workspaces, not both")),
            (None, true) => self.refuse_version().map(|()| Workspaces::All)?,
            (chosen, false) => Workspaces::One(backend.workspace(chosen.clone())?),
        };
        match backend.kind.as_str() {
            "local" => {
                self.refuse_version()?;
                let states = backend.local_states(&workspaces)?;
                Ok(Box::new(states.into_iter().map(|state| Ok(file(&state)))))
            }
            _ => remote::backend(&backend, &workspaces, &self.request()),
        }
    }

    fn refuse_workspaces(&self) -> Result<()> {
        if self.workspace.is_some() || self.all_workspaces {
            return Err(usage(
                "--workspace and --all-workspaces need a Terraform working directory",
            ));
        }
        Ok(())
    }

    fn refuse_version(&self) -> Result<()> {
        self.request().refuse_versions()
    }

    fn request(&self) -> Request {
        Request { version: self.version_id.clone(), need: self.need }
    }
}

fn file(path: &Path) -> Input {
    let mut input = Input::file(path);
    if input.name != "-" {
        input.size = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    }
    input
}
