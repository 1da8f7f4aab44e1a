//! Finds the `count` indexes that have shifted. When an element leaves the middle of a list, each later
//! instance takes the values of the next, and Terraform destroys the last one.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::likeness::{MERGED_TAGS, TAGS, hash};
use crate::json::{Value, join};
use crate::path::last_count_index;
use crate::plan::Planned;
use crate::row::{Action, Source};
use crate::secrets::Masked;

/// An instance is compared with at most this many that have its rarest value.
const MOST_COMPARISONS: usize = 64;
/// A longer value does not help to name an object.
const LONGEST_LABEL: usize = 80;

/// A change to an instance that has a `count` index, of its own or of a module.
pub struct IndexedChange {
    pub file: String,
    pub document: u64,
    pub stack: String,
    pub address: String,
    action: Action,
    /// A hash of each old attribute, in ascending order.
    old: Vec<u64>,
    /// A hash of each attribute that gets a new, known value.
    new: Vec<u64>,
    /// An old value that tells the object from its neighbours, such as `name = "beta"`.
    label: Option<String>,
}

impl IndexedChange {
    pub fn of(planned: &Planned<'_>) -> Option<IndexedChange> {
        let (change, identity, masker) =
            (&planned.change, &planned.change.identity, planned.comparison.masker);
        let changes = matches!(
            change.action,
            Action::Create | Action::Update | Action::Replace | Action::Delete
        );
        if !changes
            || change.source != Source::Plan
            || identity.mode != "managed"
            || identity.deposed.is_some()
        {
            return None;
        }
        last_count_index(&identity.address)?;
        let [before, after] = masker.roots();
        let [mut old, mut new] =
            [before, after].map(|side| Vec::with_capacity(side.map_or(0, |it| it.value.width())));
        let mut label = None;
        let sides =
            [before.map(|it| it.value), after.map(|it| it.value), planned.comparison.unknown];
        for (key, [was, will_be, unknown]) in join(sides) {
            let hash = |value: Option<Value<'_>>| {
                Some(attribute_hash(key, value.filter(|it| !it.is_blank())?))
            };
            let (old_hash, new_hash) = (hash(was), hash(will_be));
            old.extend(old_hash);
            if new_hash.is_none() || new_hash == old_hash {
                continue;
            }
            // A new instance's tags often hold its index.
            let is_tag = MERGED_TAGS.contains(&key)
                || change.action == Action::Create && TAGS.contains(&key);
            if is_tag || unknown.is_some_and(Value::holds_true) {
                continue;
            }
            new.extend(new_hash);
            if let Some((object, was)) = before
                .zip(was)
                .filter(|(object, _)| !object.is_hidden() && (label.is_none() || key == "name"))
            {
                let (value, is_secret) = Masked::of(masker.show(object.child(was)));
                label = (!is_secret && value.as_json().len() <= LONGEST_LABEL)
                    .then(|| format!("{key} = {value}"))
                    .or(label);
            }
        }
        old.sort_unstable();
        let (file, address) = (identity.file.to_string(), identity.address.to_string());
        Some(IndexedChange {
            file,
            document: identity.document,
            stack: planned.origin.stack.name.clone(),
            address,
            action: change.action,
            // These lists are kept for every change, so their spare room is left behind.
            old: old.to_vec(),
            new: new.to_vec(),
            label,
        })
    }

    /// Its address up to its last `count` index, such as `module.app[1]`.
    fn instance(&self) -> &str {
        &self.address[..last_count_index(&self.address).map_or(0, |index| index.end)]
    }
}

fn attribute_hash(key: &str, value: Value<'_>) -> u64 {
    if value.width() == 0 {
        return hash((key, value.kind()));
    }
    let mut hasher = FixedState::with_seed(hash(key)).build_hasher();
    value.hash(true, &mut hasher);
    hasher.finish()
}

/// The instances of one resource or module, whose objects only take each other's places.
pub struct Shift<'a> {
    /// The address of the resource or module, without the index.
    pub subject: &'a str,
    /// The instances whose values no instance has afterwards.
    pub gone: Vec<&'a IndexedChange>,
    /// Each other instance, with the one that gets its values.
    pub moves: Vec<[&'a IndexedChange; 2]>,
}

impl Shift<'_> {
    /// The objects that really go, such as `aws_iam_user.team[1] (name = "beta")`.
    pub fn names_of_gone(&self) -> Vec<String> {
        let mut named = HashSet::default();
        let gone = self.gone.iter().filter(|it| named.insert(it.instance()));
        gone.map(|it| {
            it.label
                .as_ref()
                .map_or(it.instance().to_owned(), |label| format!("{} ({label})", it.instance()))
        })
        .collect()
    }

    /// The file and the document of its plan.
    pub fn plan(&self) -> Option<(&str, u64)> {
        self.moves.first().map(|[it, _]| (it.file.as_str(), it.document))
    }
}

/// One shift for each resource or module, however many resources the module has.
pub fn shifts(changes: &[IndexedChange]) -> Vec<Shift<'_>> {
    // In every shift some instance stays, and gets another's values.
    if !changes.iter().any(|it| matches!(it.action, Action::Update | Action::Replace)) {
        return Vec::new();
    }
    let mut resources: BTreeMap<_, Vec<&IndexedChange>> = BTreeMap::new();
    for change in changes {
        if let Some(index) = last_count_index(&change.address) {
            let (subject, rest) = (&change.address[..index.start], &change.address[index.end..]);
            resources
                .entry((change.file.as_str(), change.document, subject, rest))
                .or_default()
                .push(change);
        }
    }
    let mut found: Vec<Shift<'_>> = Vec::new();
    for ((file, document, subject, _), instances) in resources {
        match (shift_of(subject, &instances), found.last_mut()) {
            (Some(shift), Some(last))
                if last.subject == subject && last.plan() == Some((file, document)) =>
            {
                last.gone.extend(shift.gone);
                last.moves.extend(shift.moves);
            }
            (shift, _) => found.extend(shift),
        }
    }
    found
}

fn shift_of<'a>(subject: &'a str, instances: &[&'a IndexedChange]) -> Option<Shift<'a>> {
    let count = |action: Action| instances.iter().filter(|it| it.action == action).count();
    let (deletes, creates) = (count(Action::Delete), count(Action::Create));
    if deletes + creates == 0 || deletes + creates == instances.len() {
        return None;
    }
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
    for (place, instance) in instances.iter().enumerate() {
        instance.old.iter().for_each(|&hash| holders.entry(hash).or_default().push(place));
    }
    let (mut is_taken, mut moves) = (vec![false; instances.len()], Vec::new());
    for &heir in instances {
        let rarest = heir
            .new
            .iter()
            .map(|hash| holders.get(hash).map_or(&[][..], Vec::as_slice))
            .min_by_key(|it| it.len());
        let has_all = |&&place: &&usize| {
            !is_taken[place]
                && heir.new.iter().all(|hash| instances[place].old.binary_search(hash).is_ok())
        };
        if let Some(&place) = rarest.into_iter().flatten().take(MOST_COMPARISONS).find(has_all) {
            is_taken[place] = true;
            moves.push([instances[place], heir]);
        }
    }
    let gone = instances
        .iter()
        .zip(is_taken)
        .filter(|(it, is_taken)| !is_taken && it.action != Action::Create);
    let gone: Vec<&IndexedChange> = gone.map(|(it, _)| *it).collect();
    // Where more go than the list has lost, values have changed too, and there is no telling which object is which.
    let is_shift = gone.len() == deletes
        && (deletes == 0 || gone.iter().any(|it| it.action != Action::Delete));
    (is_shift && !moves.is_empty()).then_some(Shift { subject, gone, moves })
}
