//! The inputs of a plan tool: files, stdin, and every `*.json` below a directory.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::source::Input;
use super::url::{is_url, redact};
use super::walk::Walker;
use crate::error::{Code, Error, Result, usage};

/// No arguments means stdin.
pub fn plans(arguments: &[PathBuf]) -> Vec<Result<Input>> {
    if arguments.is_empty() {
        return vec![Ok(Input::file(Path::new("-")))];
    }
    let mut walker = Walker::default();
    let inputs = |path: &PathBuf| match path.to_string_lossy() {
        url if is_url(&url) => {
            let message = "plans are read from files and pipes. Download it on the way in: `aws s3 cp URL - |`, or `curl -fsS URL |`";
            vec![Err(usage(message).in_file(&redact(&url)))]
        }
        _ if path.is_dir() => below(path, &mut walker),
        _ => vec![Ok(Input::file(path))],
    };
    arguments.iter().flat_map(inputs).collect()
}

fn below(folder: &Path, walker: &mut Walker) -> Vec<Result<Input>> {
    if walker.has_seen(folder) {
        return Vec::new();
    }
    let name = folder.to_string_lossy();
    let is_shown = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".");
    let is_json = |name: &OsStr| {
        Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
    };
    let found = walker.files(folder, is_shown, is_json).into_iter().map(|file| {
        let file = file?;
        let mut input = Input::listed(&file);
        input.discovered = !file
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .contains("plan");
        input.listing = Some(name.to_string());
        Ok(input)
    });
    let found: Vec<Result<Input>> = found.collect();
    if found.is_empty() { vec![Err(holds_none(&name, "plan"))] } else { found }
}

pub fn holds_none(listing: &str, wanted: &str) -> Error {
    let remedy = if wanted == "plan" {
        ". Write one with `terraform show -json tfplan > plan.json`"
    } else {
        ""
    };
    Error::new(Code::EmptyInput, format!("there is no {wanted} below it{remedy}")).in_file(listing)
}
