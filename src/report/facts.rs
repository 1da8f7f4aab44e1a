//! Decides how much to say of each attribute.

use foldhash::HashSet;

use super::context::shown_members;
use super::entry::ReportEntry;
use super::folded::{MAIN_ATTRIBUTES, MAIN_VALUE, VALUE, folded_facts, is_zero};
use super::line_diff::{DiffLine, line_diff, slight_difference};
use super::lines::{AttributeFact, Form, assigned, changed_words, marked, value};
use super::risk::bears_on_risk;
use super::section::Section;
use super::text::{Text, Tone, clip};
use super::wording::extras;
use crate::diff::{Change, ChangeContext};
use crate::row::{Action, Attribute, Masked};

/// How many characters stand for what lies between two changes in a long value.
const BETWEEN_CHANGES: usize = 60;

pub fn facts(entry: &ReportEntry, full: bool) -> Vec<AttributeFact<'_>> {
    let (action, attributes) = (entry.resource.action, &entry.resource.attributes);
    let mut facts: Vec<AttributeFact<'_>> = entry
        .remarks
        .iter()
        .map(|remark| AttributeFact::new(Form::Remark, "", remark.clone()))
        .collect();
    // What another tool has remarked on is the point of the report.
    let folds = !full && !entry.has_extras();
    let is_small_output = entry.section == Section::Outputs && attributes.len() <= MAIN_ATTRIBUTES;
    // Any attribute of a new object may be the one that a rule denies.
    let has_main_attributes = action == Action::Delete
        || matches!(action, Action::Create | Action::Read) && !entry.is_denied;
    if folds && has_main_attributes && !is_small_output {
        facts.extend(folded_facts(entry));
        return facts;
    }
    let tags: HashSet<_> = attributes.iter().filter_map(|tag| below("tags", tag)).collect();
    let repeats_tag = |attribute: &Attribute| {
        !attribute.forces_replacement
            && below("tags_all", attribute).is_some_and(|tag| tags.contains(&tag))
    };
    let says_more = action == Action::Replace
        || attributes.iter().any(|attribute| attribute.change != Change::Unknown);
    let (mut contexts, mut last_listed) = (entry.contexts.iter().peekable(), None);
    for (place, attribute) in attributes.iter().enumerate() {
        match noise(attribute, action, says_more).filter(|_| folds) {
            _ if folds && repeats_tag(attribute) => {}
            Some(words) => facts.push(AttributeFact::new(
                Form::Named(words),
                attribute.path.as_str(),
                Text::default(),
            )),
            None => {
                let mut fact = whole_fact(attribute, extras(entry.extras_of(place)), full);
                let is_kept = contexts
                    .peek()
                    .is_some_and(|it| it.attributes.contains(&place) && fact.subject() == it.path);
                fact.form =
                    if is_kept && fact.form == Form::Leaf { Form::LeafOfKept } else { fact.form };
                facts.push(fact);
                last_listed = Some(place);
            }
        }
        while let Some(context) = contexts.next_if(|context| context.attributes.end <= place + 1) {
            let words = context_words(context, full);
            let is_needed =
                context.path.is_empty() || last_listed >= Some(context.attributes.start);
            facts.extend(
                (is_needed && !words.is_empty())
                    .then(|| AttributeFact::new(Form::Context, &context.path, words)),
            );
        }
    }
    facts.sort_by_key(|fact| {
        if matches!(fact.form, Form::Leaf | Form::LeafOfKept | Form::Context) {
            Form::Line
        } else {
            fact.form
        }
    });
    facts
}

/// Such as `where ingress[1] has from_port = 22, protocol = "tcp"`. Empty if there is nothing to tell.
pub fn context_words(context: &ChangeContext, full: bool) -> Text {
    let most = if full { usize::MAX } else { VALUE };
    let members = shown_members(context, full)
        .into_iter()
        .map(|(key, member)| assigned(key, value(member.as_json(), Tone::Plain, most)));
    let start = match context.path.as_str() {
        "" => Text::new(Tone::Faint, "where "),
        path => Text::new(Tone::Faint, "where ").quote(Tone::Faint, path).say(Tone::Faint, " has "),
    };
    Some(Text::join(", ", members))
        .filter(|members| !members.is_empty())
        .map(|members| start.then("", members))
        .unwrap_or_default()
}

/// The change to one key of a map.
fn below<'a>(map: &str, attribute: &'a Attribute) -> Option<(&'a str, &'a Masked, &'a Masked)> {
    let key =
        attribute.path.as_str().strip_prefix(map).filter(|key| key.starts_with(['.', '[']))?;
    Some((key, &attribute.before, &attribute.after))
}

/// The words under which an attribute is only named, if its values tell little.
fn noise(attribute: &Attribute, action: Action, says_more: bool) -> Option<&'static str> {
    let words = match attribute.change {
        _ if attribute.forces_replacement => None,
        Change::Unknown if says_more => Some("known after apply: "),
        Change::Removed if action == Action::Replace && is_zero(&attribute.before) => {
            Some("unset, from 0 or false: ")
        }
        _ => None,
    };
    let was_unset =
        action == Action::Replace && matches!(attribute.before.as_json(), "null" | "\"\"" | "[]");
    words.filter(|_| was_unset || !bears_on_risk(attribute.path.as_str()))
}

fn whole_fact(attribute: &Attribute, extras: Text, full: bool) -> AttributeFact<'_> {
    let most = match attribute.change {
        _ if full => usize::MAX,
        // With nothing to compare it to, the start of the old value is enough.
        Change::Unknown => MAIN_VALUE,
        _ => VALUE,
    };
    let (before, after) = (attribute.before.as_json(), attribute.after.as_json());
    let both = || value(before, Tone::Red, most).then(" → ", value(after, Tone::Green, most));
    let remark = |words: &'static str| Text::new(Tone::Faint, words);
    let diff = line_diff(attribute, full);
    let (sign, mut said) = match attribute.change {
        Change::Added => ('+', value(after, Tone::Green, most)),
        Change::Unknown if attribute.before == Masked::NULL => {
            ('+', value(after, Tone::Green, most))
        }
        Change::Removed => ('-', value(before, Tone::Red, most)),
        Change::Modified if diff.is_none() => ('~', edited(attribute, most).unwrap_or_else(both)),
        Change::Modified | Change::Unknown | Change::Blank => ('~', both()),
        Change::Reordered => ('~', both().then("  ", remark("(reordered)"))),
        Change::Reformatted if full => ('~', both().then("  ", remark("(reformatted)"))),
        Change::Reformatted => ('~', remark("reformatted, with the same content")),
        Change::Sensitivity => ('~', remark("only its sensitive mark changes")),
        Change::Invisible => {
            ('~', remark("the plan shows no difference, as with a write-only value"))
        }
    };
    let layout = diff.as_ref().and_then(|diff| diff.remark.as_deref());
    if diff.is_some() {
        said = layout.map(|it| Text::new(Tone::Faint, it.to_owned())).unwrap_or_default();
    }
    if let Some(words) = slight_difference(attribute).filter(|_| layout.is_none()) {
        said = said.then("  ", Text::new(Tone::Faint, format!("({words})")));
    }
    let form = match sign {
        _ if attribute.forces_replacement => Form::Forcing,
        '+' | '-' if !full && diff.is_none() && extras.is_empty() => Form::Leaf,
        _ => Form::Line,
    };
    if attribute.forces_replacement {
        said = said.then("  ", Text::new(Tone::Magenta, "#\u{a0}forces\u{a0}replacement"));
    }
    let diff = diff.map(|diff| diff.lines).unwrap_or_default();
    AttributeFact {
        form,
        sign,
        path: attribute.path.as_str(),
        value: said.then("  ", extras),
        diff,
    }
}

/// The old and the new value of a long string with what differs marked, if they are much alike.
pub fn marked_values(attribute: &Attribute) -> Option<[DiffLine; 2]> {
    let sides = [attribute.before.as_json(), attribute.after.as_json()];
    let is_long_text = sides.iter().all(|json| json.starts_with('"') && json.len() > 20);
    let pair = (is_long_text && attribute.change == Change::Modified)
        .then(|| DiffLine::pair(sides[0], sides[1]))?;
    (pair[0].parts.len() > 1).then_some(pair)
}

/// Where the values are longer than `most`, what they share is clipped, so that each change stays in sight.
fn edited(attribute: &Attribute, most: usize) -> Option<Text> {
    let pair = marked_values(attribute)?;
    let is_long =
        [&attribute.before, &attribute.after].iter().any(|side| side.as_json().len() > most);
    let between = if is_long { BETWEEN_CHANGES } else { usize::MAX };
    let [old, new] = pair.each_ref().map(|line| marked(line, |shared| clip(shared, between), most));
    Some(old.then(" → ", new).then("  ", changed_words(pair.each_ref())))
}
