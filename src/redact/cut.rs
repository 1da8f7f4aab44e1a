//! The first pass of a copy: cuts a plan into entries, keeps the JSON that joins them, and has each
//! one surveyed for secrets.

use std::collections::HashSet;

use super::context::Remarks;
use super::entries::Content;
use super::marks::SharedMarks;
use crate::error::Result;
use crate::input::{DocumentKind, read_format_version};
use crate::json::{OwnedPiece, Splitter, push_string, repeated_key};
use crate::plan::{MASKED_COPY, PlanReading, Survey, Valued, check_depth};
use crate::row::Source;

pub struct Cut<'r> {
    /// Each entry, after the brackets, commas and keys that lead up to it.
    pub entries: Vec<(String, Content, OwnedPiece)>,
    /// Those that follow the last entry so far.
    pub joint: String,
    pub survey: Survey<'r>,
    pub marks: SharedMarks,
    pub remarks: Remarks,
    pub has_errored: bool,
    reveals: bool,
}

impl<'r> Cut<'r> {
    /// The plan without its closing brace, or else what kind of document it is.
    pub fn of(
        splitter: &mut Splitter<'_>,
        reading: &'r PlanReading<'r>,
    ) -> Result<std::result::Result<Cut<'r>, DocumentKind>> {
        let reveals = reading.policy.reveal;
        let mut cut = Cut {
            entries: Vec::new(),
            joint: if reveals { "{".to_owned() } else { format!("{{\"{MASKED_COPY}\":true") },
            survey: Survey::new(reading),
            marks: SharedMarks::default(),
            remarks: Remarks::default(),
            has_errored: false,
            reveals,
        };
        let (mut kind, mut keys) = (DocumentKind::Unknown, HashSet::new());
        splitter.members(|splitter, key| {
            kind.note(key);
            if !keys.insert(key.to_owned()) && kind == DocumentKind::Plan {
                return Err(repeated_key().at(splitter.offset()));
            }
            cut.section(key, splitter)
        })?;
        Ok(if kind == DocumentKind::Plan { Ok(cut) } else { Err(kind) })
    }

    fn section(&mut self, key: &str, splitter: &mut Splitter<'_>) -> Result<()> {
        let valued = |kind: Valued| move || Content::Valued(kind.clone());
        match key {
            "resource_changes" => self.list(key, splitter, valued(Valued::Change(Source::Plan))),
            "resource_drift" => self.list(key, splitter, valued(Valued::Change(Source::Drift))),
            "deferred_changes" => {
                self.list(key, splitter, valued(Valued::Change(Source::Deferred)))
            }
            "action_invocations" => self.list(key, splitter, valued(Valued::Invocation)),
            "deferred_action_invocations" => {
                self.list(key, splitter, valued(Valued::DeferredInvocation))
            }
            "checks" => self.list(key, splitter, || Content::Check),
            "relevant_attributes" => self.list(key, splitter, || Content::RelevantAttribute),
            "output_changes" => self.outputs(key, splitter, Valued::OutputChange),
            "planned_values" => self.state(Some(key), splitter, &Valued::Planned, 0),
            "prior_state" => self.state(Some(key), splitter, &Valued::Prior, 0),
            "format_version" => {
                if let Some(version) = read_format_version(splitter)? {
                    self.lead(Some(key));
                    push_string(&mut self.joint, &version);
                }
                Ok(())
            }
            "errored" => {
                self.has_errored = splitter.read::<Option<bool>>("true or false")? == Some(true);
                self.lead(Some(key));
                self.joint.push_str(if self.has_errored { "true" } else { "false" });
                Ok(())
            }
            "terraform_version" | "timestamp" | "applyable" | "complete" => {
                self.entry(Some(key), splitter, Content::Label)
            }
            _ if self.reveals => self.unknown(key, splitter),
            "variables" => splitter.take().map(|it| self.survey.variables = Some(it.keep())),
            "configuration" => {
                splitter.take().map(|it| self.survey.configuration = Some(it.keep()))
            }
            MASKED_COPY => splitter.skip(),
            _ => self.unknown(key, splitter),
        }
    }

    /// Cuts `planned_values` or `prior_state`, or any level of one down to a module.
    fn state(
        &mut self,
        key: Option<&str>,
        splitter: &mut Splitter<'_>,
        kind: &Valued,
        depth: usize,
    ) -> Result<()> {
        check_depth(depth, splitter)?;
        self.lead(key);
        self.joint.push('{');
        splitter.members(|splitter, key| match key {
            "values" | "root_module" => self.state(Some(key), splitter, kind, depth + 1),
            "child_modules" => {
                self.lead(Some(key));
                self.joint.push('[');
                splitter.elements(|splitter| self.state(None, splitter, kind, depth + 1))?;
                self.joint.push(']');
                Ok(())
            }
            "resources" => self.list(key, splitter, || Content::Valued(kind.clone())),
            "outputs" => self.outputs(key, splitter, Valued::Output),
            "checks" => self.list(key, splitter, || Content::Check),
            "address" | "format_version" | "terraform_version" => {
                self.entry(Some(key), splitter, Content::Label)
            }
            _ => self.unknown(key, splitter),
        })?;
        self.joint.push('}');
        Ok(())
    }

    fn list(
        &mut self,
        key: &str,
        splitter: &mut Splitter<'_>,
        content: impl Fn() -> Content,
    ) -> Result<()> {
        self.lead(Some(key));
        self.joint.push('[');
        splitter.elements(|splitter| self.entry(None, splitter, content()))?;
        self.joint.push(']');
        Ok(())
    }

    fn outputs(
        &mut self,
        key: &str,
        splitter: &mut Splitter<'_>,
        kind: fn(String) -> Valued,
    ) -> Result<()> {
        self.lead(Some(key));
        self.joint.push('{');
        splitter.members(|splitter, name| {
            self.entry(Some(name), splitter, Content::Valued(kind(name.to_owned())))
        })?;
        self.joint.push('}');
        Ok(())
    }

    fn unknown(&mut self, key: &str, splitter: &mut Splitter<'_>) -> Result<()> {
        if self.reveals {
            return self.entry(Some(key), splitter, Content::Other);
        }
        self.remarks.dropped.insert(key.to_owned());
        splitter.skip()
    }

    fn entry(
        &mut self,
        key: Option<&str>,
        splitter: &mut Splitter<'_>,
        content: Content,
    ) -> Result<()> {
        self.lead(key);
        let piece = splitter.take()?;
        if let (Content::Valued(kind), false) = (&content, self.reveals) {
            self.survey
                .add_and(kind, piece, |entry, masker| self.marks.add(kind, entry, masker))?;
        }
        self.entries.push((std::mem::take(&mut self.joint), content, piece.keep()));
        Ok(())
    }

    /// Adds what comes before a member's value, or with no key before an element.
    fn lead(&mut self, key: Option<&str>) {
        if !self.joint.ends_with(['{', '[']) {
            self.joint.push(',');
        }
        if let Some(key) = key {
            push_string(&mut self.joint, key);
            self.joint.push(':');
        }
    }
}
