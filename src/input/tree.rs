//! `--recursive`: the working directories, Terragrunt units and state files below a directory, each
//! state once. Only this machine is looked at, and nothing is fetched.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::backend::Workspaces;
use super::folder::holds_none;
use super::gzip::unpacked_name;
use super::unit::{Place, WorkingDirectory, data_folder, file_id, is_unit};
use super::walk::{Walker, path_order};
use crate::error::{Result, usage};
use crate::words::counted;

/// Where `terragrunt stack generate` writes its units.
const GENERATED_UNITS: &str = ".terragrunt-stack";

/// A stack or a file below the directory, and a state that it stands for.
pub type Entry = (PathBuf, Result<Found>);

pub enum Found {
    File(PathBuf),
    /// A stack with a remote backend, whose record is in this working directory.
    Remote(PathBuf),
}

/// Remembers the states that it has found, from one directory to the next.
pub struct TreeSearch {
    /// The workspaces to read, if not each directory's selected one.
    chosen: Option<Workspaces>,
    walker: Walker,
    seen: HashSet<Place>,
    /// The stacks that have never been initialised, or never applied.
    without_state: Vec<PathBuf>,
    /// The `terraform.tfstate` files in directories whose backend keeps the state elsewhere.
    leftovers: Vec<PathBuf>,
}

impl TreeSearch {
    pub fn new(chosen: Option<Workspaces>) -> TreeSearch {
        let (walker, seen) = Default::default();
        TreeSearch { chosen, walker, seen, without_state: Vec::new(), leftovers: Vec::new() }
    }

    /// All that is below `root`, in the order of the paths.
    pub fn below(&mut self, root: &Path) -> Vec<Entry> {
        if data_folder().is_absolute() {
            let message = "-r needs each directory's own backend record, and TF_DATA_DIR names \
                           one place for all. Unset it, or make it relative";
            return vec![(root.to_owned(), Err(usage(message)))];
        }
        if self.walker.has_seen(root) {
            return Vec::new();
        }
        let (mut entries, stacks) = self.walk(root);
        let (mut found, mut unused) = (Vec::new(), HashSet::new());
        for (position, stack) in stacks.iter().enumerate() {
            let is_parent = stacks.get(position + 1).is_some_and(|next| next.starts_with(stack));
            let uses_own_file = self.follow(stack, is_parent, &mut found).unwrap_or_else(|error| {
                found.push((stack.clone(), Err(error), None));
                false
            });
            unused.extend((!uses_own_file).then(|| stack.join("terraform.tfstate")));
        }
        entries.retain(|(path, ..)| !unused.contains(path));
        entries.append(&mut found);
        if entries.is_empty() {
            return vec![(root.to_owned(), Err(holds_none(&root.to_string_lossy(), "state")))];
        }
        // A state that both the walk and a record lead to goes by the path that the walk found.
        entries.retain_mut(|(.., place)| place.take().is_none_or(|place| self.seen.insert(place)));
        entries.sort_by_cached_key(|(path, ..)| path_order(path));
        entries.into_iter().map(|(path, found, _)| (path, found)).collect()
    }

    /// The state files below `root`, and the directories that are stacks.
    fn walk(&mut self, root: &Path) -> (Vec<Candidate>, Vec<PathBuf>) {
        let data = data_folder();
        let enters = |name: &OsStr| {
            name == GENERATED_UNITS || !name.as_encoded_bytes().starts_with(b".") && name != data
        };
        // A lone file belongs to no workspace, so it is left out when one is named.
        let takes_files = !matches!(self.chosen, Some(Workspaces::One(_)));
        let wants = |name: &OsStr| {
            takes_files && unpacked_name(&name.to_string_lossy()).ends_with(".tfstate")
        };
        let files = self.walker.files(root, enters, wants).into_iter();
        let files = files.filter_map(|listed| match listed {
            Ok(listed) => state_file(listed.path),
            Err(error) => Some((root.to_owned(), Err(error), None)),
        });
        let mut stacks = self.walker.take_folders();
        stacks.retain(|folder| folder.join(&data).is_dir() || is_unit(folder));
        stacks.sort_by_cached_key(|folder| path_order(folder));
        (files.collect(), stacks)
    }

    /// Adds the states of one stack. Says whether a `terraform.tfstate` in its directory counts.
    fn follow(
        &mut self,
        stack: &Path,
        is_parent: bool,
        found: &mut Vec<Candidate>,
    ) -> Result<bool> {
        let chosen = self.chosen.as_ref();
        let Some(working) = WorkingDirectory::find(stack, chosen)? else {
            // A terragrunt.hcl with units below it is there for them to include.
            self.without_state.extend((!is_parent).then(|| stack.to_owned()));
            return Ok(true);
        };
        match working.place(chosen)? {
            Some(Place::Files(_)) => {
                let files = working.local_states(chosen).into_iter().filter_map(state_file);
                found.extend(files.map(|(_, file, place)| (stack.into(), file, place)));
            }
            Some(remote) => {
                found.push((stack.into(), Ok(Found::Remote(working.path.clone())), Some(remote)));
            }
            None if working.has_record() || is_unit(stack) => self.without_state.push(stack.into()),
            // A module that was initialised only to be validated is no stack.
            None => {}
        }
        let place_of = |path| state_file(path).and_then(|(.., place)| place);
        let own_file = stack.join("terraform.tfstate");
        let is_leftover = working.has_record()
            && place_of(own_file.clone()).is_some_and(|own| {
                let mut used = working.local_states(Some(&Workspaces::All)).into_iter();
                !used.any(|file| place_of(file).as_ref() == Some(&own))
            });
        self.leftovers.extend(is_leftover.then_some(own_file));
        Ok(!is_leftover)
    }

    /// Names what has been skipped, though it looks like a stack or a state.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(first) = self.without_state.first() {
            let (stacks, first) = (counted(self.without_state.len(), "stack"), first.display());
            warnings.push(format!(
                "skipped {stacks} with no state, such as {first}. If it has been applied, run \
                 `terragrunt init` or `terraform init` there"
            ));
        }
        if let Some(first) = self.leftovers.first() {
            let (files, first) = (counted(self.leftovers.len(), "state file"), first.display());
            warnings.push(format!(
                "skipped {files} that Terraform does not use, such as {first}: that directory's \
                 backend keeps its state elsewhere"
            ));
        }
        warnings
    }
}

/// An [`Entry`], with what tells its state from the others.
type Candidate = (PathBuf, Result<Found>, Option<Place>);

/// `None` for a pipe, and for the empty file that Terraform leaves when a state moves to a backend.
fn state_file(path: PathBuf) -> Option<Candidate> {
    match path.metadata() {
        Ok(file) if !file.is_file() || file.len() == 0 => None,
        Ok(file) => {
            Some((path.clone(), Ok(Found::File(path)), Some(Place::Files(vec![file_id(&file)]))))
        }
        Err(error) => Some((path, Err(error.into()), None)),
    }
}
