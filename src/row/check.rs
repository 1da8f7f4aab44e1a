//! An entry of a summary's `checks`.

use serde_json::Value;

use crate::json::{push_list, push_string};

/// A check that does not pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The block, resource, output or variable that has it.
    pub address: String,
    /// `fail`, `error` or `unknown`.
    pub status: String,
    /// The messages of its failed conditions.
    pub problems: Vec<String>,
    /// False if the plan never came to it, as with `-destroy` or `-target`. A stored row does not say.
    pub(crate) has_run: Option<bool>,
}

impl Check {
    pub(super) fn push_json(&self, out: &mut String) {
        for (name, text) in [("{\"address\":", &self.address), (",\"status\":", &self.status)] {
            out.push_str(name);
            push_string(out, text);
        }
        out.push_str(",\"problems\":");
        push_list(out, ['[', ']'], &self.problems, |out, problem| push_string(out, problem));
        out.push('}');
    }

    pub(super) fn read_back(check: &Value) -> Option<Check> {
        Some(Check {
            address: check.get("address")?.as_str()?.to_owned(),
            status: check.get("status")?.as_str()?.to_owned(),
            problems: serde_json::from_value(check.get("problems")?.clone()).ok()?,
            has_run: None,
        })
    }
}
