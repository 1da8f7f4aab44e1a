//! The lines that differ between two texts, with a few around them.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use similar::{DiffTag, group_diff_ops};

use super::text::counted;
use crate::diff::Change;
use crate::pairing::edits;
use crate::row::Attribute;
use crate::row::Masked;

const CONTEXT: usize = 2;

/// The sign of a line that stands for unchanged lines.
pub const GAP: char = '⋮';

/// Each line with its sign: `+`, `-`, a space or [`GAP`]. Nothing unless a side has several lines.
pub fn line_diff(attribute: &Attribute) -> Vec<(char, String)> {
    let sides = [&attribute.before, &attribute.after];
    let may_apply = matches!(attribute.change, Change::Added | Change::Removed | Change::Modified)
        && sides.iter().any(|side| side.as_json().contains("\\n"));
    match may_apply.then(|| sides.map(text)) {
        Some([Some(old), Some(new)]) if old != new && [&old, &new].into_iter().any(has_lines) => {
            compare(&old, &new)
        }
        _ => Vec::new(),
    }
}

fn text(value: &Masked) -> Option<Cow<'_, str>> {
    let cell = value.cell();
    if cell.is_null() { Some(Cow::Borrowed("")) } else { cell.text() }
}

fn has_lines(text: &impl AsRef<str>) -> bool {
    text.as_ref().lines().nth(1).is_some()
}

fn compare(old: &str, new: &str) -> Vec<(char, String)> {
    let endings_differ =
        !old.is_empty() && !new.is_empty() && old.ends_with('\n') != new.ends_with('\n');
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let signed = |sign: char, lines: &[&str], range: Range<usize>| -> Vec<(char, String)> {
        let spell = |line: &&str| match line.strip_suffix('\n') {
            None if endings_differ => (sign, format!("{line}  (no newline at the end)")),
            bare => (sign, bare.unwrap_or(line).to_owned()),
        };
        lines.get(range).unwrap_or_default().iter().map(spell).collect()
    };
    let gap = |lines: usize| (lines > 0).then(|| (GAP, counted(lines, "unchanged line")));
    let (mut diff, mut shown) = (Vec::new(), 0);
    let mut numbers: HashMap<&str, u64> = HashMap::default();
    let [old_numbers, new_numbers] = [&old, &new].map(|lines| {
        let number = |&line| {
            let next = numbers.len() as u64;
            *numbers.entry(line).or_insert(next)
        };
        lines.iter().map(number).collect::<Vec<u64>>()
    });
    let ops = edits(&old_numbers, &new_numbers);
    for op in group_diff_ops(ops, CONTEXT).into_iter().flatten() {
        let (tag, in_old, in_new) = op.as_tag_tuple();
        diff.extend(gap(in_old.start.saturating_sub(shown)));
        shown = shown.max(in_old.end);
        if tag == DiffTag::Equal {
            diff.extend(signed(' ', &old, in_old));
        } else {
            diff.extend(signed('-', &old, in_old));
            diff.extend(signed('+', &new, in_new));
        }
    }
    diff.extend(gap(old.len().saturating_sub(shown)));
    diff
}
