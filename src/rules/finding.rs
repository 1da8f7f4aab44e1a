//! What a rule says of one change or one stack: as a row, in words, and as a GitHub annotation.

use super::rule::{Level, Rule};
use crate::row::{Action, Cell, Row, RowKind};
use crate::text::harmless_in_log;
use crate::words::words;

words! {
    /// How a change stands under a rule.
    Status {
        /// The rule matches it.
        Violated = "violated",
        /// The rule needs a value that is not known yet.
        Undecided = "undecided",
        /// The rule matches it, and so does an exception.
        Excepted = "excepted",
    }
}

#[derive(Clone)]
pub struct Finding {
    pub file: String,
    pub document: u64,
    pub stack: String,
    pub rule: String,
    pub level: Level,
    pub status: Status,
    pub message: String,
    /// The change. A finding on a `max` has none.
    pub subject: Option<(String, Action)>,
    pub because: Option<String>,
}

impl Finding {
    pub(super) fn new(
        rule: &Rule,
        status: Status,
        file: &str,
        document: u64,
        stack: &str,
    ) -> Finding {
        let (file, stack, message) = (file.to_owned(), stack.to_owned(), rule.message.clone());
        Finding {
            file,
            document,
            stack,
            rule: rule.name.clone(),
            level: rule.level,
            status,
            message,
            subject: None,
            because: None,
        }
    }

    pub fn row(&self) -> Row<'_> {
        let texts =
            [&self.stack, &self.rule, self.level.as_str(), self.status.as_str(), &self.message];
        let subject = self.subject.as_ref().map_or([Cell::NULL; 2], |(address, action)| {
            [Cell::Text(address), Cell::Text(action.as_str())]
        });
        let place = [Cell::Text(&self.file), Cell::Count(self.document)];
        Row::new(
            RowKind::Finding,
            &[&place, &texts.map(Cell::Text), &subject, &[Cell::optional(&self.because)]],
        )
    }

    /// Such as `prod/db: delete aws_db_instance.old`, and why it is undecided or excepted.
    pub fn place(&self) -> String {
        let stack = Some(self.stack.clone())
            .filter(|stack| self.subject.is_none() || !matches!(stack.as_str(), "." | "-"));
        let subject =
            self.subject.as_ref().map(|(address, action)| format!("{} {address}", action.as_str()));
        let place = stack.into_iter().chain(subject).collect::<Vec<_>>().join(": ");
        match &self.because {
            Some(because) => format!("{place} (excepted: {because})"),
            None if self.status == Status::Undecided => {
                format!("{place} (undecided: a value that the rule needs is not known)")
            }
            None => place,
        }
    }

    /// A command for GitHub Actions. Whatever an address holds stays inside its message.
    pub fn annotation(&self) -> String {
        let command = match self.level {
            _ if self.status == Status::Excepted => "notice",
            Level::Deny => "error",
            Level::Warn => "warning",
        };
        let escape = |text: &str| {
            harmless_in_log(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
        };
        let title = escape(&self.rule).replace(':', "%3A").replace(',', "%2C");
        format!(
            "::{command} title={title}::{}\n",
            escape(format!("{}\n{}", self.place(), self.message).trim_end())
        )
    }
}
