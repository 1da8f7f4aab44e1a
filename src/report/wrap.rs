//! Breaks text into lines of a given width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::text::{GLUE, Text, Tone};

pub type Pieces = Vec<(Tone, String)>;

/// Breaks at the spaces in our own words. What is quoted stays whole if it fits on a line; if
/// not, it is cut if `cuts`, and otherwise sticks out. Lines after the first are `hang` narrower.
pub fn wrap(text: &Text, width: usize, hang: usize, cuts: bool) -> Vec<Pieces> {
    let later = width.saturating_sub(hang);
    let mut page = Page { lines: Vec::new(), line: Vec::new(), left: width, later };
    for (gap, word) in words(text) {
        let needed: usize = word.iter().map(|(_, piece)| piece.width()).sum();
        let is_cut = cuts && needed > later;
        if !page.line.is_empty() && gap + if is_cut { later / 3 } else { needed } > page.left {
            page.turn();
        } else if gap > 0 {
            page.put(Tone::Plain, &" ".repeat(gap));
        }
        for (tone, piece) in &word {
            if is_cut { page.cut(*tone, piece) } else { page.put(*tone, piece) }
        }
    }
    page.turn();
    page.lines
}

/// Each run that has no place to break, after so many spaces.
fn words(text: &Text) -> Vec<(usize, Pieces)> {
    let (mut words, mut gap, mut word) = (Vec::new(), 0, Vec::new());
    for span in &text.0 {
        if span.quoted {
            word.push((span.tone, span.text.clone()));
            continue;
        }
        for (place, part) in span.text.split(' ').enumerate() {
            if place > 0 && !word.is_empty() {
                words.push((std::mem::take(&mut gap), std::mem::take(&mut word)));
            }
            gap += usize::from(place > 0);
            word.extend((!part.is_empty()).then(|| (span.tone, part.replace(GLUE, " "))));
        }
    }
    words.extend((!word.is_empty()).then_some((gap, word)));
    words
}

struct Page {
    lines: Vec<Pieces>,
    line: Pieces,
    /// The columns that are free on this line, and on each later one.
    left: usize,
    later: usize,
}

impl Page {
    fn put(&mut self, tone: Tone, piece: &str) {
        self.left = self.left.saturating_sub(piece.width());
        match self.line.last_mut() {
            Some((last, text)) if *last == tone || piece == " " => text.push_str(piece),
            _ => self.line.push((tone, piece.to_owned())),
        }
    }

    fn turn(&mut self) {
        self.lines.push(std::mem::take(&mut self.line));
        self.left = self.later;
    }

    /// Breaks after a space where there is one, and otherwise anywhere.
    fn cut(&mut self, tone: Tone, piece: &str) {
        for part in piece.split_inclusive(' ') {
            if (self.left + 1..=self.later).contains(&part.width()) {
                self.turn();
            }
            for c in part.chars() {
                if c.width().unwrap_or(0) > self.left {
                    self.turn();
                }
                self.put(tone, c.encode_utf8(&mut [0; 4]));
            }
        }
    }
}
