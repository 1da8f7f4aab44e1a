//! Finds one value in states, as `terraform output -raw` prints it: a string as it is, the rest as
//! JSON. Where there is none, stderr has been told why.

use super::session::Session;
use crate::error::{Result, usage};
use crate::input::Input;
use crate::outputs::missing;
use crate::path::{self, Step};
use crate::row::Masked;
use crate::row::Output;
use crate::state::{StateReading, Stored};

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
        let values = found.into_iter().flatten().map(|output| output.value).collect();
        self.only_value(values, wanted, || {
            if names.contains(name) {
                format!("no value at `{wanted}`: it is null, or not there")
            } else {
                missing(name, names.iter().map(String::as_str))
            }
        })
    }

    /// `wanted` is an address and a path.
    pub fn attribute(
        &mut self,
        wanted: &str,
        inputs: impl Iterator<Item = Result<Input>>,
        options: &StateReading<'_>,
    ) -> Result<Option<String>> {
        let found = self.gather_states(inputs, options, |stored| stored.object()?.get(wanted))?;
        let Some(found) = found else { return Ok(None) };
        // A placeholder would be taken for the value.
        if !options.policy.reveal && found.iter().any(|&(_, sensitive)| sensitive) {
            return Err(usage(format!(
                "`{wanted}` is secret, or part of it is. Add --show-sensitive to print it"
            )));
        }
        self.only_value(found.into_iter().map(|(value, _)| value).collect(), wanted, || {
            format!("no value at `{wanted}`. `tfstate-cat -a` lists every address and path")
        })
    }

    fn only_value(
        &self,
        found: Vec<Masked>,
        wanted: &str,
        why_none: impl FnOnce() -> String,
    ) -> Result<Option<String>> {
        match &found[..] {
            [_, _, ..] => {
                Err(usage(format!("{} states have `{wanted}`. Give one of them", found.len())))
            }
            [value] if *value != Masked::NULL => Ok(Some(value.cell().plain().into_owned())),
            _ => {
                self.say(&why_none());
                Ok(None)
            }
        }
    }
}
