//! Tells the secret in a marked collection from the values that only stand beside it.
//!
//! Terraform marks a whole set or output for one secret in it. Each leaf of such a collection stays
//! hidden there. Elsewhere it is hidden only while nothing shows that it is not the secret, since a
//! reviewer must see the port, the range or the name that another resource shares with it.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::inspected::Inspected;
use super::marked::Marked;
use super::secret_set::insert;
use super::{names, shapes};
use crate::schema::Type;

/// The leaves that may or may not be secrets.
#[derive(Default)]
pub struct Doubts {
    pub texts: HashSet<String>,
    /// A hash of each leaf with the address of each object that hides it. Another section of a plan
    /// may have that object without its marks, which says nothing of the leaf.
    holders: HashSet<u64>,
    /// Whether the code has had its say, so that only an object's own `id` or `arn` can clear a leaf.
    has_code: bool,
    /// The leaves of each sensitive output that has no certain secret and no unknown part.
    outputs: Vec<Vec<String>>,
}

fn holder(text: &str, address: &str) -> u64 {
    FixedState::default().hash_one((text, address))
}

impl Doubts {
    pub fn add(&mut self, text: &str, address: &str) {
        insert(&mut self.texts, text);
        self.holders.insert(holder(text, address));
    }

    pub fn merge(&mut self, more: Doubts) {
        self.texts.extend(more.texts);
        self.holders.extend(more.holders);
        self.outputs.extend(more.outputs);
    }

    pub fn add_output<'t>(&mut self, leaves: impl Iterator<Item = &'t str>) {
        let leaves = Vec::from_iter(leaves.map(str::to_owned));
        self.outputs.extend((!leaves.is_empty()).then_some(leaves));
    }

    /// Drops the leaves that the code gives in `clear`, and returns them as doubts of their own.
    pub fn clear_by_code(&mut self, clear: &[String]) -> Doubts {
        self.has_code = true;
        let texts = clear.iter().filter_map(|text| self.texts.take(text)).collect();
        let outputs = std::mem::take(&mut self.outputs);
        Doubts { texts, holders: self.holders.clone(), has_code: false, outputs }
    }

    /// The leaves of the outputs that have no others. Such an output was declared sensitive for one of these.
    pub fn whole_outputs(&self) -> HashSet<String> {
        let is_whole = |leaves: &&Vec<String>| leaves.iter().all(|it| self.texts.contains(it));
        self.outputs.iter().filter(is_whole).flatten().cloned().collect()
    }

    /// Drops the leaves that a resource shows as whole, unmarked values.
    pub fn clear_shown(&mut self, inspected: &Inspected<'_>) {
        let roots = inspected.masker.roots().into_iter().flatten();
        for root in roots.filter(|root| inspected.masker.is_resource && !root.is_unprintable()) {
            if !self.has_code {
                self.clear_below(root, inspected.address);
            // The id of a generated value is that value.
            } else if !inspected.resource_type.starts_with("random_") {
                let names = root.value.pick(["id", "arn"]).into_iter().flatten();
                names.for_each(|name| self.clear_below(root.child(name), inspected.address));
            }
        }
    }

    fn clear_below(&mut self, marked: Marked<'_>, address: &str) {
        let value = marked.value;
        if marked.is_unprintable() {
            return;
        } else if let Some(text) = value.scalar_text()
            && self.texts.contains(text)
            && !self.holders.contains(&holder(text, address))
        {
            self.texts.remove(text);
        }
        for child in value.written_members().map(|(_, member)| member).chain(value.elements()) {
            self.clear_below(marked.child(child), address);
        }
    }
}

/// How far the marks above a value say that it is secret.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cover {
    None,
    Doubtful,
    Certain,
}

/// The hidden texts of a resource or an output that only the mark of a whole collection covers.
pub fn doubtful_leaves<'a>(inspected: &Inspected<'a>) -> HashSet<&'a str> {
    let mut sort = LeafSort { is_output: !inspected.masker.is_resource, ..LeafSort::default() };
    for root in inspected.masker.roots().into_iter().flatten() {
        let name = inspected.address.strip_prefix("output.").unwrap_or_default();
        sort.below(root, name, inspected.schema, Cover::None);
    }
    let LeafSort { mut doubtful, certain, .. } = sort;
    if !doubtful.is_empty() {
        certain.iter().for_each(|text| _ = doubtful.remove(text));
    }
    doubtful
}

#[derive(Default)]
struct LeafSort<'a> {
    is_output: bool,
    doubtful: HashSet<&'a str>,
    certain: Vec<&'a str>,
}

impl<'a> LeafSort<'a> {
    fn below(&mut self, marked: Marked<'a>, name: &str, schema: Option<&Type>, above: Cover) {
        let value = marked.value;
        if above == Cover::None && !marked.holds_marks() {
            return;
        }
        // With no schema, a set cannot be told from a list.
        let is_collection = value.is_array() && !matches!(schema, Some(Type::List(_)))
            || value.is_object() && self.is_output && above == Cover::None;
        let cover = match (marked.is_hidden(), is_collection) {
            (false, _) if above == Cover::None => Cover::None,
            _ if above == Cover::Certain || names::is_secret(name.as_bytes()) => Cover::Certain,
            (true, false) => Cover::Certain,
            _ => Cover::Doubtful,
        };
        if let Some(text) = value.scalar_text() {
            let mut has_shape = false;
            if cover == Cover::Doubtful {
                shapes::find(text, |_| has_shape = true);
            }
            match cover {
                Cover::Doubtful if !has_shape => _ = self.doubtful.insert(text),
                _ => self.certain.push(text),
            }
        }
        for (key, member) in value.written_members() {
            let member = marked.child(member);
            if cover > Cover::None || member.holds_marks() {
                let found = schema.and_then(|it| it.member_next(&mut 0, key));
                let above = if matches!(found, Some((_, true))) { Cover::Certain } else { cover };
                self.below(member, key, found.map(|(member_type, _)| member_type), above);
            }
        }
        for (index, element) in marked.elements().enumerate() {
            self.below(element, "", schema.and_then(|it| it.element(index)), cover);
        }
    }
}
