//! The inputs of a plan tool: files, stdin, and the plans below a directory, each stack once.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::encrypted::is_encrypted;
use super::gzip::{is_gzip, unpacked_name};
use super::identify::{DocumentKind, GLANCE};
use super::source::Input;
use super::unit::CACHE;
use super::url::{is_url, redact};
use super::walk::{Listed, Walker, by_path};
use crate::error::{Code, Error, Result, usage};
use crate::json::Splitter;
use crate::saved::starts_like_a_plan;

#[derive(Default)]
pub struct Plans {
    pub inputs: Vec<Result<Input>>,
    /// The saved plans that are not read, though their folders have no JSON plan.
    pub passed_over: Vec<PathBuf>,
}

/// No arguments means stdin. Unless it `prefers_saved`, a directory that has JSON plans gives only those.
pub fn plans(arguments: &[PathBuf], prefers_saved: bool) -> Plans {
    let mut search = Search { prefers_saved, ..Search::default() };
    for path in arguments {
        match path.to_string_lossy() {
            url if is_url(&url) => {
                let message = "plans are read from files and pipes. Download it on the way in: `aws s3 cp URL - |`, or `curl -fsS URL |`";
                search.found.inputs.push(Err(usage(message).in_file(&redact(&url))));
            }
            _ if path.is_dir() => search.below(path),
            _ => search.found.inputs.push(Ok(Input::file(path))),
        }
    }
    if arguments.is_empty() {
        search.found.inputs.push(Ok(Input::file(Path::new("-"))));
    }
    search.found
}

#[derive(Default)]
struct Search {
    prefers_saved: bool,
    json: Walker,
    saved: Walker,
    found: Plans,
}

impl Search {
    fn below(&mut self, folder: &Path) {
        if self.json.has_seen(folder) {
            return;
        }
        let is_shown = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".");
        let (mut files, mut errors) = partition(self.json.files(folder, is_shown, is_json));
        let (mut saved, more_errors) = partition(self.saved.files(
            folder,
            |name| is_shown(name) || name == CACHE,
            |name| !is_json(name),
        ));
        saved.retain(is_saved);
        let unit = |file: &Listed| unit_of(&file.path, folder);
        let (mut saved, stale) = without_cached_copies(saved, folder);
        let has_json_plan = || files.iter().any(|file| holds_json_plan(file) == Some(true));
        if !saved.is_empty() && (self.prefers_saved || !has_json_plan()) {
            let units: HashSet<PathBuf> = saved.iter().map(unit).collect();
            files.retain(|file| {
                !units.contains(&unit(file)) && holds_json_plan(file) != Some(false)
            });
            files.extend(saved);
            files.sort_by_cached_key(by_path);
            // The second walk went through every folder of the first.
            errors = more_errors.into_iter().chain(stale).collect();
        } else if !saved.is_empty() {
            let units: HashSet<PathBuf> = files
                .iter()
                .filter(|file| holds_json_plan(file) != Some(false))
                .map(unit)
                .collect();
            saved.retain(|file| !units.contains(&unit(file)));
            self.found.passed_over.extend(saved.into_iter().map(|file| file.path));
        }

        let name = folder.to_string_lossy();
        if files.is_empty() && errors.is_empty() {
            errors.push(holds_none(&name, "plan"));
        }
        for file in files {
            let mut input = Input::listed(&file);
            input.discovered = is_json(file.path.as_os_str()) && !is_named_plan(&file);
            input.listing = Some(name.to_string());
            self.found.inputs.push(Ok(input));
        }
        self.found.inputs.extend(errors.into_iter().map(Err));
    }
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

fn is_json(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    Path::new(unpacked_name(&name)).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
}

fn is_named_plan(file: &Listed) -> bool {
    file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().contains("plan")
}

/// The usual names count whatever the file holds, so that an empty or encrypted plan is an error.
fn is_saved(file: &Listed) -> bool {
    let path = file.path.to_string_lossy();
    let path = Path::new(unpacked_name(&path));
    path.extension().or(path.file_name()).is_some_and(|name| name == "tfplan")
        || file.is_regular && holds_saved_plan(&file.path)
}

/// Whether a regular file starts as a saved plan does, be it gzipped or encrypted.
pub fn holds_saved_plan(path: &Path) -> bool {
    let mut start = Vec::with_capacity(64);
    _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    // An encrypted plan starts with its `meta`, and an encrypted state with its `serial`.
    let is_encrypted_plan = |start: &[u8]| start.starts_with(b"{\"meta\"");
    if is_gzip(&start) || is_encrypted_plan(&start) {
        start.clear();
        let text = Input::file(path).open_text();
        _ = text.map(|text| text.take(GLANCE as u64).read_to_end(&mut start));
    }
    starts_like_a_plan(&start) || is_encrypted_plan(&start) && is_encrypted(&start)
}

/// Whether a `*.json` file is a plan or is named as one. `None` if it is not JSON.
fn holds_json_plan(file: &Listed) -> Option<bool> {
    if is_named_plan(file) || !file.is_regular {
        return Some(true);
    }
    let (mut splitter, mut kind) =
        (Splitter::new(Input::listed(file).open_text().ok()?), DocumentKind::Unknown);
    if splitter.peek().ok()? != Some(b'{') {
        return splitter.skip().ok().map(|()| false);
    }
    let scanned = splitter.members(|splitter, key| {
        kind.note(key);
        // The error only ends the scan, which has its answer.
        if kind == DocumentKind::Plan { Err(usage("")) } else { splitter.skip() }
    });
    if kind == DocumentKind::Plan { Some(true) } else { scanned.ok().map(|()| false) }
}

/// The folder of the stack that a file belongs to. What lies in a unit's cache is the unit's.
fn unit_of(file: &Path, root: &Path) -> PathBuf {
    let folder = file.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
    folder.iter().take_while(|name| *name != CACHE).collect()
}

/// Terragrunt copies a unit's files into its cache, and keeps the working directories of earlier
/// sources. Of cached plans with one name, equal ones count once and others cannot be chosen from.
fn without_cached_copies(saved: Vec<Listed>, root: &Path) -> (Vec<Listed>, Vec<Error>) {
    let is_cached = |file: &Listed| {
        file.path.strip_prefix(root).is_ok_and(|path| path.iter().any(|name| name == CACHE))
    };
    let own: HashSet<PathBuf> = saved
        .iter()
        .filter(|file| !is_cached(file))
        .map(|file| unit_of(&file.path, root))
        .collect();
    let (mut kept, mut errors, mut first_of) = (Vec::new(), Vec::new(), HashMap::new());
    for file in saved {
        let unit = unit_of(&file.path, root);
        if !is_cached(&file) {
            kept.push(file);
        } else if !own.contains(&unit) {
            let name = unit.join(file.path.file_name().unwrap_or_default());
            let first = first_of.entry(name).or_insert_with(|| file.path.clone());
            if *first == file.path {
                kept.push(file);
            } else if !file.is_regular || fs::read(first).ok() != fs::read(&file.path).ok() {
                let message = "its unit's cache has another saved plan of this name, so one is stale. \
                               Delete the cache and plan again, or plan with `--out-dir DIR` and give DIR";
                errors.push(
                    Error::new(Code::WrongInput, message).in_file(&file.path.to_string_lossy()),
                );
            }
        }
    }
    (kept, errors)
}

pub fn holds_none(listing: &str, wanted: &str) -> Error {
    let remedy = if wanted == "plan" {
        ". Write one with `terraform plan -out tfplan`, or `terraform show -json tfplan > plan.json`"
    } else {
        ""
    };
    Error::new(Code::EmptyInput, format!("there is no {wanted} below it{remedy}")).in_file(listing)
}
