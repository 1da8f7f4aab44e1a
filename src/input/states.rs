//! Turns the SOURCE arguments of the state tools into inputs.

use std::iter;
use std::path::{Path, PathBuf};

use super::ahead::{Inputs, Job, in_order};
use super::backend::{Backend, DEFAULT, Workspaces, unread};
use super::remote;
use super::source::Input;
use super::tree::{Found, TreeSearch};
use super::unit::{WorkingDirectory, never_run};
use super::url::{is_url, redact};
use crate::error::{Result, usage};

/// The flags that say which states a SOURCE stands for.
#[derive(Clone, Debug, Default)]
pub struct StateSources {
    /// A version of an object in a bucket, in place of the latest.
    pub version_id: Option<String>,
    /// A workspace of a working directory, in place of the selected one.
    pub workspace: Option<String>,
    /// Every workspace of a working directory that has a state.
    pub all_workspaces: bool,
}

impl StateSources {
    /// The inputs that `arguments` stand for. No arguments means stdin, as does `-`.
    ///
    /// A source is first contacted when the iterator reaches it or, if it is a directory, shortly
    /// before. An `Err` is one bad source, and the rest still follow.
    pub fn inputs(&self, arguments: &[PathBuf]) -> Inputs {
        let arguments = if arguments.is_empty() { &["-".into()] } else { arguments };
        in_order(arguments.iter().map(|argument| self.argument(argument)).collect())
    }

    /// Likewise, but a directory stands for every state below it, and no arguments for the current
    /// one. Also gives the warnings about what the search has skipped.
    pub fn inputs_below(&self, arguments: &[PathBuf]) -> (Inputs, Vec<String>) {
        let arguments = if arguments.is_empty() { &[".".into()] } else { arguments };
        let (mut search, mut jobs) = (TreeSearch::new(self.chosen_workspaces()), Vec::new());
        for argument in arguments {
            if !is_directory(argument) {
                jobs.push(self.argument(argument));
                continue;
            }
            jobs.extend(search.below(argument).into_iter().map(|(path, found)| {
                let name = path.to_string_lossy().into_owned();
                match found {
                    Ok(Found::Remote(working)) => {
                        Job::Ahead(self.job(name, move |flags| flags.working_directory(&working)))
                    }
                    Ok(Found::File(path)) => Job::InTurn(
                        self.job(name, move |_| Ok(Box::new(iter::once(Ok(file(&path)))))),
                    ),
                    Err(error) => Job::InTurn(self.job(name, |_| Err(error))),
                }
            }));
        }
        (in_order(jobs), search.warnings())
    }

    fn argument(&self, argument: &Path) -> Job {
        let (text, path) = (argument.to_string_lossy().into_owned(), argument.to_owned());
        if is_url(&text) {
            Job::InTurn(self.job(redact(&text), move |flags| flags.url(&text)))
        } else if is_directory(argument) {
            Job::Ahead(self.job(text, move |flags| flags.working_directory(&flags.locate(&path)?)))
        } else {
            Job::InTurn(self.job(text, move |flags| flags.file(&path)))
        }
    }

    /// Puts off `connect`, and has its errors name the source.
    fn job(
        &self,
        name: String,
        connect: impl FnOnce(&StateSources) -> Result<Inputs> + Send + 'static,
    ) -> Box<dyn FnOnce() -> Inputs + Send> {
        let flags = self.clone();
        Box::new(move || {
            let inputs = connect(&flags).unwrap_or_else(|error| Box::new(iter::once(Err(error))));
            Box::new(inputs.map(move |input| input.map_err(|error| error.in_file(&name))))
        })
    }

    /// Where Terraform runs for `directory`, which for a Terragrunt unit is in its cache.
    fn locate(&self, directory: &Path) -> Result<PathBuf> {
        let found = WorkingDirectory::find(directory, self.chosen_workspaces().as_ref())?;
        Ok(found.ok_or_else(never_run)?.path)
    }

    /// `None` leaves it to each working directory.
    fn chosen_workspaces(&self) -> Option<Workspaces> {
        let one = || self.workspace.clone().map(Workspaces::One);
        self.all_workspaces.then_some(Workspaces::All).or_else(one)
    }

    fn file(&self, path: &Path) -> Result<Inputs> {
        self.refuse_workspaces()?;
        self.refuse_version()?;
        Ok(Box::new(iter::once(Ok(file(path)))))
    }

    fn url(&self, url: &str) -> Result<Inputs> {
        self.refuse_workspaces()?;
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => {
                self.refuse_version()?;
                remote::web_url(url)
            }
            scheme @ ("s3" | "gs" | "az") => {
                if redact(url) != url {
                    return Err(usage(
                        "a bucket's URL takes no credentials and no query; use the environment \
                         and --version-id",
                    ));
                }
                let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
                if key.is_empty() || key.ends_with('/') {
                    self.refuse_version()?;
                    return remote::prefix(scheme, bucket, key);
                }
                remote::object(scheme, bucket, key, self.version_id.as_deref())
            }
            _ => Err(usage("a URL must start with s3://, gs://, az://, http:// or https://")),
        }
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
            "http" => {
                self.refuse_version()?;
                if matches!(&workspaces, Workspaces::One(name) if name != DEFAULT) {
                    return Err(usage("the http backend has no workspace but `default`"));
                }
                remote::http_backend(&backend)
            }
            "s3" | "gcs" | "azurerm" => {
                remote::bucket_backend(&backend, &workspaces, self.version_id.as_deref())
            }
            other => Err(unread(&format!("the `{other}` backend"))),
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
        if self.version_id.is_some() {
            return Err(usage(
                "--version-id needs one object: an s3://, gs:// or az:// URL that does not end \
                 in /, or one workspace of a backend that is kept there",
            ));
        }
        Ok(())
    }
}

fn is_directory(argument: &Path) -> bool {
    argument != Path::new("-") && argument.is_dir()
}

fn file(path: &Path) -> Input {
    let mut input = Input::file(path);
    if input.name != "-" {
        input.size = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    }
    input
}
