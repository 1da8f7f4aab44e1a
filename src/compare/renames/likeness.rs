//! Reduces an object to hashes of its values, by which a create is matched with a delete.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

use super::text_list::TextList;
use crate::json::{Kind, Value, join};
use crate::secrets::{Masker, Placeholder, Trail};

/// Terraform can move an object of the first of these types to the second, and its `triggers` become `triggers_replace`.
pub const NULL_RESOURCE: &str = "null_resource";
pub const TERRAFORM_DATA: &str = "terraform_data";

/// These often change together with a rename, so they only break a tie.
pub const TAGS: [&str; 2] = ["tags", "labels"];
/// These repeat the tags together with the provider's defaults, and do not count at all.
pub const MERGED_TAGS: [&str; 3] = ["tags_all", "effective_labels", "terraform_labels"];

/// A provider gives these to all that it makes, so they tell no object from the next.
const PLACES: [&str; 3] = ["region", "location", "project"];
/// The attributes by which other resources refer to an object.
pub const IDENTIFIERS: [&str; 3] = ["id", "arn", "self_link"];

/// The room with which an object's lists start. To grow them step by step would take longer than to fill them.
const ROOM: usize = 128;

/// One of an old object's own strings, which may name another object.
#[derive(Clone)]
pub(super) struct Reference {
    pub key: u64,
    pub text: u64,
    /// The type says that this is what the object belongs to, as `aws_sqs_queue_policy` does of `queue_url`.
    pub names_owner: bool,
}

impl Reference {
    fn new(resource_type: &str, key: &str, text: &str) -> Reference {
        let noun = ["_id", "_arn", "_url", "_identifier"]
            .iter()
            .find_map(|end| key.strip_suffix(end))
            .unwrap_or(key);
        let mut words = resource_type.bytes().enumerate().filter(|(_, it)| *it == b'_');
        let names_owner = words.any(|(at, _)| {
            resource_type[at + 1..].strip_prefix(noun).is_some_and(|rest| rest.starts_with('_'))
        });
        Reference { key: hash(key), text: hash(text), names_owner }
    }
}

/// A create is like a delete if the delete has every hash that the create has.
#[derive(Clone, Default)]
pub struct Likeness {
    /// A hash of each value with its path.
    pub(super) values: Vec<u64>,
    pub(super) tags: Vec<u64>,
    /// Some value is neither blank nor a placeholder, so a match says something.
    pub(super) is_telling: bool,
    /// Some value is also more than a switch or a place.
    pub(super) is_distinctive: bool,
    /// The keys of a new object's unknown attributes, in ascending order.
    pub(super) unknown: Vec<u64>,
    pub(super) strings: Vec<Reference>,
    /// The texts of an old object's [`IDENTIFIERS`].
    pub(super) identifiers: Vec<u64>,
    paths: AttributePaths,
}

/// The attributes that the hashes of a new object belong to. A list counts as one attribute.
#[derive(Clone, Default)]
struct AttributePaths {
    /// The masked paths.
    texts: TextList,
    /// For each attribute: where its hashes end, and whether it is telling.
    ends: Vec<(u32, bool)>,
}

pub(super) struct AttributeHashes<'a> {
    pub path: &'a str,
    pub hashes: &'a [u64],
    pub is_telling: bool,
}

/// The secrets to keep out of an object's paths.
#[derive(Clone, Copy)]
pub(super) struct PathMask<'a> {
    pub masker: &'a Masker<'a>,
    /// The attributes that hold a secret. No path goes into one, since its keys may be secret too.
    pub hidden: &'a [String],
}

impl Likeness {
    /// Only objects of one type are ever alike. What a new object leaves unset or `unknown` gets no hash.
    /// With a `mask`, it also records the path of each attribute.
    pub(super) fn of(
        resource_type: &str,
        object: Value<'_>,
        unknown: Option<Value<'_>>,
        is_new: bool,
        mask: Option<PathMask<'_>>,
    ) -> Likeness {
        let [mut values, mut tags] = [0; 2].map(|_| HashWalk { is_new, ..HashWalk::default() });
        let is_null_resource = resource_type == NULL_RESOURCE;
        let scope = hash(if is_null_resource { TERRAFORM_DATA } else { resource_type });
        let (mut likeness, mut trail) = (Likeness::default(), Trail::new(""));
        values.hashes.reserve_exact(ROOM);
        likeness.unknown.reserve_exact(if is_new { ROOM } else { 0 });
        likeness.strings.reserve_exact(if is_new { 0 } else { ROOM / 4 });
        if mask.is_some() {
            let texts = TextList::with_capacity(ROOM, 8 * ROOM);
            values.paths = AttributePaths { texts, ends: Vec::with_capacity(ROOM) };
        }
        for (key, [value, unknown]) in join([Some(object), unknown]) {
            let text = value.and_then(Value::as_str).filter(|text| !text.is_empty());
            if unknown.is_some_and(Value::is_true) || text == Some(Placeholder::Unknown.text()) {
                likeness.unknown.push(hash(key));
            } else if let Some(text) = text.filter(|_| !is_new) {
                match IDENTIFIERS.contains(&key) {
                    true => likeness.identifiers.push(hash(text)),
                    false => likeness.strings.push(Reference::new(resource_type, key, text)),
                }
            }
            // Most attributes of a new object are unset or unknown, and get no hash.
            if is_new && value.is_none_or(Value::is_null) {
                continue;
            }
            let is_tag = TAGS.contains(&key) || MERGED_TAGS.contains(&key);
            likeness.is_distinctive = likeness.is_distinctive
                || !is_tag && !PLACES.contains(&key) && value.is_some_and(holds_text);
            let place = hash((
                scope,
                if is_null_resource && key == "triggers" { "triggers_replace" } else { key },
            ));
            match mask {
                _ if MERGED_TAGS.contains(&key) => {}
                _ if is_tag => tags.add(place, value, unknown, None),
                None => values.add(place, value, unknown, None),
                Some(PathMask { masker, hidden }) => {
                    trail.back_to(0);
                    trail.push_key(key, masker);
                    let is_open = !hidden.iter().any(|it| it == key);
                    values.add(place, value, unknown, is_open.then_some((&mut trail, masker)));
                    values.end_attribute(&trail);
                }
            }
        }
        // No type moves to `null_resource`, so a new one asks for a hash that only an old one has.
        values.hashes.extend(is_null_resource.then(|| hash(NULL_RESOURCE)));
        likeness.unknown.sort_unstable();
        let roomy = Likeness {
            values: values.hashes,
            tags: tags.hashes,
            is_telling: values.telling > 0,
            paths: values.paths,
            ..likeness
        };
        // A clone has no spare room, and the next object reuses the memory of these lists.
        roomy.clone()
    }

    /// Each attribute whose path was recorded. A map comes after its members, with the hash of its keys.
    pub(super) fn attributes(&self) -> impl Iterator<Item = AttributeHashes<'_>> {
        let (mut start, ends) = (0, self.paths.texts.iter().zip(&self.paths.ends));
        ends.map(move |(path, &(end, is_telling))| AttributeHashes {
            path,
            hashes: &self.values[std::mem::replace(&mut start, end as usize)..end as usize],
            is_telling,
        })
    }
}

/// Whether a value holds a number or a string that is known. The keys of an object do not count.
fn holds_text(value: Value<'_>) -> bool {
    match value.kind() {
        Kind::Null | Kind::Bool(_) => false,
        Kind::Number(_) => true,
        Kind::String(text) => !text.is_empty() && text != Placeholder::Unknown.text(),
        Kind::Array => value.elements().any(holds_text),
        Kind::Object => value.written_members().any(|(_, member)| holds_text(member)),
    }
}

pub fn hash(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    KEY.hash_one(value)
}

#[derive(Default)]
struct HashWalk {
    is_new: bool,
    hashes: Vec<u64>,
    /// How many hashes there were after the last telling value.
    telling: usize,
    paths: AttributePaths,
}

impl HashWalk {
    /// Gives the hashes since the last attribute to the one at `trail`.
    fn end_attribute(&mut self, trail: &Trail) {
        let start = self.paths.ends.last().map_or(0, |end| end.0 as usize);
        if self.hashes.len() > start {
            self.paths.texts.push(&trail.text());
            self.paths.ends.push((self.hashes.len() as u32, self.telling > start));
        }
    }

    /// With a `trail`, each member of a map is an attribute of its own.
    fn add(
        &mut self,
        place: u64,
        value: Option<Value<'_>>,
        unknown: Option<Value<'_>>,
        mut trail: Option<(&mut Trail, &Masker<'_>)>,
    ) {
        let Some(value) = value else { return };
        let reads = |placeholder: Placeholder| value.as_str() == Some(placeholder.text());
        if self.is_new
            && (value.is_null()
                || reads(Placeholder::Unknown)
                || unknown.is_some_and(Value::is_true))
        {
            return;
        }
        if value.is_blank() && !unknown.is_some_and(Value::holds_true) {
            self.hashes.push(place);
        } else if value.is_object() {
            // The keys are hashed too, since a map that has lost one is another map.
            let mut keys = place;
            for (key, [member, unknown]) in join([Some(value), unknown]) {
                if member.is_some() || unknown.is_some_and(Value::holds_true) {
                    keys = hash((keys, key, "key"));
                    let Some((trail, masker)) = &mut trail else {
                        self.add(hash((place, key)), member, unknown, None);
                        continue;
                    };
                    let outer = trail.place();
                    trail.push_key(key, masker);
                    self.add(hash((place, key)), member, unknown, Some((trail, masker)));
                    self.end_attribute(trail);
                    trail.back_to(outer);
                }
            }
            self.hashes.push(keys);
        } else if value.is_array() {
            let mut masks = unknown.into_iter().flat_map(Value::elements);
            for (index, element) in value.elements().enumerate() {
                self.add(hash((place, index)), Some(element), masks.next(), None);
            }
            self.hashes.push(hash((place, value.width(), "length")));
        } else {
            self.hashes.push(hash((value.kind(), place)));
            if !reads(Placeholder::Sensitive) {
                self.telling = self.hashes.len();
            }
        }
    }
}
