//! Lists the inputs of a plan tool: files, stdin, and every plan below a directory.
//!
//! Whether a saved plan and a JSON plan are the same plan takes reading them, so `plan::choose` decides that.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::contents::Contents;
use super::gzip::unpacked_name;
use super::identify::Wanted;
use super::plan_log::{FailedPlanning, starts_like_a_log};
use super::source::Input;
use super::stack::{GENERATED_UNITS, stack_of};
use super::unit::CACHE;
use super::unread::{PlanTree, is_named_like_a_plan};
use super::url::{is_url, redact};
use super::walk::{Listed, Walker};
use crate::error::{Code, Error, Result, usage};
use crate::parallel::map_chunks;

/// To open this many files and read their start takes longer than to start a thread.
const FILES_PER_JOB: usize = 64;

/// The inputs that one argument of a plan tool names.
#[derive(Default)]
pub struct PlanListing {
    /// The plans below a directory, sorted by path.
    pub files: Vec<PlanFile>,
    /// A file or stdin that was named by itself, and the errors.
    pub others: Vec<Result<Input>>,
    /// The signs of plans that should be there, and cannot be read.
    pub unread: Vec<Error>,
    /// The stacks whose logs say that planning failed.
    pub failed: Vec<FailedPlanning>,
}

/// A plan, or a `*.json` file that is left to the reader, below a directory.
pub struct PlanFile {
    file: Listed,
    listing: String,
    pub is_saved: bool,
    /// Whether the reader skips it if it is other JSON than a plan.
    pub is_optional: bool,
    /// Whether it lies in a `.terragrunt-cache`.
    pub is_cached: bool,
    /// Its folder below the directory. A file in a unit's cache has the unit's folder.
    pub unit: PathBuf,
    pub stack: String,
}

impl PlanFile {
    fn new(file: Listed, root: &Path, contents: &Contents) -> PlanFile {
        let folder =
            file.path.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
        let listing = root.to_string_lossy().into_owned();
        PlanFile {
            is_saved: matches!(contents, Contents::SavedPlan),
            is_optional: matches!(
                contents,
                Contents::OtherJson
                    | Contents::EventLog
                    | Contents::ShownState
                    | Contents::WrappedPlan
            ),
            is_cached: is_cached(&file, root),
            unit: folder.iter().take_while(|name| *name != CACHE).collect(),
            stack: stack_of(&file.path.to_string_lossy(), Some(&listing)),
            listing,
            file,
        }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn input(&self) -> Input {
        let mut input = Input::listed(&self.file);
        input.discovered = self.is_optional;
        input.listing = Some(self.listing.clone());
        input
    }

    fn has_same_bytes(&self, other: &PlanFile) -> bool {
        self.file.is_regular
            && other.file.is_regular
            && fs::read(self.path()).is_ok_and(|ours| fs::read(other.path()).ok() == Some(ours))
    }
}

/// One listing for each argument. No arguments means stdin.
pub fn list_plans(arguments: &[PathBuf], threads: usize) -> Vec<PlanListing> {
    let lone = |input| PlanListing { others: vec![input], ..PlanListing::default() };
    if arguments.is_empty() {
        return vec![lone(Ok(Input::file(Path::new("-"))))];
    }
    let mut walker = Walker::default();
    let list = |path: &PathBuf| match path.to_string_lossy() {
        url if is_url(&url) => {
            let message = "plans are read from files and pipes. Download it on the way in: `aws s3 cp URL - |`, or `curl -fsS URL |`";
            lone(Err(usage(message).in_file(&redact(&url))))
        }
        // An empty file may stand for no rows, but not under such a name.
        name if is_named_like_a_plan(path) && is_empty_file(path) => {
            lone(Ok(Input::new(name.into_owned(), || Err(Wanted::Plan.empty()))))
        }
        _ if !path.is_dir() => lone(Ok(Input::file(path))),
        _ if walker.has_seen(path) => PlanListing::default(),
        _ => list_directory(&mut walker, path, threads),
    };
    arguments.iter().map(list).collect()
}

fn list_directory(walker: &mut Walker, root: &Path, threads: usize) -> PlanListing {
    let enters = |name: &OsStr| {
        !name.as_encoded_bytes().starts_with(b".") || name == CACHE || name == GENERATED_UNITS
    };
    let (listed, mut errors) = partition(walker.files(root, enters, |_| true));
    let folders = walker.take_folders();
    let mut contents = Vec::with_capacity(listed.len());
    let identify_all = |files: &[Listed]| Vec::from_iter(files.iter().map(|it| identify(it, root)));
    errors.extend(
        map_chunks(threads, &listed, FILES_PER_JOB, identify_all, |more| contents.extend(more))
            .err(),
    );
    let identified = Vec::from_iter(contents.into_iter().zip(listed));
    let is_plan =
        |contents: &Contents| matches!(contents, Contents::SavedPlan | Contents::JsonPlan);
    let plans = identified.iter().filter(|(contents, _)| is_plan(contents));
    let tree = PlanTree::new(root, plans.map(|(_, file)| file.path.as_path()).collect());
    let paths = Vec::from_iter(identified.iter().map(|(_, file)| file.path.as_path()));
    let mut unread = tree.check_folders(&folders, &paths);
    let has_saved = identified.iter().any(|(contents, _)| matches!(contents, Contents::SavedPlan));
    let mut failed = Vec::new();
    let is_kept = |(contents, file): &(Contents, Listed)| {
        if matches!(contents, Contents::EventLog) && !is_cached(file, root) {
            match FailedPlanning::read(&file.path, || tree.stack_of_log(&file.path)) {
                Ok(None) => {}
                Ok(Some(planning)) => {
                    failed.push(planning);
                    return false;
                }
                Err(error) => unread.push(error),
            }
        }
        // A cache holds the whole source of a module, with JSON of every kind.
        let is_own_json = is_json(&file.path) && !is_cached(file, root);
        // The reader says what is wrong with a `*.json` file that is no JSON.
        let is_broken =
            matches!(contents, Contents::Other | Contents::Empty | Contents::Unreadable(_));
        if is_plan(contents) || is_own_json && is_broken {
            return true;
        }
        let is_module_json = is_json(&file.path) && !is_own_json;
        let error = tree.check_file(&file.path, contents).filter(|_| !is_module_json);
        // Among JSON plans, the reader counts the other JSON files that it skips.
        let is_counted = !has_saved || matches!(contents, Contents::WrappedPlan);
        let is_kept = error.is_none() && is_own_json && is_counted;
        unread.extend(error);
        is_kept
    };
    let kept = Vec::from_iter(identified.iter().map(is_kept));
    let files = identified.into_iter().zip(kept).filter(|(_, is_kept)| *is_kept);
    let files = files.map(|((contents, file), _)| PlanFile::new(file, root, &contents)).collect();
    let files = without_cached_copies(files, &mut errors);
    if files.is_empty() && errors.is_empty() && failed.is_empty() {
        errors.push(holds_none(&root.to_string_lossy(), "plan"));
    }
    PlanListing { files, others: errors.into_iter().map(Err).collect(), unread, failed }
}

/// A file with a plan's usual name counts as one whatever it holds, so that the reader reports it.
fn identify(file: &Listed, root: &Path) -> Contents {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    if is_json(&file.path) {
        let is_plan = match is_cached(file, root) {
            true => stack_of(&name, None) == ".",
            false => name.to_lowercase().contains("plan"),
        };
        let is_plan = is_plan && !(file.is_regular && starts_like_a_log(&file.path));
        return if is_plan { Contents::JsonPlan } else { Contents::of(file) };
    }
    let name = Path::new(unpacked_name(&name));
    match Contents::of(file) {
        Contents::JsonPlan => Contents::JsonPlan,
        _ if name.extension().or(name.file_name()).is_some_and(|it| it == "tfplan") => {
            Contents::SavedPlan
        }
        contents => contents,
    }
}

fn is_cached(file: &Listed, root: &Path) -> bool {
    file.path.strip_prefix(root).is_ok_and(|below| below.iter().any(|name| name == CACHE))
}

fn is_empty_file(path: &Path) -> bool {
    let file = Listed { path: path.to_owned(), is_regular: true };
    // A file that holds only a byte-order mark or a line end is empty too.
    path.metadata().is_ok_and(|it| it.is_file() && it.len() <= 64)
        && matches!(Contents::of(&file), Contents::Empty)
}

fn partition(listing: Vec<Result<Listed>>) -> (Vec<Listed>, Vec<Error>) {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for found in listing {
        match found {
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    // `gzip -k` leaves a plan beside its packed copy, and a stack is read once.
    if files.iter().any(|file| is_named_gzip(&file.path)) {
        let paths: HashSet<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
        files
            .retain(|it| !(is_named_gzip(&it.path) && paths.contains(&it.path.with_extension(""))));
    }
    (files, errors)
}

fn is_named_gzip(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".gz")
}

fn is_json(path: &Path) -> bool {
    let name = path.to_string_lossy();
    Path::new(unpacked_name(&name)).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
}

/// Terragrunt copies a unit's files into its cache, and keeps the working directories of earlier
/// sources. Such a copy is dropped. Two cached plans of one name that differ are an error, since
/// nothing says which working directory is current.
fn without_cached_copies(files: Vec<PlanFile>, errors: &mut Vec<Error>) -> Vec<PlanFile> {
    if !files.iter().any(|it| it.is_cached) {
        return files;
    }
    let key = |it: &PlanFile| it.unit.join(it.path().file_name().unwrap_or_default());
    let own: HashMap<PathBuf, &PlanFile> =
        files.iter().filter(|it| !it.is_cached).map(|it| (key(it), it)).collect();
    let mut first_cached: HashMap<PathBuf, &PlanFile> = HashMap::new();
    let is_kept = |file| {
        let name = key(file);
        if !file.is_cached {
            return true;
        } else if own.get(&name).is_some_and(|own| own.has_same_bytes(file)) {
            return false;
        }
        let first = *first_cached.entry(name).or_insert(file);
        if first.path() != file.path() && !first.has_same_bytes(file) {
            let message = "its unit's cache has another plan of this name, so one is stale. \
                Delete the cache and plan again, or plan with `--out-dir DIR` and give DIR";
            errors.push(
                Error::new(Code::WrongInput, message).in_file(&file.path().to_string_lossy()),
            );
        }
        first.path() == file.path()
    };
    let kept: Vec<bool> = files.iter().map(is_kept).collect();
    files.into_iter().zip(kept).filter_map(|(file, is_kept)| is_kept.then_some(file)).collect()
}

pub fn holds_none(listing: &str, wanted: &str) -> Error {
    let remedy = if wanted == "plan" {
        ". Write one with `terraform plan -out tfplan`, or `terraform show -json tfplan > plan.json`"
    } else {
        ""
    };
    Error::new(Code::EmptyInput, format!("there is no {wanted} below it{remedy}")).in_file(listing)
}
