//! Multiplies a real plan or state into one of a monorepo's size and the same shape.
//!
//! Each copy is a module of its own with names of its own. Every section grows alike, so the share
//! of bytes that a reader can skip stays what it is in the seed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use serde_json::value::RawValue;

/// A copy's module, with a stand-in for its number.
const STACK: &str = "module.stack_#####";

/// A part of the seed, and what takes its place: `copies` of a template between two ends.
struct Growth<'a> {
    part: &'a str,
    ends: [&'static str; 2],
    template: String,
}

pub fn scale(seed: &Path, copies: usize, target: &Path) -> Result<()> {
    let seed = std::fs::read_to_string(seed)?;
    let mut growths = Vec::new();
    for (key, each) in [
        ("resource_drift", change as fn(&str) -> String),
        ("resource_changes", change),
        ("resources", resource),
    ] {
        if let Some(part) = member(&seed, key) {
            let entries: Vec<&RawValue> = serde_json::from_str(part)?;
            let template: Vec<String> = entries.iter().map(|entry| each(entry.get())).collect();
            growths.push(Growth { part, ends: ["[", "]"], template: template.join(",") });
        }
    }
    let values = [
        member(&seed, "planned_values"),
        member(&seed, "prior_state").and_then(|state| member(state, "values")),
    ];
    for part in values.into_iter().flatten().filter_map(|values| member(values, "root_module")) {
        growths.push(Growth { part, ends: ["{\"child_modules\":[", "]}"], template: module(part) });
    }
    growths.sort_by_key(|growth| growth.part.as_ptr());

    let (mut out, mut done) = (BufWriter::new(File::create(target)?), 0);
    for Growth { part, ends: [open, close], template } in growths {
        let start = part.as_ptr().addr() - seed.as_ptr().addr();
        write!(out, "{}{open}", &seed[done..start])?;
        for copy in 0..copies {
            let text = template
                .replace("#####", &format!("{copy:05}"))
                .replace("prod-", &format!("p{:04}-", copy % 10_000));
            write!(out, "{}{text}", if copy > 0 { "," } else { "" })?;
        }
        write!(out, "{close}")?;
        done = start + part.len();
    }
    write!(out, "{}", &seed[done..])?;
    out.flush()
}

fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    serde_json::from_str::<HashMap<&str, &RawValue>>(object).ok()?.get(key).map(|value| value.get())
}

/// Puts the copy's module before the address in `key`, or makes it the address if there is none.
fn within_stack(object: &str, key: &str) -> String {
    match member(object, key) {
        Some(address) => {
            let (before, after) =
                object.split_at(address.as_ptr().addr() - object.as_ptr().addr() + 1);
            format!("{before}{STACK}.{after}")
        }
        None => format!(
            "{{\"{key}\":\"{STACK}\"{}{}",
            if object == "{}" { "" } else { "," },
            &object[1..]
        ),
    }
}

fn change(entry: &str) -> String {
    within_stack(&within_stack(entry, "address"), "module_address")
}

fn resource(entry: &str) -> String {
    within_stack(entry, "module")
}

fn module(root: &str) -> String {
    within_stack(&root.replace("\"address\":\"", &format!("\"address\":\"{STACK}.")), "address")
}
