//! A rule's `known`: the values without which "no match" is no answer.

use serde_json::Value;

use crate::path::{self, LABEL_KEYS, Pattern};
use crate::secrets::UNKNOWN;

pub struct Known {
    patterns: Vec<Pattern>,
    /// Some `*` stands for more than an index, so that any unknown on the way may lie above a match.
    is_loose: bool,
    /// Some path names an element by its label.
    names_labels: bool,
}

impl Known {
    pub fn new(paths: &[String]) -> Known {
        let is_loose = paths.iter().any(|path| path.replace("[*]", "").contains(['*', '?']));
        Known {
            patterns: Pattern::list(paths, false),
            is_loose,
            names_labels: paths.iter().any(|path| path.contains('=')),
        }
    }

    /// Whether the row's `after` has an unknown value or a placeholder at, above or below one of the paths.
    pub fn is_missing_in(&self, row: &str) -> bool {
        // What cannot be read cannot be vouched for.
        serde_json::from_str::<Value>(row)
            .map_or(true, |row| self.is_missing_below(&row["after"], &mut String::new()))
    }

    fn is_missing_below(&self, value: &Value, path: &mut String) -> bool {
        let bears_on = |pattern: &Pattern| {
            path.is_empty()
                || pattern.covers(path)
                || pattern.goes_below(path).is_some()
                || self.is_loose && pattern.may_match_below(path)
        };
        if !self.patterns.iter().any(bears_on) {
            return false;
        }
        let mut below = |child: &Value, step: &dyn Fn(&mut String)| {
            let length = path.len();
            step(path);
            let is_missing = self.is_missing_below(child, path);
            path.truncate(length);
            is_missing
        };
        match value {
            Value::String(text) => text == UNKNOWN.trim_matches('"') || text.contains("(sensitive"),
            Value::Object(members) => {
                members.iter().any(|(key, member)| below(member, &|path| path::push_key(path, key)))
            }
            Value::Array(elements) => elements.iter().enumerate().any(|(index, element)| {
                let label =
                    LABEL_KEYS.into_iter().find_map(|key| Some((key, element[key].as_str()?)));
                below(element, &|path| path::push_index(path, index))
                    || label.filter(|_| self.names_labels).is_some_and(|(key, name)| {
                        below(element, &|path| path::push_label(path, key, name))
                    })
            }),
            _ => false,
        }
    }
}
