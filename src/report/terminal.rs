//! The report for a terminal, or as plain text.

use std::iter::repeat_n;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::groups::{Group, groups};
use super::lines::Line;
use super::model::Report;
use super::notices::{Notice, NoticeKind, notices};
use super::section::{Section, Severity};
use super::text::{Text, Tone, quoted};
use super::why::why;
use super::wrap::wrap;

/// Where no screen sets a width, and the most that a rule takes.
const PAGE: usize = 120;
/// Indentation leaves no room on a screen that is narrower.
const NARROWEST: usize = 24;
const DETAILS_OF_A_NOTICE: usize = 10;

#[derive(Clone, Copy)]
pub struct Screen {
    /// Without one, no address or value is ever cut in two.
    pub width: Option<usize>,
    pub color: bool,
}

pub fn terminal(report: &Report, screen: Screen) -> String {
    let width = screen.width.unwrap_or(PAGE).max(NARROWEST);
    let mut view = View { report, screen, width, out: String::new() };
    if let Some(title) = &report.scope.title {
        view.write(0, Text::default(), &quoted(Tone::Strong, title));
        view.space();
    }
    let (notices, minor_notices) = notices(report);
    view.notices(&notices);
    view.space();
    if let Some(name) = report.only_stack() {
        view.write(0, Text::default(), &Text::new(Tone::Plain, "Stack: ").quote(Tone::Cyan, name));
    }
    if let Some(line) = report.summary_line() {
        view.write(0, Text::default(), &Text::new(Tone::Strong, line));
        if let Some(note) = report.summary_note() {
            view.write(0, Text::default(), &Text::new(Tone::Faint, note));
        }
    } else if report.compares_plans() {
        view.write(
            0,
            Text::default(),
            &Text::new(Tone::Strong, "Differences between the two plans:"),
        );
    } else if report.compares_states() {
        view.write(0, Text::default(), &Text::new(Tone::Strong, "Between the two states:"));
    }
    view.tiles();
    if report.stacks.len() > 1 {
        view.stacks();
    }
    for part in why(report) {
        view.rule(Tone::Cyan, part.heading);
        for detail in &part.details {
            view.signed(0, '•', &detail.text);
            detail.below.iter().for_each(|text| view.signed(4, '◦', text));
        }
    }
    for (section, entries) in report.sections() {
        view.rule(section.tone(), &format!("{} ({})", section.heading(), entries.len()));
        for group in groups(report, entries) {
            view.group(&group);
            if section != Section::Outputs {
                view.space();
            }
        }
    }
    view.space();
    view.notices(&minor_notices);
    view.out.trim_end().to_owned() + "\n"
}

struct View<'a> {
    report: &'a Report,
    screen: Screen,
    width: usize,
    out: String,
}

impl View<'_> {
    fn paint(&mut self, tone: Tone, text: &str) {
        let style = match tone {
            _ if !self.screen.color => return self.out.push_str(text),
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Red => AnsiColor::Red.on_default(),
            Tone::Magenta => AnsiColor::Magenta.on_default(),
            Tone::Yellow => AnsiColor::Yellow.on_default(),
            Tone::Green => AnsiColor::Green.on_default(),
            Tone::Cyan => AnsiColor::Cyan.on_default(),
            Tone::MarkedRed => AnsiColor::Red.on_default().invert(),
            Tone::MarkedGreen => AnsiColor::Green.on_default().invert(),
        };
        self.out += &format!("{style}{text}{style:#}");
    }

    /// Writes `text` after `mark`. Where it must go on to further lines, those hang.
    fn write(&mut self, indent: usize, mark: Text, text: &Text) {
        let mark_width: usize = mark.0.iter().map(|span| span.text.width()).sum();
        let (margin, hang) = (indent + mark_width, if mark_width > 2 { 0 } else { 2 });
        let lines = wrap(text, self.width - margin, hang, self.screen.width.is_some());
        for (place, pieces) in lines.iter().enumerate() {
            self.out.extend(repeat_n(' ', if place == 0 { indent } else { margin + hang }));
            for span in mark.0.iter().filter(|_| place == 0) {
                self.paint(span.tone, &span.text);
            }
            for ((tone, link), piece) in pieces {
                // A link is an escape sequence, as colour is.
                let link = link.filter(|_| self.screen.color);
                self.out.extend(link.map(|url| format!("\x1b]8;;{url}\x1b\\")));
                self.paint(*tone, piece);
                self.out.extend(link.map(|_| "\x1b]8;;\x1b\\"));
            }
            self.out.push('\n');
        }
    }

    fn signed(&mut self, indent: usize, sign: char, text: &Text) {
        self.write(indent, Text::new(Tone::of_sign(sign), format!("{sign} ")), text);
    }

    /// One empty line, however often it is asked for.
    fn space(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn rule(&mut self, tone: Tone, heading: &str) {
        self.space();
        let rest = self.width.min(PAGE).saturating_sub(heading.width() + 4);
        let rule = Text::new(tone, "── ").say(Tone::Strong, heading.to_owned());
        self.write(0, Text::default(), &rule.say(tone, format!(" {}", "─".repeat(rest))));
        self.space();
    }

    fn notices(&mut self, notices: &[Notice]) {
        for notice in notices {
            let tone = match notice.level {
                Severity::Error => Tone::Red,
                Severity::Warning => Tone::Yellow,
                Severity::Note => Tone::Cyan,
            };
            let advice = match notice.kind {
                NoticeKind::Minor { advice } if !advice.is_empty() => {
                    Text::new(Tone::Plain, advice)
                }
                _ => Text::default(),
            };
            self.write(
                0,
                Text::new(tone, format!("{}: ", notice.level.label())),
                &notice.text.clone().then(" ", advice),
            );
            let most = if self.report.scope.full { usize::MAX } else { DETAILS_OF_A_NOTICE };
            let shown = if notice.kind == NoticeKind::Findings { usize::MAX } else { most };
            for detail in notice.details.iter().take(shown) {
                self.signed(2, '•', &detail.text);
                detail.below.iter().take(most).for_each(|text| self.signed(4, '◦', text));
                self.more(4, '◦', detail.below.len().saturating_sub(most));
            }
            self.more(2, '•', notice.details.len().saturating_sub(shown));
        }
    }

    fn more(&mut self, indent: usize, bullet: char, count: usize) {
        if count > 0 {
            self.signed(indent, bullet, &Text::new(Tone::Faint, format!("and {count} more")));
        }
    }

    fn tiles(&mut self) {
        let tiles = self.report.tiles().into_iter().map(|(section, count)| {
            let tone = if count == 0 { Tone::Faint } else { section.tone() };
            (tone, format!(" {count} {} ", section.label(count)))
        });
        let mut tiles = tiles.peekable();
        while let Some(first) = tiles.next() {
            let mut used = first.1.len() + 2;
            let mut row = vec![first];
            while let Some(tile) = tiles.next_if(|(_, label)| used + label.len() + 2 <= self.width)
            {
                used += tile.1.len() + 2;
                row.push(tile);
            }
            for (left, right) in [('╭', '╮'), ('│', '│'), ('╰', '╯')] {
                for (tone, label) in &row {
                    let inside =
                        if left == right { label.clone() } else { "─".repeat(label.len()) };
                    self.paint(*tone, &format!("{left}{inside}{right}"));
                }
                self.out.push('\n');
            }
        }
    }

    fn stacks(&mut self) {
        let (stacks, left_out) = self.report.stack_table();
        self.space();
        let widest = stacks.iter().map(|stack| stack.name.width()).max().unwrap_or(0);
        for stack in stacks {
            let counts = stack.counts.iter().map(|(section, &count)| {
                Text::new(section.tone(), format!("{count}\u{a0}{}", section.label(count)))
            });
            let remark = stack.remark().map(|remark| Text::new(Tone::Strong, remark));
            let gap = " ".repeat(widest.min(self.width / 2).saturating_sub(stack.name.width()) + 2);
            let counts = Text::join(", ", remark.into_iter().chain(counts));
            let name = quoted(Tone::Cyan, &stack.name);
            let name = if counts.is_empty() { name } else { name.say(Tone::Faint, gap) };
            self.write(2, Text::default(), &name.then("", counts));
        }
        if let Some(words) = left_out {
            self.write(2, Text::default(), &Text::new(Tone::Faint, words));
        }
    }

    fn group(&mut self, group: &Group) {
        self.signed(0, group.sign, &group.heading);
        for text in
            [&group.mark, &group.explanation, &group.code].into_iter().filter(|it| !it.is_empty())
        {
            self.write(4, Text::default(), text);
        }
        self.lines(4, &group.lines);
        for member in &group.members {
            self.signed(4, '•', &member.name);
            self.lines(8, &member.lines);
        }
    }

    fn lines(&mut self, indent: usize, lines: &[Line]) {
        for line in lines {
            match (line.nested, line.sign) {
                (true, sign) => self.signed(indent + 4, sign, &line.text),
                (false, ' ') => self.write(indent, Text::default(), &line.text),
                (false, sign) => self.signed(indent, sign, &line.text),
            }
        }
    }
}
