//! The inputs of a plan tool: files, stdin, and every `*.json` below a directory.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::source::Input;
use super::url::{is_url, redact};
use crate::error::{Code, Error, Result, usage};

/// No arguments means stdin.
pub fn plans(arguments: &[PathBuf]) -> Vec<Result<Input>> {
    if arguments.is_empty() {
        return vec![Ok(Input::file(Path::new("-")))];
    }
    let inputs = |path: &PathBuf| match path.to_string_lossy() {
        url if is_url(&url) => {
            let message = "plans are read from files and pipes. Download it on the way in: `aws s3 cp URL - |`, or `curl -fsS URL |`";
            vec![Err(usage(message).in_file(&redact(&url)))]
        }
        _ if path.is_dir() => below(path),
        _ => vec![Ok(Input::file(path))],
    };
    arguments.iter().flat_map(inputs).collect()
}

fn below(folder: &Path) -> Vec<Result<Input>> {
    let name = folder.to_string_lossy();
    let is_hidden_folder = |entry: &DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_json = |path: &Path| path.extension().is_some_and(|extension| extension == "json");
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let found =
        walk.filter_entry(|entry| !is_hidden_folder(entry)).filter_map(|entry| match entry {
            Ok(entry) if entry.file_type().is_file() && is_json(entry.path()) => {
                let mut input = Input::file(entry.path());
                input.discovered =
                    !entry.file_name().to_string_lossy().to_lowercase().contains("plan");
                input.listing = Some(name.to_string());
                Some(Ok(input))
            }
            Ok(_) => None,
            // A loop leads only to what has been seen, and a dead link to something else is no plan.
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error)
                if error
                    .path()
                    .is_some_and(|path| path.is_symlink() && !path.exists() && !is_json(path)) =>
            {
                None
            }
            Err(error) => Some(Err(Error::new(Code::Io, error.to_string()).in_file(&name))),
        });
    let found: Vec<Result<Input>> = found.collect();
    if found.is_empty() { vec![Err(holds_none(&name, "plan"))] } else { found }
}

pub(super) fn holds_none(listing: &str, wanted: &str) -> Error {
    let remedy = if wanted == "plan" {
        ". Write one with `terraform show -json tfplan > plan.json`"
    } else {
        ""
    };
    Error::new(Code::EmptyInput, format!("there is no {wanted} below it{remedy}")).in_file(listing)
}
