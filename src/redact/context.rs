//! What the first pass has learned of a plan, and what the second one has to warn of.

use std::collections::BTreeSet;

use super::marks::SharedMarks;
use crate::json::{Value, push_list, push_string};
use crate::secrets::{AllowList, Masker, PlanSecrets};

pub struct Context {
    pub secrets: PlanSecrets,
    pub marks: SharedMarks,
    pub allowed: AllowList,
}

#[derive(Default)]
pub struct Remarks {
    /// The sections and members that are not known, and so are left out.
    pub dropped: BTreeSet<String>,
    /// How many addresses have a secret in their keys.
    pub telling_addresses: u64,
    /// How many values a saved plan withholds.
    pub withheld: u64,
}

impl Remarks {
    pub fn add(&mut self, more: Remarks) {
        self.dropped.extend(more.dropped);
        self.telling_addresses += more.telling_addresses;
        self.withheld += more.withheld;
    }

    /// Writes an object of the plan's own structure. `push` writes a member's value, and says
    /// whether it knows the member. One that it writes nothing for is left out silently.
    pub fn push_object(
        &mut self,
        out: &mut String,
        object: Value<'_>,
        mut push: impl FnMut(&mut Remarks, &mut String, &str, Value<'_>) -> bool,
    ) {
        out.push('{');
        let first = out.len();
        for (key, member) in object.written_members() {
            let start = out.len();
            if start > first {
                out.push(',');
            }
            push_string(out, key);
            out.push(':');
            let value = out.len();
            if !push(self, out, key, member) {
                self.dropped.insert(key.to_owned());
            }
            if out.len() == value {
                out.truncate(start);
            }
        }
        out.push('}');
    }

    /// Writes an object whose keys are the user's names, as of variables.
    pub fn push_named(
        &mut self,
        out: &mut String,
        object: Value<'_>,
        mut push: impl FnMut(&mut Remarks, &mut String, &str, Value<'_>),
    ) {
        push_list(out, ['{', '}'], object.members(), |out, (name, member)| {
            push_string(out, name);
            out.push(':');
            push(self, out, name, member);
        });
    }

    pub fn describe_dropped(&self, masker: &Masker<'_>) -> Option<String> {
        const NAMED: usize = 5;
        let names = self.dropped.iter().take(NAMED).map(|key| masker.clean_unmarked(key));
        let more = if self.dropped.len() > NAMED { " and more" } else { "" };
        let names = names.collect::<Vec<_>>().join(", ");
        (!names.is_empty())
            .then(|| format!("dropped what this release does not know: {names}{more}"))
    }
}
