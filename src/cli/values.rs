//! Finds one value in states, as `terraform output -raw` prints it: a string as it is, the rest as
//! JSON. Where there is none, stderr has been told why.

use super::session::Session;
use crate::engine::Part;
use crate::error::{Error, Result, usage};
use crate::input::Input;
use crate::outputs::{missing, no_value};
use crate::path::{self, Step};
use crate::row::{Cell, Output};
use crate::state::{StateReading, Stored, join_instances};

impl Session {
    /// `wanted` is an output's name, which may go on as a path.
    pub fn output(
        &mut self,
        wanted: &str,
        inputs: impl Iterator<Item = Result<Input>>,
        options: &StateReading<'_>,
    ) -> Result<Option<String>> {
        let (steps, rest) = path::parse(wanted);
        let ([Step::Key(name), path @ ..], "") = (&steps[..], rest) else {
            return Err(usage(
                "NAME is an output's name, which may go on as a path: db.ports[0]. For every output \
                 of a SOURCE, add --all",
            ));
        };
        let look = |stored: Stored<'_>| {
            let output = stored.output()?;
            Some((output.name.to_owned(), if output.name == name { output.at(path) } else { None }))
        };
        let Some(outputs) = self.gather_states(inputs, options, look)? else { return Ok(None) };
        let (names, found): (Vec<String>, Vec<Option<Output>>) = outputs.into_iter().unzip();
        if !options.policy.reveal && found.iter().flatten().any(|output| output.sensitive) {
            return Err(secret(wanted));
        }
        let values = found.iter().flatten().map(|output| output.value.to_string()).collect();
        self.only_value(values, wanted, || {
            if names.contains(name) {
                no_value(wanted)
            } else {
                missing(name, names.iter().map(String::as_str))
            }
        })
    }

    /// `wanted` is an address and a path, or the address of a `count` or `for_each` resource.
    pub fn attribute(
        &mut self,
        wanted: &str,
        inputs: impl Iterator<Item = Result<Input>>,
        options: &StateReading<'_>,
    ) -> Result<Option<String>> {
        let look = |found: &mut Vec<_>, stored: Stored<'_>| {
            if let Some(object) = stored.object() {
                let key = object.key_in(wanted);
                let path = if key.is_some() { &object.identity.address } else { wanted };
                found.extend(object.get(path).map(|value| (key, value)));
            }
            Ok(())
        };
        let (mut values, mut instances, mut is_secret) = (Vec::new(), Vec::new(), false);
        self.read_states(inputs, options, look, |_, part| {
            match part {
                Part::Batch(found) => {
                    for (key, (value, sensitive)) in found {
                        is_secret |= sensitive;
                        match key {
                            Some(key) => instances.push((key, value)),
                            None => values.push(value.to_string()),
                        }
                    }
                }
                Part::End(_) if instances.is_empty() => {}
                Part::End(_) => values.push(join_instances(&std::mem::take(&mut instances))?),
            }
            Ok(())
        })?;
        if self.has_failed() {
            return Ok(None);
        }
        if is_secret && !options.policy.reveal {
            return Err(secret(wanted));
        }
        self.only_value(values, wanted, || {
            format!("no value at `{wanted}`. `tfstate-cat -a` lists every address and path")
        })
    }

    /// `found` has the JSON of each state's value.
    fn only_value(
        &self,
        found: Vec<String>,
        wanted: &str,
        why_none: impl FnOnce() -> String,
    ) -> Result<Option<String>> {
        match &found[..] {
            [_, _, ..] => {
                Err(usage(format!("{} states have `{wanted}`. Give one of them", found.len())))
            }
            [json] if json != "null" => Ok(Some(Cell::Json(json).plain().into_owned())),
            _ => {
                self.say(&why_none());
                Ok(None)
            }
        }
    }
}

/// The error for a secret that was not asked for. A placeholder would be taken for the value.
fn secret(wanted: &str) -> Error {
    usage(format!("`{wanted}` is secret, or part of it is. Add --show-sensitive to print it"))
}
