//! Text that knows its colours, and which of its words are the user's.

pub use crate::words::counted;
use std::borrow::Cow;
use std::fmt::Write;

/// In our own words, joins those that belong on one line. It is written as a space.
pub const GLUE: char = '\u{a0}';

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Red,
    Magenta,
    Yellow,
    Green,
    Cyan,
    /// The characters of a value that go, and those that come.
    MarkedRed,
    MarkedGreen,
}

impl Tone {
    /// The tone of the changed characters in a line of this tone.
    pub fn marked(self) -> Tone {
        if self == Tone::Red { Tone::MarkedRed } else { Tone::MarkedGreen }
    }
    /// The colour of a line that starts with this sign.
    pub fn of_sign(sign: char) -> Tone {
        match sign {
            '-' | '?' => Tone::Red,
            '±' => Tone::Magenta,
            '~' => Tone::Yellow,
            '+' => Tone::Green,
            ' ' | '=' | '•' | '◦' => Tone::Faint,
            _ => Tone::Cyan,
        }
    }
}

/// The source of a span's text. A renderer must never treat the user's text as markup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wording {
    Ours,
    /// An address, a value or a name from the input, which is set as code.
    Quoted,
    /// A sentence of the user's, such as a rule's message, which is set and wrapped as ours are.
    Prose,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Span {
    pub tone: Tone,
    pub wording: Wording,
    pub text: Cow<'static, str>,
    /// A URL, with no character that could end it in Markdown or in a terminal.
    pub link: Option<Box<str>>,
}

impl Span {
    pub fn is_quoted(&self) -> bool {
        self.wording == Wording::Quoted
    }

    /// Its text, with a space for each [`GLUE`] in our own words.
    pub fn written(&self) -> Cow<'_, str> {
        if self.is_quoted() { Cow::Borrowed(&self.text) } else { without_glue(&self.text) }
    }
}

/// Words of our own, with a space for each [`GLUE`].
pub fn without_glue(words: &str) -> Cow<'_, str> {
    if words.is_ascii() { words.into() } else { words.replace(GLUE, " ").into() }
}

/// One line, without control characters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Text(pub Vec<Span>);

impl Text {
    pub fn new(tone: Tone, words: impl Into<Cow<'static, str>>) -> Text {
        Text::default().say(tone, words)
    }

    /// Adds words of our own.
    pub fn say(mut self, tone: Tone, words: impl Into<Cow<'static, str>>) -> Text {
        self.0.push(Span { tone, wording: Wording::Ours, text: words.into(), link: None });
        self
    }

    /// Adds something from the input.
    pub fn quote(self, tone: Tone, text: &str) -> Text {
        self.link(tone, text, None)
    }

    pub fn link(mut self, tone: Tone, text: &str, url: Option<String>) -> Text {
        self.0.push(Span {
            tone,
            wording: Wording::Quoted,
            text: visible(text).into(),
            link: url.map(Into::into),
        });
        self
    }

    /// A sentence of the user's, on one line.
    pub fn prose(tone: Tone, sentence: &str) -> Text {
        let text = visible(&sentence.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
        let span = Span { tone, wording: Wording::Prose, text: text.into(), link: None };
        Text(Vec::from_iter(Some(span).filter(|span| !span.text.is_empty())))
    }

    /// Adds more, with `gap` between the two unless either is empty.
    pub fn then(mut self, gap: &'static str, more: Text) -> Text {
        if self.is_empty() {
            return more;
        }
        if !more.is_empty() && !gap.is_empty() {
            self = self.say(Tone::Faint, gap);
        }
        self.0.extend(more.0);
        self
    }

    pub fn join(gap: &'static str, parts: impl IntoIterator<Item = Text>) -> Text {
        parts.into_iter().fold(Text::default(), |all, part| all.then(gap, part))
    }

    /// The first few names, and how many more there are.
    pub fn list<'a>(tone: Tone, most: usize, names: impl IntoIterator<Item = &'a str>) -> Text {
        let mut names = names.into_iter();
        let first = names.by_ref().take(most).map(|name| quoted(tone, name));
        match (Text::join(", ", first), names.count()) {
            (list, 0) => list,
            (list, more) => list.say(Tone::Faint, format!(" and\u{a0}{more}\u{a0}more")),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(Span::written).collect()
    }
}

/// Spells out, as JSON would, each character that drives a terminal, reorders text, has no width
/// or passes for a space.
fn visible(text: &str) -> String {
    // Without a branch for each byte, this is checked many bytes at a time.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        let is_invisible = matches!(
            c,
            '\u{ad}'
                | '\u{34f}'
                | '\u{61c}'
                | '\u{115f}'
                | '\u{1160}'
                | '\u{180e}'
                | '\u{3164}'
                | '\u{feff}'
        ) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e007f}');
        match c {
            ' '..='~' => spelled.push(c),
            '\n' => spelled.push_str("\\n"),
            '\t' => spelled.push_str("\\t"),
            _ if is_invisible || c.is_control() || c.is_whitespace() => {
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .for_each(|unit| _ = write!(spelled, "\\u{unit:04x}"));
            }
            _ => spelled.push(c),
        }
    }
    spelled
}

pub fn quoted(tone: Tone, text: &str) -> Text {
    Text::default().quote(tone, text)
}

/// At most so many characters, and an ellipsis for the middle: an ID tells most at its end.
pub fn clip(text: &str, most: usize) -> String {
    match if text.len() <= most { 0 } else { text.chars().count().saturating_sub(most) } {
        0 => text.to_owned(),
        over => {
            let (start, end) = (text.chars().take(most / 2), text.chars().skip(most / 2 + over));
            start.chain(['…']).chain(end).collect()
        }
    }
}
