//! Breaks text into lines of a given width.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::text::{Text, Tone, without_glue};

/// A tone, and a link if there is one.
pub type Look<'a> = (Tone, Option<&'a str>);
pub type Pieces<'a> = Vec<(Look<'a>, Cow<'a, str>)>;

/// Breaks at the spaces in our own words. What is quoted stays whole if it fits on a line; if
/// not, it is cut if `cuts`, and otherwise sticks out. Lines after the first are `hang` narrower.
pub fn wrap(text: &Text, width: usize, hang: usize, cuts: bool) -> Vec<Pieces<'_>> {
    let later = width.saturating_sub(hang);
    let mut page = Page { lines: Vec::new(), line: Vec::new(), left: width, later };
    // Most lines fit, and need not be split into words. No character is wider than its bytes are many.
    if text.0.iter().map(|span| span.text.len()).sum::<usize>() <= width {
        let spans = text.0.iter().filter(|span| !span.text.is_empty());
        return vec![
            spans.map(|span| ((span.tone, span.link.as_deref()), span.written())).collect(),
        ];
    }
    for (gap, word) in words(text) {
        let needed: usize = word.iter().map(|(_, piece)| piece.width()).sum();
        let is_cut = cuts && needed > later;
        if !page.line.is_empty() && gap + if is_cut { later / 3 } else { needed } > page.left {
            page.turn();
        } else if gap > 0 {
            page.put((Tone::Plain, None), &" ".repeat(gap));
        }
        for (look, piece) in &word {
            if is_cut { page.cut(*look, piece) } else { page.put(*look, piece) }
        }
    }
    page.turn();
    page.lines
}

/// Each run that has no place to break, after so many spaces.
fn words(text: &Text) -> Vec<(usize, Pieces<'_>)> {
    let (mut words, mut gap, mut word) = (Vec::new(), 0, Vec::new());
    for span in &text.0 {
        let look = (span.tone, span.link.as_deref());
        if span.is_quoted() {
            word.push((look, Cow::Borrowed(&*span.text)));
            continue;
        }
        for (place, part) in span.text.split(' ').enumerate() {
            if place > 0 && !word.is_empty() {
                words.push((std::mem::take(&mut gap), std::mem::take(&mut word)));
            }
            gap += usize::from(place > 0);
            word.extend((!part.is_empty()).then(|| (look, without_glue(part))));
        }
    }
    words.extend((!word.is_empty()).then_some((gap, word)));
    words
}

struct Page<'a> {
    lines: Vec<Pieces<'a>>,
    line: Pieces<'a>,
    /// The columns that are free on this line, and on each later one.
    left: usize,
    later: usize,
}

impl<'a> Page<'a> {
    fn put(&mut self, look: Look<'a>, piece: &str) {
        self.left = self.left.saturating_sub(piece.width());
        match self.line.last_mut() {
            Some((last, text)) if *last == look || piece == " " && last.1.is_none() => {
                text.to_mut().push_str(piece)
            }
            _ => self.line.push((look, piece.to_owned().into())),
        }
    }

    fn turn(&mut self) {
        self.lines.push(std::mem::take(&mut self.line));
        self.left = self.later;
    }

    /// Breaks after a space where there is one, and otherwise anywhere.
    fn cut(&mut self, look: Look<'a>, piece: &str) {
        for part in piece.split_inclusive(' ') {
            if (self.left + 1..=self.later).contains(&part.width()) {
                self.turn();
            }
            for c in part.chars() {
                if c.width().unwrap_or(0) > self.left {
                    self.turn();
                }
                self.put(look, c.encode_utf8(&mut [0; 4]));
            }
        }
    }
}
