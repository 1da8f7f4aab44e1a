//! Finds copies of known secrets in a text, and blots them out.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use memchr::memmem::Finder;

/// What stands in for a secret.
pub const HIDDEN: &str = "(sensitive)";

/// A shorter string turns up by chance: hiding each `true` or `prod` would hide the plan.
const MIN_LENGTH: usize = 6;
/// Up to this many secrets are looked for one by one.
const FEW: usize = 8;
/// So is any that is longer than this, lest it be compared at every byte of a text.
const LONG: usize = 16 << 10;

#[derive(Default)]
pub struct Copies<'a> {
    singly: Vec<Finder<'a>>,
    /// The others, in order, and how each of them starts.
    sorted: Vec<&'a [u8]>,
    starts: HashSet<&'a [u8]>,
}

impl<'a> Copies<'a> {
    pub fn of(secrets: impl IntoIterator<Item = &'a str>) -> Copies<'a> {
        let mut sorted: Vec<&[u8]> = secrets
            .into_iter()
            .map(str::as_bytes)
            .filter(|secret| secret.len() >= MIN_LENGTH)
            .collect();
        sorted.sort_unstable();
        sorted.dedup();
        let are_few = sorted.len() <= FEW;
        let singly = sorted
            .extract_if(.., |secret| are_few || secret.len() > LONG)
            .map(Finder::new)
            .collect();
        Copies {
            singly,
            starts: sorted.iter().map(|secret| &secret[..MIN_LENGTH]).collect(),
            sorted,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.singly.is_empty() && self.sorted.is_empty()
    }

    /// Adds where copies lie in `text`, in no order. They may overlap.
    pub fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let text = text.as_bytes();
        for finder in &self.singly {
            found.extend(finder.find_iter(text).map(|at| at..at + finder.needle().len()));
        }
        for (at, start) in
            text.windows(MIN_LENGTH).enumerate().take_while(|_| !self.sorted.is_empty())
        {
            if self.starts.contains(start) {
                found.extend(self.longest_at(&text[at..]).map(|length| at..at + length));
            }
        }
    }

    /// The length of the longest secret that `text` starts with. It is the last one that does not
    /// sort after the text, or else it lies within what that one and the text have in common.
    fn longest_at(&self, mut text: &[u8]) -> Option<usize> {
        loop {
            let nearest =
                self.sorted[..self.sorted.partition_point(|&secret| secret <= text)].last()?;
            let common = nearest.iter().zip(text).take_while(|(a, b)| a == b).count();
            if common == nearest.len() {
                return Some(common);
            }
            text = &text[..common];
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
            let secrets = ["abcdefgh", "efghijkl", "cdefgh", "cdefgh!a", "short"];
            let copies =
                Copies::of(secrets.into_iter().chain(filler[..extra].iter().map(String::as_str)));
            let (text, mut found) = ("<abcdefghijkl> short cdefgh!b", Vec::new());
            copies.find(text, &mut found);
            assert_eq!(blot_out(text, found), "<(sensitive)> short (sensitive)!b");
        }
    }
}
