//! The errors, warnings and notes that stand above and below a report's changes, the most severe first.

use super::findings::{by_rule, message, place_and_detail, severity, subject};
use super::model::Report;
use super::outcomes::{self, error_line};
use super::rename_notices::rename_notice;
use super::renames::RenameKind;
use super::section::Severity;
use super::stacks::Stack;
use super::text::{Text, Tone, clip, counted, quoted};
use crate::config::PlanCode;
use crate::error::{Code, Error};
use crate::row::{Attribute, Counts, Masked, Summary};
use crate::rules::Finding;
use crate::words::first_few;

pub struct Notice {
    pub level: Severity,
    /// Short, however large the input.
    pub text: Text,
    pub details: Vec<NoticeDetail>,
    pub kind: NoticeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NoticeKind {
    General,
    /// Each detail is a rule, with its findings below it.
    Findings,
    /// A note that goes after the changes. Only the terminal adds the advice, since it names a flag.
    Minor {
        advice: &'static str,
    },
}

pub struct NoticeDetail {
    pub text: Text,
    pub below: Vec<Text>,
}

impl From<Text> for NoticeDetail {
    fn from(text: Text) -> NoticeDetail {
        NoticeDetail { text, below: Vec::new() }
    }
}

/// The notices that go before the changes, and the minor ones that go after them.
pub fn notices(report: &Report) -> (Vec<Notice>, Vec<Notice>) {
    let mut all = NoticeList { report, list: Vec::new(), is_stale: false };
    all.of_failures();
    all.of_apply();
    all.of_findings();
    all.of_plans();
    all.of_renames(RenameKind::Imported);
    all.of_edited_code();
    all.of_missing_base();
    all.of_read_outputs();
    all.of_checks();
    all.of_renames(RenameKind::Within);
    all.of_renames(RenameKind::Across);
    all.of_shifts();
    all.of_what_is_shown();
    all.of_drift();
    all.of_what_is_hidden();
    all.list.into_iter().partition(|notice| !matches!(notice.kind, NoticeKind::Minor { .. }))
}

struct NoticeList<'a> {
    report: &'a Report,
    list: Vec<Notice>,
    /// Whether the code has changed since some plan was made.
    is_stale: bool,
}

impl NoticeList<'_> {
    fn add(&mut self, level: Severity, words: impl Into<String>, details: Vec<Text>) {
        self.push(
            level,
            NoticeKind::General,
            Text::new(Tone::Plain, words.into()),
            details.into_iter().map(NoticeDetail::from).collect(),
        );
    }

    fn push(&mut self, level: Severity, kind: NoticeKind, text: Text, details: Vec<NoticeDetail>) {
        self.list.push(Notice { level, text, details, kind });
    }

    fn minor(&mut self, words: String, advice: &'static str) {
        self.push(
            Severity::Note,
            NoticeKind::Minor { advice },
            Text::new(Tone::Plain, words),
            Vec::new(),
        );
    }

    fn note(&mut self, words: impl Into<String>) {
        self.add(Severity::Note, words, Vec::new());
    }

    /// A stack's name, unless it is the only one.
    fn name(&self, stack: &Stack) -> Text {
        if self.report.stacks.len() > 1 {
            quoted(Tone::Plain, &stack.name)
        } else {
            Text::default()
        }
    }

    /// Adds a notice if any plan passes the test, and names those that do.
    fn add_if(&mut self, level: Severity, words: &str, test: impl Fn(&Summary) -> bool) {
        let stacks =
            self.report.stacks.iter().filter(|stack| stack.plan.as_ref().is_some_and(&test));
        let mut names: Vec<Text> = stacks.map(|stack| self.name(stack)).collect();
        if !names.is_empty() {
            names.retain(|name| !name.is_empty());
            self.add(level, words, names);
        }
    }

    fn planning_errors(&self, stack: &str) -> Vec<Text> {
        self.report.scope.planning_errors.get(stack).into_iter().flatten().map(error_line).collect()
    }

    fn of_apply(&mut self) {
        let report = self.report;
        if !report.tells_of_apply() {
            return;
        }
        let (level, words, failures) = outcomes::result(&report.entries, &report.apply_failures);
        self.add(level, words, failures);
        let slowest = outcomes::slowest(&report.entries, |stack| report.in_stack(stack));
        if !slowest.is_empty() {
            self.push(Severity::Note, NoticeKind::Minor { advice: "" }, slowest, Vec::new());
        }
    }

    fn of_errored_plans(&mut self) {
        let (mut details, mut has_errored) = (Vec::new(), false);
        for stack in &self.report.stacks {
            let Some(plan) = stack.plan.as_ref().filter(|plan| plan.has_errored()) else {
                continue;
            };
            has_errored = true;
            match (self.name(stack), self.planning_errors(&plan.stack)) {
                (name, errors) if name.is_empty() => {
                    details.extend(errors.into_iter().map(NoticeDetail::from))
                }
                (text, below) => details.push(NoticeDetail { text, below }),
            }
        }
        if has_errored {
            let words =
                "Planning failed. The plan lists only part of its changes, and cannot be applied.";
            self.push(Severity::Error, NoticeKind::General, Text::new(Tone::Plain, words), details);
        }
    }

    fn of_failures(&mut self) {
        let (missing, failures): (Vec<&Error>, Vec<&Error>) =
            self.report.scope.failures.iter().partition(|error| error.code() == Code::MissingPlan);
        if !missing.is_empty() {
            let details = missing.iter().map(|error| {
                let stack = error.file().unwrap_or_default();
                NoticeDetail {
                    text: quoted(Tone::Strong, stack)
                        .then(": ", Text::new(Tone::Plain, error.message().to_owned())),
                    below: self.planning_errors(stack),
                }
            });
            let words = format!(
                "This report lacks {}, with no plan to show.",
                counted(missing.len(), "stack")
            );
            self.push(
                Severity::Error,
                NoticeKind::General,
                Text::new(Tone::Plain, words),
                details.collect(),
            );
        }
        let unread = &self.report.scope.unread;
        if !unread.is_empty() {
            let details = unread.iter().map(|warning| quoted(Tone::Plain, warning)).collect();
            self.add(
                Severity::Warning,
                "Some plans may be missing from this report, or stale.",
                details,
            );
        }
        if !failures.is_empty() {
            let inputs = counted(failures.len(), "input");
            let details = failures.iter().map(|error| quoted(Tone::Plain, &error.to_string()));
            let words = format!("This report is not whole: {inputs} could not be read to the end.");
            self.add(Severity::Error, words, details.collect());
        }
    }

    fn of_findings(&mut self) {
        let Some(findings) = &self.report.scope.findings else { return };
        if self.report.tells_of_apply() {
            return;
        } else if self.report.has_rows {
            self.add(
                Severity::Warning,
                "The rules were not applied to rows: they need the plan itself.",
                Vec::new(),
            );
        } else if findings.is_empty() {
            self.of_no_findings();
        }
        let failures = &self.report.scope.rule_failures;
        if !failures.is_empty() {
            let details = failures.iter().map(|error| quoted(Tone::Plain, &error.to_string()));
            self.add(
                Severity::Error,
                "Some rules could not be applied, so findings may be missing.",
                details.collect(),
            );
        }
        let skipped = &self.report.scope.skipped_rules;
        if !skipped.is_empty() {
            let words =
                "Some rules were skipped, because they need the code that only a saved plan holds.";
            self.add(
                Severity::Warning,
                words,
                skipped.iter().map(|name| quoted(Tone::Strong, name)).collect(),
            );
        }
        for findings in findings.chunk_by(|a, b| severity(a) == severity(b)) {
            let level = severity(&findings[0]);
            let words = match level {
                Severity::Error => "The rules deny this",
                Severity::Warning => "The rules warn of this",
                Severity::Note => "Exceptions allow this",
            };
            let line = |it: &Finding| {
                subject(it, self.report.stacks.len() > 1)
                    .then(" ", place_and_detail(it, &self.report.scope.links))
            };
            let rules = by_rule(findings).map(|rule| NoticeDetail {
                text: quoted(Tone::Strong, &rule[0].rule.name).then(": ", message(&rule[0])),
                below: rule.iter().map(line).collect(),
            });
            let text =
                Text::new(Tone::Plain, format!("{words}: {}.", counted(findings.len(), "finding")));
            self.push(level, NoticeKind::Findings, text, rules.collect());
        }
    }

    /// Claims no more than the rules were given to check.
    fn of_no_findings(&mut self) {
        let (report, scope) = (self.report, &self.report.scope);
        if !scope.failures.is_empty()
            || !scope.rule_failures.is_empty()
            || !scope.skipped_rules.is_empty()
            || report.plans().next().is_none()
        {
            return;
        }
        let has_unseen_drift = !scope.rules_see_drift && report.totals().drift > 0;
        let words = if report.plans().any(Summary::has_errored) {
            "The rules found nothing in the changes that are listed, but could not check those that \
             planning never reached."
        } else if !scope.unread.is_empty() {
            "The rules found nothing in the plans that were read."
        } else if has_unseen_drift {
            "No planned change violates a rule. The rules were not applied to the drift."
        } else {
            "No rule is violated."
        };
        self.note(words);
    }

    fn of_plans(&mut self) {
        self.of_errored_plans();
        // Terraform calls a plan without changes not applyable too.
        self.add_if(Severity::Error, "The plan cannot be applied.", |plan| {
            plan.applyable == Some(false) && plan.has_changes && !plan.has_errored()
        });
        let words =
            "The plan is incomplete (-target, or deferred changes): another plan may find more.";
        self.add_if(Severity::Warning, words, |plan| {
            plan.complete == Some(false) && !plan.has_errored()
        });
        let words = "Applying also invokes actions. A plan does not say what they will do.";
        self.add_if(Severity::Warning, words, |plan| plan.counts.invocations > 0);
        let words = "Some changes have actions that this release does not know. They may destroy.";
        self.add_if(Severity::Warning, words, |plan| plan.counts.other > 0);
    }

    fn of_edited_code(&mut self) {
        let mut details = Vec::new();
        for stack in &self.report.stacks {
            let code = stack.plan.as_ref().and_then(|plan| plan.code.configuration().ok());
            let files = code.map(|code| code.edited_files()).unwrap_or_default();
            if !files.is_empty() {
                let files = first_few(&Vec::from_iter(files.iter().map(String::as_str)), 5);
                details.push(self.name(stack).then(": ", quoted(Tone::Plain, &files)));
            }
        }
        self.is_stale = !details.is_empty();
        if self.is_stale {
            let words =
                "The plan may be stale: these files differ from the code that it was made from.";
            self.add(Severity::Warning, words, details);
        }
    }

    fn of_missing_base(&mut self) {
        let has_code = |plan: &Summary| plan.has_changes && plan.code.configuration().is_ok();
        if let Some(error) =
            self.report.scope.missing_base.as_ref().filter(|_| self.report.plans().any(has_code))
        {
            let text =
                Text::new(Tone::Plain, "This report cannot say which edit causes each change.");
            let text = text.then(" ", Text::prose(Tone::Plain, error.message()));
            self.push(Severity::Note, NoticeKind::General, text, Vec::new());
        }
    }

    fn of_read_outputs(&mut self) {
        let outputs = self.report.read_outputs.iter();
        let details = Vec::from_iter(
            outputs.map(|it| NoticeDetail { text: it.heading.clone(), below: it.readers.clone() }),
        );
        if !details.is_empty() {
            let words = format!(
                "This changes {} that other stacks read. Their plans see the new values only after this apply, so plan them again then.",
                counted(details.len(), "output")
            );
            self.push(
                Severity::Warning,
                NoticeKind::General,
                Text::new(Tone::Plain, words),
                details,
            );
        }
    }

    fn of_checks(&mut self) {
        let (mut failing, mut unknown, mut failed) = (Vec::new(), Vec::new(), 0);
        for stack in &self.report.stacks {
            for check in stack.plan.iter().flat_map(|plan| &plan.checks) {
                let name = self.name(stack).then(": ", quoted(Tone::Strong, &check.address));
                if check.status == "unknown" {
                    unknown.push((check.has_run, name));
                    continue;
                }
                failed += 1;
                let problems = check.problems.iter().map(|problem| {
                    quoted(Tone::Plain, &clip(&problem.trim().replace('\n', " "), 500))
                });
                failing.extend(problems.map(|problem| name.clone().then(": ", problem)));
                failing.extend(check.problems.is_empty().then_some(name));
            }
        }
        if failed > 0 {
            self.add(Severity::Warning, format!("{} failed.", counted(failed, "check")), failing);
        }
        for (has_run, words) in [
            (Some(true), "can be decided only during apply"),
            (Some(false), "did not run, as with -destroy or -target"),
            (None, "had no result when the plan was made"),
        ] {
            let names: Vec<Text> =
                unknown.extract_if(.., |check| check.0 == has_run).map(|(_, name)| name).collect();
            if !names.is_empty() {
                self.add(
                    Severity::Note,
                    format!("{} {words}.", counted(names.len(), "check")),
                    names,
                );
            }
        }
    }

    fn of_renames(&mut self, kind: RenameKind) {
        if let Some((level, text, details)) = rename_notice(self.report, kind) {
            self.push(
                level,
                NoticeKind::General,
                text,
                details.into_iter().map(NoticeDetail::from).collect(),
            );
        }
    }

    fn of_shifts(&mut self) {
        if !self.report.shifts.is_empty() {
            let words = "Some count indexes have shifted, so objects change only because they take each other's \
                         places. With for_each they would not.";
            self.add(Severity::Note, words, self.report.shifts.clone());
        }
    }

    fn of_drift(&mut self) {
        if let resources @ 1.. = self.report.echoes {
            let resources = counted(resources, "resource");
            self.minor(
                format!("The drift of {resources} only echoes other resources of the same stack, such as separate rules or policies."),
                "Add --full to list it.",
            );
        }
        if let resources @ 1.. = self.report.blank_drift {
            let resources = counted(resources, "resource");
            self.minor(
                format!("The drift of {resources} is only blank, such as null to an empty list."),
                "Add --full to list it.",
            );
        }
    }

    fn of_what_is_hidden(&mut self) {
        let report = self.report;
        if report.ignored > 0 {
            let why =
                if report.scope.selectors.is_empty() { ", as the rules file says" } else { "" };
            self.minor(format!("Ignored {}{why}.", counted(report.ignored as usize, "row")), "");
        }
        // A JSON plan has no code, which is worth a note only if links were asked for.
        let problems = report.plans().filter(|plan| {
            report.scope.links.is_wanted() || !matches!(plan.code, PlanCode::Absent)
        });
        if let Some(problem) = problems.filter_map(|plan| plan.code.problem()).next() {
            let text = Text::new(Tone::Plain, "Some changes have no file and line: ")
                .quote(Tone::Plain, problem.message());
            self.push(Severity::Note, NoticeKind::Minor { advice: "" }, text, Vec::new());
        }
        if report.scope.reveals {
            return;
        }
        let attributes = report.entries.iter().flat_map(|entry| &entry.resource.attributes);
        let is_withheld = |it: &&Attribute| [&it.before, &it.after].contains(&&Masked::WITHHELD);
        match attributes.filter(|it| it.sensitive && !is_withheld(it)).count() {
            0 => {}
            1 => self.minor("1 sensitive value is hidden.".to_owned(), ""),
            hidden => self.minor(format!("{hidden} sensitive values are hidden."), ""),
        }
        if let withheld @ 1.. = report.plans().map(|plan| plan.withheld).sum::<u64>() {
            let values = counted(withheld as usize, "value");
            let words = format!(
                "This report has withheld {values} that may be sensitive, since neither the plan nor a built-in schema says."
            );
            self.minor(words, "To show the safe ones, give --schema the output of `terraform providers schema -json`.");
        }
    }

    fn of_what_is_shown(&mut self) {
        let report = self.report;
        let has_plans = report.plans().next().is_some();
        let has_changes = report.summary_line().is_some();
        let is_whole = report.scope.failures.is_empty()
            && report.stacks.iter().all(|stack| stack.plan.as_ref().is_some_and(is_whole));
        let totals = report.totals();
        if has_plans && is_whole && !has_changes {
            self.note(if self.is_stale {
                "No changes, for the code that the plan was made from."
            } else if report.plans().all(|plan| plan.complete == Some(true)) {
                "No changes. The infrastructure matches the configuration."
            } else {
                "No changes. The plan does not say whether -target limited it."
            });
        } else if has_changes
            && is_whole
            && (Counts { outputs: 0, drift: 0, ..totals }) == Counts::default()
        {
            self.note("No resource changes. Applying this only updates the state.");
        }

        if report.has_rows && !report.tells_of_apply() {
            let whole = if report.compares_states() || report.compares_plans() {
                "difference"
            } else {
                "plan"
            };
            self.note(format!(
                "This shows only the rows that it was given, which may not be the whole {whole}."
            ));
        } else if !report.has_rows && !has_plans && report.scope.failures.is_empty() {
            let words = "The input is empty. After tfplan-diff, that means the plans are the same, \
                         unless it printed an error. After another command, no row was left, or it failed.";
            self.add(Severity::Warning, words, Vec::new());
        }

        if !report.scope.selectors.is_empty() {
            let words = if report.entries.is_empty() {
                "Nothing matches "
            } else {
                "Showing only what is left by "
            };
            let mut text = Text::new(Tone::Plain, words)
                .quote(Tone::Strong, &clip(&report.scope.selectors, 300))
                .say(Tone::Plain, ".");
            if has_changes {
                text = text.say(Tone::Plain, " The summary line counts the whole plan.");
            }
            self.push(Severity::Note, NoticeKind::General, text, Vec::new());
        }
    }
}

fn is_whole(plan: &Summary) -> bool {
    !plan.has_errored() && plan.complete != Some(false)
}
