//! What a report says, before any renderer decides how.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::entry::{self, Entry};
use super::section::Section;
use crate::error::{Code, Error, Result, display_name};
use crate::plan::Item;
use crate::row::{Action, Counts, Row, RowKind, Source, Summary};
use crate::rules::Finding;
use crate::select::Selector;

/// What has been read. Each worker gathers a batch, and the batches are added up in order.
#[derive(Default)]
pub struct Collector {
    entries: Vec<Entry>,
    pub plans: Vec<Summary>,
    /// Some of the input was rows, which may be any part of a plan.
    has_rows: bool,
    /// How many rows went as noise.
    ignored: u64,
}

impl Collector {
    /// Contents what `selector` leaves of an item, and shows each row of that to `also`.
    pub fn sift(
        &mut self,
        item: Item<'_>,
        selector: &Selector,
        mut also: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        if let Item::Rows(rows) = &item {
            self.has_rows = true;
            match rows.first().and_then(|row| Some((row, row.kind()?))) {
                None | Some((_, RowKind::Resource | RowKind::Attribute)) => {}
                Some((row, RowKind::Summary)) => {
                    self.plans.push(Summary::of_row(row, "the view")?);
                    return also(row);
                }
                Some((_, kind)) => return Err(cannot_show(kind)),
            }
        }
        self.ignored += selector.sift(item, true, |row| {
            self.entries.push(Entry::read(row)?);
            also(row)
        })?;
        Ok(())
    }

    pub fn add(&mut self, mut more: Collector) {
        self.entries.append(&mut more.entries);
        self.plans.append(&mut more.plans);
        self.has_rows |= more.has_rows;
        self.ignored += more.ignored;
    }
}

fn cannot_show(kind: RowKind) -> Error {
    let message = format!(
        "the view shows changes, and rows of kind {} are not changes. Give a plan, or rows of kind \
         resource or attribute. For a table of these, use `tfplan-filter --format csv`",
        kind.as_str()
    );
    Error::new(Code::WrongInput, message)
}

/// What the run that makes a report asked for, and what went wrong in it.
pub struct Scope {
    pub title: Option<String>,
    /// As they would be typed; empty if there are none.
    pub selectors: String,
    /// Fold nothing.
    pub full: bool,
    /// Secrets are shown, so no notice says that they are hidden.
    pub reveals: bool,
    pub failures: Vec<Error>,
    /// What the rules found, if there are any rules.
    pub findings: Option<Vec<Finding>>,
}

/// One plan, or the rows that came from one.
pub struct Stack {
    pub name: String,
    pub file: String,
    document: u64,
    pub plan: Option<Summary>,
    /// Its input broke off, so it may have more changes than it lists.
    is_cut: bool,
    /// Of the entries shown.
    pub counts: BTreeMap<Section, usize>,
}

impl Stack {
    /// What its counts do not tell.
    pub fn remark(&self) -> Option<&'static str> {
        match &self.plan {
            Some(plan) if plan.has_errored() => Some("planning failed"),
            Some(plan) if plan.complete == Some(false) => Some("incomplete"),
            Some(plan) if !plan.has_changes => Some("no changes"),
            _ => self.is_cut.then_some("not read to the end"),
        }
    }
}

pub struct Report {
    pub(super) scope: Scope,
    pub(super) stacks: Vec<Stack>,
    /// By section, deletes first, and otherwise in the order of the input.
    pub(super) entries: Vec<Entry>,
    pub(super) has_rows: bool,
    pub(super) ignored: u64,
}

impl Report {
    pub fn new(collector: Collector, scope: Scope) -> Report {
        let Collector { entries, plans, has_rows, ignored } = collector;
        let mut entries = entry::merge(entries);
        let mut places: HashMap<(&str, u64), usize> = HashMap::default();
        let mut stacks = Vec::new();
        let stack = |file: &str, document: u64, name: Option<&str>, plan: Option<Summary>| {
            let is_cut =
                plan.is_none() && scope.failures.iter().any(|error| error.file() == Some(file));
            Stack {
                name: display_name(name.unwrap_or(file)).to_owned(),
                document,
                file: file.to_owned(),
                plan,
                is_cut,
                counts: BTreeMap::new(),
            }
        };
        for plan in &plans {
            places.insert((&plan.file, plan.document), stacks.len());
            stacks.push(stack(&plan.file, plan.document, Some(&plan.stack), Some(plan.clone())));
        }
        for Entry { resource, section, stack: place, .. } in &mut entries {
            *place = *places.entry((&resource.file, resource.document)).or_insert_with(|| {
                stacks.push(stack(
                    &resource.file,
                    resource.document,
                    resource.stack.as_deref(),
                    None,
                ));
                stacks.len() - 1
            });
            *stacks[*place].counts.entry(*section).or_default() += 1;
        }
        tell_apart(&mut stacks);
        entries.sort_by_key(|entry| (entry.section, entry.resource.action != Action::Delete));
        Report { scope, stacks, entries, has_rows, ignored }
    }

    pub(super) fn title(&self) -> &str {
        self.scope.title.as_deref().unwrap_or(match self.stacks.len() {
            _ if self.compares_states() => "Changes between two states",
            _ if self.has_rows => "Terraform changes",
            0 | 1 => "Terraform plan",
            _ => "Terraform plans",
        })
    }

    pub(super) fn plans(&self) -> impl Iterator<Item = &Summary> {
        self.stacks.iter().filter_map(|stack| stack.plan.as_ref())
    }

    pub(super) fn compares_states(&self) -> bool {
        let is_state = |entry: &Entry| entry.resource.source == Source::State;
        !self.entries.is_empty() && self.entries.iter().all(is_state)
    }

    /// Of the whole plans, whatever was selected.
    pub(super) fn totals(&self) -> Counts {
        let mut totals = Counts::default();
        self.plans().for_each(|plan| totals += plan.counts);
        totals
    }

    /// Terraform's `Plan:` line, if there is a plan with changes.
    pub(super) fn summary_line(&self) -> Option<String> {
        self.plans().find(|plan| plan.has_changes)?;
        let Counts { import, add, change, destroy, forget, invocations, .. } = self.totals();
        let part = |count: u64, words: String| if count > 0 { words } else { String::new() };
        // Only OpenTofu counts what it forgets, and only Terraform writes `applyable`.
        let forget = if self.plans().all(|plan| plan.applyable.is_none()) { forget } else { 0 };
        Some(format!(
            "Plan: {}{add} to add, {change} to change, {destroy} to destroy{}.{}",
            part(import, format!("{import} to import, ")),
            part(forget, format!(", {forget} to forget")),
            part(invocations, format!(" Actions: {invocations} to invoke.")),
        ))
    }

    /// The sections that have entries.
    pub(super) fn sections(&self) -> impl Iterator<Item = (Section, &[Entry])> {
        let runs = self.entries.chunk_by(|a, b| a.section == b.section);
        runs.filter_map(|entries| Some((entries.first()?.section, entries)))
    }

    /// How many entries each section has. That a whole plan destroys nothing is worth a tile too.
    pub(super) fn tiles(&self) -> BTreeMap<Section, usize> {
        let mut tiles = BTreeMap::new();
        if !self.has_rows && self.scope.selectors.is_empty() && self.summary_line().is_some() {
            let main = [Section::Delete, Section::Replace, Section::Update, Section::Create];
            tiles.extend(main.map(|section| (section, 0)));
        }
        tiles.extend(self.sections().map(|(section, entries)| (section, entries.len())));
        tiles
    }
}

/// Where several plans are of one stack, names them by their files, and then by their numbers too.
fn tell_apart(stacks: &mut [Stack]) {
    let renamings: [fn(&Stack) -> String; 2] =
        [|it| display_name(&it.file).to_owned(), |it| format!("{} #{}", it.name, it.document)];
    for rename in renamings {
        let mut uses: HashMap<String, usize> = HashMap::default();
        stacks.iter().for_each(|stack| *uses.entry(stack.name.clone()).or_default() += 1);
        for stack in stacks.iter_mut().filter(|stack| uses[&stack.name] > 1) {
            stack.name = rename(stack);
        }
    }
}
