//! Walks the top level of a plan: feeds the entries that make rows, keeps the small facts, and
//! skips the rest, which is more than half of it.

use std::collections::HashSet;

use memchr::memchr;

use super::change::ChangeEntry;
use super::envelope::{Envelope, Level, Member};
use super::notices::read_check;
use super::reading::{PlanReading, Rows};
use super::saved;
use crate::diff::{Digest, digest};
use crate::engine::{Feed, Format};
use crate::error::{Result, usage};
use crate::input::{DocumentKind, GLANCE, Wanted, is_outputs, read_format_version};
use crate::json::{Document, OwnedPiece, Parser, Piece, Splitter, on_one_line, repeated_key};
use crate::row::{Source, Summary, looks_like_row, resource_key};
use crate::saved::{Archive, Entry, SavedPlan};

pub enum PlanSection {
    Change(ChangeEntry),
    /// A change of a saved plan, which is still to be decoded.
    Saved(Entry),
    /// Lines that another tool wrote: one row, or the attribute rows of one resource.
    Rows,
}

/// The keys on which a verdict depends, and which a plan therefore must not have twice.
#[rustfmt::skip]
const DECISIVE: [&str; 9] = [
    "resource_changes", "resource_drift", "deferred_changes", "output_changes", "action_invocations", "checks",
    "applyable", "complete", "errored",
];

/// A plan that has been read to its end. The counts of its changes come from the workers.
pub struct Ended {
    pub summary: Summary,
    /// Only a refresh-only plan has drift and no list of changes.
    pub lists_changes: bool,
}

pub struct PlanFormat<'o>(pub &'o PlanReading<'o>);

impl Format for PlanFormat<'_> {
    type Section = PlanSection;
    type End = Ended;
    const WANTED: Wanted = Wanted::Plan;

    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<DocumentKind>> {
        let glance = splitter.look_ahead(GLANCE)?;
        if is_outputs(glance) {
            return Ok(Some(DocumentKind::Outputs));
        }
        if self.0.rows != Rows::Refused && !feed.is_discovered() && looks_like_row(glance) {
            return self.split_rows(splitter, feed).map(|()| None);
        }
        let (mut plan, mut kind, mut keys) = (PlanScan::default(), DocumentKind::Unknown, 0_u32);
        splitter.members(|splitter, key| {
            kind.note(key);
            let bit =
                DECISIVE.iter().position(|name| *name == key).map_or(0, |position| 1 << position);
            if keys & bit != 0 {
                return Err(repeated_key().at(splitter.offset()));
            }
            keys |= bit;
            if key == "modules" && splitter.peek()? == Some(b'[') {
                return splitter
                    .elements(|it| it.take().map(|module| kind.note_module(module.bytes)));
            }
            plan.section(key, splitter, feed, self.0)
        })?;
        if kind != DocumentKind::Plan {
            return Ok(Some(kind));
        }
        for (name, envelope, change) in plan.unmasked_outputs {
            let is_flagged = plan.sensitive_outputs.contains(&name);
            let entry =
                ChangeEntry { source: Source::Plan, envelope, output: Some((name, is_flagged)) };
            feed.push(PlanSection::Change(entry), change.piece())?;
        }
        let origin = feed.origin();
        let summary =
            Summary { file: origin.file.clone(), document: origin.document, ..plan.summary };
        feed.end(Ended { summary, lists_changes: plan.lists_changes }).map(|()| None)
    }

    fn split_saved(
        &self,
        archive: Archive,
        plan: &SavedPlan,
        feed: &mut dyn Feed<Self>,
    ) -> Result<()> {
        drop(archive);
        saved::split(plan, self.0, feed)
    }

    fn empty(&self) -> Result<()> {
        self.0.rows.empty()
    }
}

impl PlanFormat<'_> {
    /// Feeds rows for as long as objects follow.
    fn split_rows(&self, splitter: &mut Splitter<'_>, feed: &mut dyn Feed<Self>) -> Result<()> {
        if !self.0.policy.paths.is_empty() {
            return Err(usage(
                "--mask needs the plan itself, and these are rows. Give it to the tool that reads the plan",
            ));
        }
        if !self.0.schemas.is_empty() {
            return Err(usage(
                "--schema needs the plan itself, and these are rows. Give it to the tool that reads the plan",
            ));
        }
        let mut last_key = None;
        // The attribute rows of one resource must not be delivered in two parts.
        while (if last_key.is_some() { splitter.peek() } else { feed.peek_next(splitter) })?
            == Some(b'{')
        {
            let row = splitter.take()?;
            let unindented = memchr(b'\n', row.bytes).map(|_| on_one_line(row.bytes));
            let row = Piece { bytes: unindented.as_deref().unwrap_or(row.bytes), ..row };
            let key = if self.0.whole_resources { resource_key(row.bytes) } else { None };
            if key.is_some() && key == last_key {
                feed.append(row);
            } else {
                feed.push(PlanSection::Rows, row)?;
            }
            last_key = key;
        }
        Ok(())
    }
}

fn take_entry<'s>(splitter: &'s mut Splitter<'_>, level: Level) -> Result<(Piece<'s>, Envelope)> {
    let (piece, envelope) = splitter.take_with(|bytes| Envelope::read(bytes, level))?;
    Ok((piece, Envelope::checked(envelope).map_err(|error| error.at(piece.offset))?))
}

/// What a saved plan withholds is no part of what would be invoked.
pub fn digest_invocation(entry: Piece<'_>) -> Result<Digest> {
    let mut parser = Parser::default();
    let invocation = parser.parse(entry.bytes).map_err(|error| error.at(entry.offset))?;
    let members = invocation.root().members().filter(|(key, _)| *key != "config_withheld");
    let mut kept = Document::default();
    kept.push_object(members);
    Ok(digest([Some(if invocation.root().is_object() { kept.root() } else { invocation.root() })]))
}

#[derive(Default)]
struct PlanScan {
    summary: Summary,
    lists_changes: bool,
    /// Outputs with no masks wait for the end, when all that could flag them has been seen.
    unmasked_outputs: Vec<(String, Envelope, OwnedPiece)>,
    sensitive_outputs: HashSet<String>,
}

impl PlanScan {
    fn section<'o>(
        &mut self,
        key: &str,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<PlanFormat<'o>>,
        options: &PlanReading<'_>,
    ) -> Result<()> {
        let summary = &mut self.summary;
        let mut changes = |source: Source, wanted: bool| -> Result<u64> {
            let mut count = 0;
            splitter.elements(|splitter| {
                count += 1;
                if !wanted {
                    return splitter.skip();
                }
                let (piece, envelope) = take_entry(
                    splitter,
                    if source == Source::Deferred { Level::Deferral } else { Level::Resource },
                )?;
                let entry = ChangeEntry { source, envelope, output: None };
                if entry
                    .may_be_shown(piece.bytes, options)
                    .map_err(|error| error.at(piece.offset))?
                {
                    feed.push(PlanSection::Change(entry), piece)?;
                }
                Ok(())
            })?;
            Ok(count)
        };
        match key {
            "resource_changes" => self.lists_changes = changes(Source::Plan, true)? > 0,
            "resource_drift" => summary.counts.drift = changes(Source::Drift, options.drift)?,
            "deferred_changes" => summary.counts.deferred = changes(Source::Deferred, true)?,
            "action_invocations" if options.diff.digests => splitter.elements(|splitter| {
                summary.invocation_digests.push(digest_invocation(splitter.take()?)?);
                summary.counts.invocations += 1;
                Ok(())
            })?,
            "action_invocations" => summary.counts.invocations = changes(Source::Plan, false)?,
            "output_changes" => {
                splitter.members(|splitter, name| self.output(name, splitter, feed))?
            }
            "planned_values" => self.flags_below(&["outputs"], splitter)?,
            "prior_state" => self.flags_below(&["values", "outputs"], splitter)?,
            "checks" => {
                splitter.elements(|splitter| read_check(splitter.take()?, &mut summary.checks))?
            }
            "format_version" => summary.format_version = read_format_version(splitter)?,
            "terraform_version" => summary.terraform_version = splitter.read_if_fits()?,
            "timestamp" => summary.timestamp = splitter.read_if_fits()?,
            "applyable" => summary.applyable = splitter.read("true or false")?,
            "complete" => summary.complete = splitter.read("true or false")?,
            "errored" => summary.errored = splitter.read("true or false")?,
            _ => splitter.skip()?,
        }
        Ok(())
    }

    fn output(
        &mut self,
        name: &str,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<PlanFormat<'_>>,
    ) -> Result<()> {
        let (change, envelope) = take_entry(splitter, Level::Change)?;
        if envelope.has(Member::AfterMask) {
            let entry = ChangeEntry {
                source: Source::Plan,
                envelope,
                output: Some((name.to_owned(), false)),
            };
            return feed.push(PlanSection::Change(entry), change);
        }
        self.unmasked_outputs.push((name.to_owned(), envelope, change.keep()));
        Ok(())
    }

    /// Notes which of the outputs at `path` below the coming value are sensitive.
    fn flags_below(&mut self, path: &[&str], splitter: &mut Splitter<'_>) -> Result<()> {
        splitter.members(|splitter, key| match path {
            [step, rest @ ..] if *step == key => self.flags_below(rest, splitter),
            [_, ..] => splitter.skip(),
            [] => splitter.members(|splitter, field| {
                if field == "sensitive" && splitter.peek()? == Some(b't') {
                    self.sensitive_outputs.insert(key.to_owned());
                }
                splitter.skip()
            }),
        })
    }
}
