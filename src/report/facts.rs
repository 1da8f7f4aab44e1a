//! Decides how much to say of each attribute, and sets what is said in lines.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::entry::Entry;
use super::line_diff::{GAP, line_diff};
use super::section::Section;
use super::text::{Text, Tone, clip, quoted};
use super::wording::extras;
use crate::diff::Change;
use crate::row::Action;
use crate::row::Attribute;
use crate::row::Masked;

/// How many attributes stand for a whole object, and how many characters for each one's value.
const MAIN_ATTRIBUTES: usize = 5;
const MAIN_VALUE: usize = 48;
/// How many characters stand for any other value.
const VALUE: usize = 200;

/// Words in the paths of attributes that tell what an object costs, or whom it lets in.
#[rustfmt::skip]
const TELLING: [&str; 22] = [
    "access", "acl", "action", "address", "cidr", "class", "count", "engine", "image", "ingress", "kind",
    "mode", "port", "principal", "public", "retention", "role", "scope", "size", "sku", "tier", "type",
];

/// What is said of one attribute.
#[derive(PartialEq, Eq, Hash)]
pub struct Fact<'a> {
    pub form: Form,
    pub sign: char,
    pub path: &'a str,
    value: Text,
    diff: Vec<(char, String)>,
}

/// How a fact is set, in the order that they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// It forces replacement.
    Forcing,
    /// A line of its own.
    Line,
    /// A leaf that comes or goes, which may share a line with others of its block.
    Leaf,
    /// One of the few that stand for a whole object, on one line.
    Main,
    /// Only its path, on a line that has these words for all like it.
    Named(&'static str),
}

pub struct Line {
    pub sign: char,
    /// It belongs to the text of the attribute above.
    pub nested: bool,
    pub text: Text,
}

pub fn facts(entry: &Entry, full: bool) -> Vec<Fact<'_>> {
    let (action, attributes) = (entry.resource.action, &entry.resource.attributes);
    // What another tool has remarked on is the point of the report.
    let folds = !full && !entry.has_extras();
    let is_small_output = entry.section == Section::Outputs && attributes.len() <= MAIN_ATTRIBUTES;
    if folds && matches!(action, Action::Create | Action::Delete | Action::Read) && !is_small_output
    {
        return main_facts(attributes);
    }
    let tags: HashSet<_> = attributes.iter().filter_map(|tag| below("tags", tag)).collect();
    let repeats_tag = |attribute: &Attribute| {
        !attribute.forces_replacement
            && below("tags_all", attribute).is_some_and(|tag| tags.contains(&tag))
    };
    let says_more = action == Action::Replace
        || attributes.iter().any(|attribute| attribute.change != Change::Unknown);
    let shown = attributes.iter().enumerate().filter(|(_, it)| !(folds && repeats_tag(it)));
    let mut facts: Vec<Fact<'_>> = shown
        .map(|(place, attribute)| match noise(attribute, action, says_more).filter(|_| folds) {
            Some(words) => Fact::new(Form::Named(words), attribute.path.as_str(), Text::default()),
            None => whole_fact(attribute, extras(entry.extras_of(place)), full),
        })
        .collect();
    facts.sort_by_key(|fact| if fact.form == Form::Leaf { Form::Line } else { fact.form });
    facts
}

/// The change to one key of a map.
fn below<'a>(map: &str, attribute: &'a Attribute) -> Option<(&'a str, &'a Masked, &'a Masked)> {
    let key =
        attribute.path.as_str().strip_prefix(map).filter(|key| key.starts_with(['.', '[']))?;
    Some((key, &attribute.before, &attribute.after))
}

/// The words under which an attribute is only named, if its values tell little.
fn noise(attribute: &Attribute, action: Action, says_more: bool) -> Option<&'static str> {
    match attribute.change {
        _ if attribute.forces_replacement => None,
        Change::Unknown if says_more => Some("known after apply: "),
        Change::Removed if action == Action::Replace && is_zero(&attribute.before) => {
            Some("unset, from 0 or false: ")
        }
        _ => None,
    }
}

fn is_zero(value: &Masked) -> bool {
    matches!(value.as_json(), "0" | "false")
}

impl<'a> Fact<'a> {
    fn new(form: Form, path: &'a str, value: Text) -> Fact<'a> {
        Fact { form, sign: ' ', path, value, diff: Vec::new() }
    }

    /// Its path, or that of the block that it comes or goes with.
    pub fn subject(&self) -> &'a str {
        let block = block(self.path).filter(|_| self.form == Form::Leaf);
        block.map_or(self.path, |(block, _)| block)
    }
}

fn main_facts(attributes: &[Attribute]) -> Vec<Fact<'_>> {
    // The first of these stand beside the address.
    const SAID: [&str; 4] = ["name", "resource_group_name", "location", "region"];
    fn side(attribute: &Attribute) -> &Masked {
        if attribute.after == Masked::NULL { &attribute.before } else { &attribute.after }
    }
    let unsaid = attributes.iter().filter(|attribute| {
        attribute.change != Change::Unknown && !SAID.contains(&attribute.path.as_str())
    });
    let mut main: Vec<(usize, &Attribute)> = unsaid.enumerate().collect();
    let all = main.len();
    let is_dull = |attribute: &Attribute| {
        let path = attribute.path.as_str();
        is_zero(side(attribute)) || matches!(path, "id" | "arn") || path.starts_with("tags")
    };
    main.retain(|(_, attribute)| all <= 3 || !is_dull(attribute));
    main.sort_by_cached_key(|(_, attribute)| {
        let path = attribute.path.as_str();
        let words = path.split(|c: char| !c.is_ascii_alphabetic());
        let telling = words.filter(|word| TELLING.contains(word)).count();
        let is_long = side(attribute).as_json().len() > MAIN_VALUE;
        (is_long, Reverse(telling.min(1)), path.matches('.').count(), Reverse(telling))
    });
    main.truncate(MAIN_ATTRIBUTES);
    main.sort_by_key(|&(place, _)| place);
    let more = Text::new(Tone::Faint, format!("+{}\u{a0}more", all - main.len()));
    let more = (1..all).contains(&main.len()).then(|| Fact::new(Form::Main, "", more));
    let facts = main.into_iter().map(|(_, attribute)| {
        let value = value(side(attribute).as_json(), Tone::Plain, MAIN_VALUE);
        Fact::new(Form::Main, attribute.path.as_str(), value)
    });
    facts.chain(more).collect()
}

fn whole_fact(attribute: &Attribute, extras: Text, full: bool) -> Fact<'_> {
    let most = match attribute.change {
        _ if full => usize::MAX,
        // With nothing to compare it to, the start of the old value is enough.
        Change::Unknown => MAIN_VALUE,
        _ => VALUE,
    };
    let (before, after) = (attribute.before.as_json(), attribute.after.as_json());
    let both = || {
        let [before, after] =
            if full { [before, after].map(str::to_owned) } else { focus(before, after) };
        value(&before, Tone::Red, most).then(" → ", value(&after, Tone::Green, most))
    };
    let remark = |words: &str| Text::new(Tone::Faint, words);
    let (sign, mut said) = match attribute.change {
        Change::Added => ('+', value(after, Tone::Green, most)),
        Change::Unknown if attribute.before == Masked::NULL => {
            ('+', value(after, Tone::Green, most))
        }
        Change::Removed => ('-', value(before, Tone::Red, most)),
        Change::Modified | Change::Unknown | Change::Blank => ('~', both()),
        Change::Reordered => ('~', both().then("  ", remark("(reordered)"))),
        Change::Reformatted if full => ('~', both().then("  ", remark("(reformatted)"))),
        Change::Reformatted => ('~', remark("reformatted, with the same content")),
        Change::Sensitivity => ('~', remark("only its sensitive mark changes")),
        Change::Invisible => {
            ('~', remark("the plan shows no difference, as with a write-only value"))
        }
    };
    let mut diff = line_diff(attribute);
    if !diff.is_empty() {
        said = Text::default();
        diff.iter_mut().for_each(|(_, line)| *line = line.replace('\t', "    "));
    }
    let form = match sign {
        _ if attribute.forces_replacement => Form::Forcing,
        '+' | '-' if !full && diff.is_empty() && extras.is_empty() => Form::Leaf,
        _ => Form::Line,
    };
    if attribute.forces_replacement {
        said = said.then("  ", Text::new(Tone::Magenta, "#\u{a0}forces\u{a0}replacement"));
    }
    Fact { form, sign, path: attribute.path.as_str(), value: said.then("  ", extras), diff }
}

/// A value as JSON, but for the two that stand in for one.
fn value(json: &str, tone: Tone, most: usize) -> Text {
    if [Masked::UNKNOWN, Masked::SENSITIVE].iter().any(|stand_in| stand_in.as_json() == json) {
        quoted(Tone::Faint, json.trim_matches('"'))
    } else {
        quoted(tone, &clip(json, most))
    }
}

/// Two long values from shortly before where they part, so that clipping leaves the difference.
fn focus(before: &str, after: &str) -> [String; 2] {
    const LEAD: usize = 30;
    let same = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let cuts = same > 2 * LEAD && before.len().max(after.len()) > VALUE;
    [before, after].map(|json| {
        if cuts {
            "…".chars().chain(json.chars().skip(same - LEAD)).collect()
        } else {
            json.to_owned()
        }
    })
}

/// The path of the first list element that a leaf lies in, and the rest of its own.
fn block(path: &str) -> Option<(&str, &str)> {
    let (end, _) = path.match_indices("].").next()?;
    let (block, rest) = path.split_at_checked(end + 1)?;
    // A quote means that the bracket may lie inside a key.
    (!block.contains('"') || block.matches('"').count() == 2 && block.ends_with("\"]"))
        .then_some((block, rest.get(1..)?))
}

pub fn lines(facts: &[&Fact<'_>]) -> Vec<Line> {
    let share_a_line = |a: &&Fact<'_>, b: &&Fact<'_>| {
        (a.form, a.sign) == (b.form, b.sign)
            && match a.form {
                Form::Forcing | Form::Line => false,
                Form::Leaf => share_a_block(a, b),
                Form::Main | Form::Named(_) => true,
            }
    };
    let mut lines = Vec::new();
    for run in facts.chunk_by(share_a_line) {
        let [first, rest @ ..] = run else { continue };
        let text = match first.form {
            Form::Named(words) => {
                let paths = Text::list(Tone::Faint, 6, run.iter().map(|fact| fact.path));
                Text::new(Tone::Faint, words).then("", paths)
            }
            Form::Main => {
                let blocks = run.chunk_by(|a, b| share_a_block(a, b));
                Text::join(", ", blocks.map(|leaves| packed(leaves, Tone::Faint)))
            }
            _ if !rest.is_empty() => packed(run, Tone::Plain),
            _ if first.path.is_empty() => first.value.clone(),
            _ => quoted(Tone::Plain, first.path).then(": ", first.value.clone()),
        };
        lines.push(Line { sign: first.sign, nested: false, text });
        lines.extend(first.diff.iter().map(|(sign, line)| {
            let (sign, text) = match *sign {
                GAP => (' ', Text::new(Tone::Faint, format!("… {line}"))),
                sign => (sign, quoted(Tone::of_sign(sign), line)),
            };
            Line { sign, nested: true, text }
        }));
    }
    lines
}

fn share_a_block(a: &Fact<'_>, b: &Fact<'_>) -> bool {
    block(a.path).zip(block(b.path)).is_some_and(|((a, _), (b, _))| a == b)
}

/// `rule[0].{ port = 22, protocol = "tcp" }`, which does not claim that the block has no others.
fn packed(leaves: &[&Fact<'_>], tone: Tone) -> Text {
    let pair = |path: &str, fact: &Fact<'_>| match path {
        "" => fact.value.clone(),
        _ => quoted(Tone::Faint, &format!("{path} = ")).then("", fact.value.clone()),
    };
    match leaves.first().and_then(|first| block(first.path)) {
        Some((name, _)) if leaves.len() > 1 => {
            let pairs = leaves.iter().filter_map(|fact| Some(pair(block(fact.path)?.1, fact)));
            let start = quoted(tone, name).say(Tone::Faint, ".{");
            start.then(" ", Text::join(", ", pairs)).say(Tone::Faint, "\u{a0}}")
        }
        _ => Text::join(", ", leaves.iter().map(|fact| pair(fact.path, fact))),
    }
}
