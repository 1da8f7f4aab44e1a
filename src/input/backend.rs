//! The backend and workspace of a working directory, as `terraform init` recorded them.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::error::{Code, Error, Result, usage};

/// The workspace that every backend has.
pub const DEFAULT: &str = "default";

/// Which workspaces of a backend to read.
pub enum Workspaces {
    One(String),
    All,
}

/// A backend and its settings. These hold secrets, so there is no `Debug`.
///
/// The default has no settings, and leaves everything to the environment.
#[derive(Clone, Default)]
pub struct Backend {
    /// The label of the `backend` block, such as `s3`.
    pub kind: String,
    pub config: Value,
    directory: PathBuf,
}

impl Backend {
    /// The backend of a working directory: `local` unless it has a record of another.
    pub fn of(directory: &Path) -> Result<Backend> {
        let mut backend =
            Backend { kind: "local".into(), config: Value::Null, directory: directory.into() };
        let Some(text) = backend.data_file("terraform.tfstate")? else { return Ok(backend) };
        let broken =
            || Error::new(Code::WrongInput, "the backend record is damaged; run `terraform init`");
        let record = serde_json::from_str::<Value>(&text).ok().filter(Value::is_object);
        let record = record.ok_or_else(broken)?;
        if !record["state_store"].is_null() {
            return Err(unread("a `state_store`"));
        }
        match (&record["backend"], record["backend"]["type"].as_str()) {
            (Value::Null, _) | (_, Some("")) => {}
            (block, Some(kind)) if is_label(kind) => {
                backend.kind = kind.into();
                backend.config = block["config"].clone();
            }
            _ => return Err(broken()),
        }
        Ok(backend)
    }

    /// The workspace that Terraform would use here, unless one is `chosen`.
    pub fn workspace(&self, chosen: Option<String>) -> Result<String> {
        let name = match chosen.or_else(|| self.get(&["TF_WORKSPACE"])) {
            Some(name) => name,
            None => match self.data_file("environment")?.unwrap_or_default().trim() {
                "" => DEFAULT.into(),
                name => name.into(),
            },
        };
        if !is_workspace(&name) {
            let message = "that is no name for a workspace; see `terraform workspace list`";
            return Err(usage(message));
        }
        Ok(name)
    }

    /// The first of `names` that is set: `a.b` is a setting, `A_B` an environment variable.
    pub fn get(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| {
            let value = if name.starts_with(|c: char| c.is_ascii_uppercase()) {
                env::var(name).ok()?
            } else {
                match name.split('.').fold(&self.config, |value, key| &value[key]) {
                    Value::String(text) => text.clone(),
                    Value::Bool(flag) => flag.to_string(),
                    _ => return None,
                }
            };
            (!value.is_empty()).then_some(value)
        })
    }

    /// Whether the first of `names` that is set says yes, in any spelling that Go accepts.
    #[cfg(feature = "remote")]
    pub fn flag(&self, names: &[&str]) -> Option<bool> {
        self.get(names).map(|text| matches!(&*text.to_ascii_lowercase(), "true" | "t" | "1"))
    }

    /// The strings in a setting that is a list.
    #[cfg(feature = "remote")]
    pub fn list(&self, name: &str) -> Vec<String> {
        let list = self.config[name].as_array().into_iter().flatten();
        list.filter_map(Value::as_str).map(String::from).collect()
    }

    /// A path in a setting, which counts from the working directory.
    pub fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/").zip(env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.directory.join(path),
        }
    }

    /// The state files of a `local` backend, the default workspace's first.
    pub fn local_states(&self, workspaces: &Workspaces) -> Result<Vec<PathBuf>> {
        let path = |setting, default| self.path(self.get(&[setting]).as_deref().unwrap_or(default));
        let default = path("path", "terraform.tfstate");
        let others = path("workspace_dir", "terraform.tfstate.d");
        let mut states = match workspaces {
            Workspaces::One(name) if name == DEFAULT => vec![default],
            Workspaces::One(name) => vec![others.join(name).join("terraform.tfstate")],
            Workspaces::All => {
                let mut states = vec![default];
                for entry in if_present(fs::read_dir(others))?.into_iter().flatten() {
                    states.push(entry?.path().join("terraform.tfstate"));
                }
                states[1..].sort();
                states
            }
        };
        // Until its first apply a workspace has no file, or an empty one. Any other fault shows when it is opened.
        states.retain(|state| match if_present(fs::metadata(state)) {
            Ok(found) => found.is_some_and(|file| !file.is_file() || file.len() > 0),
            Err(_) => true,
        });
        if states.is_empty() {
            let which = match workspaces {
                Workspaces::One(name) => format!("no state: workspace `{name}` has no local state"),
                Workspaces::All => "no workspace has a local state".into(),
            };
            let remedy = "if the configuration has a backend, run `terraform init`. `tfstate-cat -r` reads the states below a directory";
            return Err(Error::new(Code::Io, format!("{which}; {remedy}")));
        }
        Ok(states)
    }

    fn data_file(&self, name: &str) -> Result<Option<String>> {
        let data = self.get(&["TF_DATA_DIR"]).unwrap_or_else(|| ".terraform".into());
        if_present(fs::read_to_string(self.directory.join(&data).join(name)))
            .map_err(|error| Error::new(Code::Io, format!("{data}/{name}: {error}")))
    }
}

/// The error for a state that only Terraform can fetch.
pub fn unread(place: &str) -> Error {
    let message = format!(
        "the state is in {place}, which tfpipe does not read; use \
         `terraform state pull | tfstate-cat`, but mind that this rewrites the state's version \
         to that of the Terraform that pulls it"
    );
    Error::new(Code::WrongInput, message)
}

/// Whether `name` can be a workspace's, which is one step of a path.
pub fn is_workspace(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.contains(|c: char| c.is_control() || "/\\".contains(c))
}

fn is_label(kind: &str) -> bool {
    kind.len() <= 32 && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
        _ => Err(error),
    })
}
