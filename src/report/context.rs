//! Finds the unchanged values of each list element that changes, which say which element it is.
//!
//! It works on masked objects, so it can show nothing that `--values` would not.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::risk::{bears_on_data_loss, bears_on_risk, describes_a_rule, words_among};
use crate::diff::Change;
use crate::embedded::{Budget, Format};
use crate::json::{Value, join, json_of};
use crate::pairing::{Label, List, Pairing, name_by};
use crate::path::{self, Step};
use crate::row::{Attribute, Masked};

/// How many values identify an element, unless more of them bear on risk.
const MOST_VALUES: usize = 4;
#[rustfmt::skip]
const NAMING_WORDS: [&str; 12] =
    ["name", "id", "key", "type", "path", "pattern", "host", "priority", "description", "prefix", "number", "field"];

const PAYLOAD_WORDS: [&str; 7] = ["value", "values", "content", "data", "body", "command", "args"];
/// A policy with one statement may have it in place of the list.
const LONE_STATEMENT: &str = "Statement";

/// What stays as it is in one list element, or in the resource itself.
pub struct Context {
    /// Empty for the resource itself.
    pub path: String,
    /// The places of the attributes that change in it.
    pub attributes: Range<usize>,
    /// Each unchanged member that is not blank, with its JSON.
    members: Vec<(String, String)>,
    /// Its path tells it from the rest of its list: it has a name, or is the only one.
    is_told: bool,
}

impl Context {
    /// The members that a reviewer needs, or under `full` all of them.
    pub fn members(&self, full: bool) -> Vec<&(String, String)> {
        let mut ranked: Vec<(u8, usize)> = Vec::new();
        for (place, (key, json)) in self.members.iter().enumerate() {
            let rank = match json.as_str() {
                _ if full || bears_on_risk(key) => 0,
                _ if describes_a_rule(key) && !json.starts_with("[{") => 0,
                // Such a member is the likeliest to hold a secret that nothing marks.
                _ if self.is_told || words_among(key, &PAYLOAD_WORDS).next().is_some() => continue,
                "0" | "false" => 3,
                _ if json.starts_with(['{', '[']) => 3,
                _ if words_among(key, &NAMING_WORDS).next().is_some() => 1,
                _ => 2,
            };
            ranked.push((rank, place));
        }
        ranked.sort_unstable();
        // Blocks, zeroes and the like are shown only for want of anything better.
        let [needed, telling] = [1, 3].map(|rank| ranked.partition_point(|it| it.0 < rank));
        ranked.truncate(needed.max(MOST_VALUES.min(if telling > 0 { telling } else { 2 })));
        ranked.sort_unstable_by_key(|&(_, place)| place);
        ranked.into_iter().map(|(_, place)| &self.members[place]).collect()
    }
}

/// Whether an attribute lies inside an element of a list.
pub fn is_in_element(attribute: &Attribute) -> bool {
    ["].", "][\"", "}.Statement."].iter().any(|step| attribute.path.as_str().contains(step))
}

/// In the order in which their attributes end. What a replacement does with the data comes last.
pub fn contexts(
    attributes: &[Attribute],
    objects: [Value<'_>; 2],
    is_replaced: bool,
) -> Vec<Context> {
    let inside = attributes.iter().enumerate().filter(|(_, attribute)| is_in_element(attribute));
    let targets: Vec<Target<'_>> = inside
        .map(|(place, it)| Target {
            place,
            steps: path::parse(it.path.as_str()).0,
            removed: (it.change == Change::Removed).then_some(it.before.as_json()),
        })
        .collect();
    let mut search = Search { found: Vec::new(), budget: &Budget::default() };
    search.below(objects, "", 0, &targets.iter().collect::<Vec<_>>());
    if is_replaced {
        let members = unchanged(objects, bears_on_data_loss);
        search.found.push(Context {
            path: String::new(),
            attributes: 0..attributes.len(),
            members,
            is_told: true,
        });
    }
    search.found
}

struct Target<'a> {
    place: usize,
    steps: Vec<Step>,
    /// Its old value, if it goes.
    removed: Option<&'a str>,
}

/// The children of the objects and lists in one element, by the node of their parent. Many paths
/// lead through one parent, which is gone through only once.
#[derive(Default)]
struct Children<'a> {
    members: HashMap<usize, HashMap<&'a str, Value<'a>>>,
    elements: HashMap<usize, Vec<Value<'a>>>,
    names: HashMap<(usize, &'a str), HashMap<&'a str, Value<'a>>>,
}

impl<'a> Children<'a> {
    fn get(&mut self, parent: Value<'a>, step: &'a Step) -> Option<Value<'a>> {
        let node = parent.nodes().start;
        match step {
            Step::Key(key) => {
                let members = self.members.entry(node);
                members.or_insert_with(|| parent.written_members().collect()).get(key.as_str())
            }
            Step::Index(index) => {
                self.elements.entry(node).or_insert_with(|| parent.elements().collect()).get(*index)
            }
            Step::Label(key, name) => {
                let names = self.names.entry((node, key));
                names.or_insert_with(|| by_name(parent, key)).get(name.as_str())
            }
            Step::SomeElement | Step::Document(_) => None,
        }
        .copied()
    }
}

/// Drops the targets that go with the element `gone`, which their first `depth` steps lead to.
fn drop_leaves_of(gone: Value<'_>, depth: usize, targets: &mut Vec<&Target<'_>>) {
    let (mut children, mut seen) = (Children::default(), HashSet::default());
    targets.retain(|&target| {
        let Some(removed) = target.removed else { return true };
        let found = target.steps[depth..].iter().try_fold(gone, |it, step| children.get(it, step));
        !(found.is_some_and(|value| json_of(value) == removed) && seen.insert(&target.steps))
    });
}

struct Search<'a> {
    found: Vec<Context>,
    budget: &'a Budget,
}

impl Search<'_> {
    /// Goes on from `path`, which the first `depth` steps of all the `targets` lead to.
    fn below(
        &mut self,
        [old, new]: [Value<'_>; 2],
        path: &str,
        depth: usize,
        targets: &[&Target<'_>],
    ) {
        // A list or an object is indexed once, however many of its children change.
        let (members, names, lists) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
        let pairing = OnceCell::new();
        for run in targets.chunk_by(|a, b| a.steps.get(depth) == b.steps.get(depth)) {
            let (mut path, mut run) = (path.to_owned(), run.to_vec());
            let sides = match run[0].steps.get(depth) {
                Some(Step::Key(key)) => {
                    path::push_key(&mut path, key);
                    let members = members
                        .get_or_init(|| join([Some(old), Some(new)]).collect::<HashMap<_, _>>());
                    members.get(key.as_str()).copied().unwrap_or_default()
                }
                Some(Step::Label(key, name)) => {
                    path::push_label(&mut path, key, name);
                    let names = names.get_or_init(|| [old, new].map(|list| by_name(list, key)));
                    names.each_ref().map(|names| names.get(name.as_str()).copied())
                }
                Some(&Step::Index(index)) => {
                    path::push_index(&mut path, index);
                    let lists =
                        lists.get_or_init(|| [old, new].map(|list| List::new(Some(list), None)));
                    let label = || Label::of([Some(old), Some(new)], |_, _, _| false);
                    let pairing =
                        pairing.get_or_init(|| Pairing::new(&lists[0], &lists[1], label()));
                    // An element that goes is listed under its old index, which may now be that of another.
                    if let Some(gone) =
                        lists[0].get(index).filter(|_| pairing.kept.get(index) == Some(&false))
                    {
                        drop_leaves_of(gone, depth + 1, &mut run);
                    }
                    let twin = pairing.old_of.get(index).copied().flatten();
                    [twin.and_then(|twin| lists[0].get(twin)), lists[1].get(index)]
                }
                Some(Step::Document(step)) => {
                    self.within([old, new], step, &(path + step), depth + 1, &run);
                    continue;
                }
                Some(Step::SomeElement) | None => continue,
            };
            let ([Some(old_child), Some(new_child)], Some(first), Some(last)) =
                (sides, run.first(), run.last())
            else {
                continue;
            };
            self.below([old_child, new_child], &path, depth + 1, &run);
            if new.is_array()
                || matches!(&first.steps[depth], Step::Key(key) if key == LONE_STATEMENT && new_child.is_object())
            {
                let is_told = new.is_object()
                    || new.width() == 1
                    || matches!(first.steps[depth], Step::Label(..));
                let members = unchanged([old_child, new_child], |_| true);
                self.found.push(Context {
                    path,
                    attributes: first.place..last.place + 1,
                    members,
                    is_told,
                });
            }
        }
    }

    fn within(
        &mut self,
        texts: [Value<'_>; 2],
        step: &str,
        path: &str,
        depth: usize,
        targets: &[&Target<'_>],
    ) -> Option<()> {
        let (format, budget) =
            (Format::ALL.into_iter().find(|format| format.step() == step)?, self.budget);
        format.open(texts[0].as_str()?, budget, |old| {
            format.open(texts[1].as_str()?, budget, |new| {
                self.below([old, new], path, depth, targets);
                Some(())
            })
        })
    }
}

/// The first element of each name.
fn by_name<'a>(list: Value<'a>, key: &str) -> HashMap<&'a str, Value<'a>> {
    let mut names = HashMap::default();
    for element in list.elements() {
        if let Some((name, _)) = name_by(key, element) {
            names.entry(name).or_insert(element);
        }
    }
    names
}

fn unchanged([old, new]: [Value<'_>; 2], wanted: fn(&str) -> bool) -> Vec<(String, String)> {
    let member = |(key, [old, new]): (&str, [Option<Value<'_>>; 2])| {
        let value = new.filter(|new| {
            wanted(key) && !new.is_blank() && old.is_some_and(|old| old.equals(*new))
        })?;
        let json = json_of(value);
        // Two placeholders read alike, whether or not the secret changes.
        (json != Masked::SENSITIVE.as_json()).then(|| (key.to_owned(), json))
    };
    join([Some(old), Some(new)]).filter_map(member).collect()
}
