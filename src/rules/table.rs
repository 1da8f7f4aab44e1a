//! One table of a rules file, whose keys are taken out as they are read. What is left are selectors.

use std::ops::Range;

use clap::{Args, Command, FromArgMatches};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, usage};
use crate::select::SelectorFlags;

pub struct Table<'t> {
    /// The whole file, in which lines are counted.
    pub text: &'t str,
    pub span: Range<usize>,
    pub keys: DeTable<'t>,
}

pub fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub fn fault(text: &str, span: Range<usize>, message: &str) -> Error {
    usage(format!("line {}: {message}", line_of(text, span.start)))
}

impl<'t> Table<'t> {
    pub fn fault(&self, message: &str) -> Error {
        fault(self.text, self.span.clone(), message)
    }

    /// The value of `key`, which `read` must accept as being `what`.
    pub fn take<T>(
        &mut self,
        key: &str,
        what: &str,
        read: impl FnOnce(&DeValue<'t>) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.keys.remove(key) else { return Ok(None) };
        read(value.get_ref())
            .map(Some)
            .ok_or_else(|| fault(self.text, value.span(), &format!("`{key}` must be {what}")))
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key, "a string that is not empty", |value| {
            Some(value.as_str().filter(|it| !it.trim().is_empty())?.to_owned())
        })
    }

    /// Parses the keys that are left as tfplan-filter's flags of those names. `flag_of` may rename a
    /// key, or refuse it.
    pub fn selectors(&self, flag_of: impl Fn(&str) -> Option<&str>) -> Result<SelectorFlags> {
        let command = SelectorFlags::augment_args(
            Command::new("").no_binary_name(true).disable_help_flag(true),
        );
        let (mut arguments, mut spans) = (Vec::new(), Vec::new());
        for (key, value) in &self.keys {
            let (name, refuse) = (key.get_ref().replace('_', "-"), |message: String| {
                fault(self.text, key.span(), &message)
            });
            let found = flag_of(&name)
                .and_then(|flag| command.get_arguments().find(|it| it.get_long() == Some(flag)));
            let flag = found.ok_or_else(|| {
                refuse(format!(
                    "unknown key `{}`. `man tfplan-check` lists the keys",
                    key.get_ref()
                ))
            })?;
            let long = flag.get_long().unwrap_or_default();
            if flag.get_action().takes_values() {
                let texts = texts(value.get_ref()).ok_or_else(|| {
                    refuse(format!("`{name}` must be a string or a list of strings, and not empty"))
                })?;
                arguments.extend(texts.iter().map(|text| format!("--{long}={text}")));
            } else if value.get_ref().as_bool() == Some(true) {
                arguments.push(format!("--{long}"));
            } else {
                // `destroys = false` reads as "those that do not destroy", and would select all.
                return Err(refuse(format!(
                    "`{name}` can only be true. To select without it, leave it out"
                )));
            }
            spans.resize(arguments.len(), key.span());
        }
        let parse = |arguments: &[String]| {
            SelectorFlags::from_arg_matches(&command.clone().try_get_matches_from(arguments)?)
        };
        parse(&arguments).map_err(|error| {
            let culprit = (0..arguments.len()).find(|&at| {
                parse(&arguments[at..=at]).is_err_and(|own| own.kind() == error.kind())
            });
            let error = culprit
                .and_then(|at| parse(&arguments[at..=at]).err())
                .unwrap_or(error)
                .to_string();
            let words: Vec<&str> =
                error.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1).collect();
            fault(
                self.text,
                culprit.map_or(self.span.clone(), |at| spans[at].clone()),
                &words.join(" "),
            )
        })
    }
}

/// A string, or a list of strings.
pub fn texts(value: &DeValue<'_>) -> Option<Vec<String>> {
    let text =
        |value: &DeValue<'_>| Some(value.as_str().filter(|text| !text.is_empty())?.to_owned());
    match value {
        DeValue::Array(list) if !list.is_empty() => {
            list.iter().map(Spanned::get_ref).map(text).collect()
        }
        _ => Some(vec![text(value)?]),
    }
}
