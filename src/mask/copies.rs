//! Finds copies of known secrets in a text, and blots them out.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem::Finder;

use super::masked::HIDDEN;

/// A shorter string turns up by chance: hiding each `true` or `prod` would hide the plan.
const MIN_LENGTH: usize = 6;
/// Up to this many secrets are looked for one by one, which needs no automaton to be built.
const FEW: usize = 8;
/// An automaton takes many bytes for each byte of a secret, so longer ones stay out of it.
const MAX_IN_AUTOMATON: usize = 16 << 10;

#[derive(Default)]
pub struct Copies<'a> {
    singly: Vec<Finder<'a>>,
    together: Option<AhoCorasick>,
}

impl<'a> Copies<'a> {
    pub fn of(secrets: impl IntoIterator<Item = &'a str>) -> Copies<'a> {
        let mut secrets: Vec<&str> =
            secrets.into_iter().filter(|s| s.len() >= MIN_LENGTH).collect();
        secrets.sort_unstable_by_key(|secret| (secret.len(), *secret));
        secrets.dedup();
        let short = secrets.partition_point(|secret| secret.len() <= MAX_IN_AUTOMATON);
        let build = || {
            AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .build(&secrets[..short])
                .ok()
        };
        let together = if short > FEW { build() } else { None };
        let rest = &secrets[if together.is_some() { short } else { 0 }..];
        Copies { singly: rest.iter().map(|&secret| Finder::new(secret)).collect(), together }
    }

    pub fn is_empty(&self) -> bool {
        self.singly.is_empty() && self.together.is_none()
    }

    /// Adds where copies lie in `text`, in no order. They may overlap.
    pub fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        if text.len() < MIN_LENGTH {
            return;
        }
        for finder in &self.singly {
            found
                .extend(finder.find_iter(text.as_bytes()).map(|at| at..at + finder.needle().len()));
        }
        for copy in self.together.iter().flat_map(|all| all.find_overlapping_iter(text)) {
            // Of the copies that end at one byte the longest comes first, and covers the rest.
            if found.last().is_none_or(|last| last.end != copy.end() || last.start > copy.start()) {
                found.push(copy.range());
            }
        }
    }
}

/// Replaces each run of overlapping copies, so that no end of one sticks out from under another.
pub fn blot_out(text: &str, mut copies: Vec<Range<usize>>) -> Cow<'_, str> {
    if copies.is_empty() {
        return Cow::Borrowed(text);
    }
    copies.sort_unstable_by_key(|copy| copy.start);
    let (mut blotted, mut done) = (String::new(), 0);
    for copy in copies {
        if copy.start >= done {
            blotted.push_str(&text[done..copy.start]);
            blotted.push_str(HIDDEN);
        }
        done = done.max(copy.end);
    }
    Cow::Owned(blotted + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_copies_leave_nothing_behind() {
        let filler: Vec<String> = (0..FEW).map(|n| format!("unused-{n}")).collect();
        for extra in [0, FEW] {
            let secrets = ["abcdefgh", "efghijkl", "cdefgh", "short"];
            let copies =
                Copies::of(secrets.into_iter().chain(filler[..extra].iter().map(String::as_str)));
            let (text, mut found) = ("<abcdefghijkl> short cdefgh", Vec::new());
            copies.find(text, &mut found);
            assert_eq!(blot_out(text, found), "<(sensitive)> short (sensitive)");
        }
    }
}
