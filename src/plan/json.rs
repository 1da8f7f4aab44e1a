//! Goes through plan JSON, section by section, and cuts out its entries in runs. The sections that
//! only repeat others are skipped, which is nearly half of a plan.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashSet;

use super::entry::{EntryKind, PlanPart};
use super::envelope::EntryLevel;
use super::notices::add_check;
use super::prior_objects::PriorObjects;
use super::usual_change::RunEnvelopes;
use crate::engine::{DocumentReader, Feed, Origin};
use crate::error::{Code, Error, Result};
use crate::input::{DocumentKind, FileReader, read_format_version, wrapped_plan, wraps_plan};
use crate::json::{
    MAX_DEPTH, OwnedPiece, Parser, Piece, RawMembers, Splitter, Value, length, repeated_key,
};
use crate::row::{Source, Summary};

/// The key that tells a copy made by tfplan-cat from a plan.
pub const MASKED_COPY: &str = "tfpipe_masked";

/// The keys on which a verdict depends, and which a plan therefore must not have twice.
#[rustfmt::skip]
const DECISIVE: [&str; 9] = [
    "resource_changes", "resource_drift", "deferred_changes", "output_changes", "action_invocations", "checks",
    "applyable", "complete", "errored",
];

/// The facts about a JSON document that lie outside its entries.
#[derive(Default)]
pub struct JsonPlan {
    pub kind: DocumentKind,
    /// The error to give if the document is no plan, but has one under a key.
    wrapped: Option<Error>,
    pub summary: Summary,
    pub lists_changes: bool,
    /// Before Terraform 0.15, only the states say which outputs are sensitive.
    pub sensitive_outputs: BTreeSet<String>,
    /// Where `variables` and `configuration` lie.
    pub sections: [Option<Range<u64>>; 2],
}

impl JsonPlan {
    pub fn of(origin: &Origin) -> JsonPlan {
        JsonPlan { summary: Summary::of(origin), ..JsonPlan::default() }
    }

    /// The kind of document that it is, unless it is a plan. To hold a plan under a key is an error.
    pub fn refusal<F: DocumentReader>(
        &mut self,
        feed: &mut dyn Feed<F>,
    ) -> Result<Option<DocumentKind>> {
        match self.wrapped.take() {
            _ if self.kind == DocumentKind::Plan => return Ok(None),
            Some(wrapped) if feed.is_discovered() => {
                feed.warn(wrapped.in_file(&feed.origin().file).to_string())?
            }
            Some(wrapped) => return Err(wrapped),
            None => {}
        }
        Ok(Some(self.kind))
    }
}

/// Takes a part of a plan with its JSON, and with what is known of the plan so far.
pub type TakePart<'a> = dyn FnMut(PlanPart, Piece<'_>, &JsonPlan) -> Result<()> + 'a;

/// The section `prior_state`, as another thread has gone through it.
pub struct CutPriorState {
    pub parts: Vec<(PlanPart, OwnedPiece)>,
    pub sensitive_outputs: BTreeSet<String>,
    pub objects: PriorObjects,
    /// A reader at the end of `prior_state`, from which the reading thread goes on.
    pub rest: FileReader,
}

pub struct JsonScan<'a, 't> {
    pub plan: JsonPlan,
    /// Also cut out the parts that give no row and may hold secrets: the prior state and the variables.
    pub is_search: bool,
    /// Whether runs of changes come with their envelopes.
    pub finds_envelopes: bool,
    /// Present if the changes may stand in for the managed objects of the prior state.
    pub prior_objects: Option<&'a PriorObjects>,
    /// Gives the `prior_state` that starts at an offset, if that has been gone through already.
    pub cut_ahead: &'a dyn Fn(u64) -> Option<CutPriorState>,
    pub take: &'a mut TakePart<'t>,
}

impl<'a, 't> JsonScan<'a, 't> {
    pub fn new(is_search: bool, take: &'a mut TakePart<'t>) -> Self {
        let plan = JsonPlan::default();
        JsonScan {
            plan,
            is_search,
            finds_envelopes: false,
            prior_objects: None,
            cut_ahead: &|_| None,
            take,
        }
    }

    /// Goes through the coming object.
    pub fn run(mut self, splitter: &mut Splitter<'_>) -> Result<JsonPlan> {
        let (mut keys, mut given, mut declared) = (HashSet::default(), None, None);
        splitter.members(|splitter, key| {
            let kind = &mut self.plan.kind;
            kind.note(key);
            if DECISIVE.contains(&key)
                && !keys.insert(key.to_owned())
                && *kind == DocumentKind::Plan
            {
                return Err(repeated_key().at(splitter.offset()));
            } else if key == "modules" && splitter.peek()? == Some(b'[') {
                return splitter
                    .elements(|it| it.take().map(|module| kind.note_module(module.bytes)));
            } else if *kind != DocumentKind::Plan && key != "variables" && wraps_plan(splitter)? {
                self.plan.wrapped = Some(wrapped_plan(key));
            }
            let start = splitter.offset();
            match key {
                "variables" if self.is_search => given = Some(splitter.take()?.keep()),
                "configuration" if self.is_search => {
                    members_if_any(splitter, |splitter, key| match key {
                        "root_module" => self.module(splitter, 0).map(|found| declared = found),
                        _ => splitter.skip(),
                    })?
                }
                _ => return self.section(key, splitter),
            }
            self.plan.sections[usize::from(key == "configuration")] =
                Some(start..splitter.offset());
            Ok(())
        })?;
        if self.plan.kind == DocumentKind::Plan {
            self.variables(declared, given, "value")?;
        }
        Ok(self.plan)
    }

    fn section(&mut self, key: &str, splitter: &mut Splitter<'_>) -> Result<()> {
        let summary = &mut self.plan.summary;
        match key {
            "resource_changes" => {
                self.plan.lists_changes = self.list(EntryKind::Change(Source::Plan), splitter)? > 0
            }
            "resource_drift" => {
                self.plan.summary.counts.drift =
                    self.list(EntryKind::Change(Source::Drift), splitter)?
            }
            "deferred_changes" => {
                self.plan.summary.counts.deferred =
                    self.list(EntryKind::Change(Source::Deferred), splitter)?
            }
            "action_invocations" => {
                self.plan.summary.counts.invocations = self.list(EntryKind::Invocation, splitter)?
            }
            "deferred_action_invocations" => {
                _ = self.list(EntryKind::DeferredInvocation, splitter)?
            }
            "checks" => each_value(splitter, |check| add_check(check, &mut summary.checks))?,
            "output_changes" => splitter.members(|splitter, name| {
                let part = PlanPart::Json(EntryKind::OutputChange(name.to_owned()), Vec::new());
                (self.take)(part, splitter.take()?, &self.plan)
            })?,
            // The planned values repeat the changes, but a prior state has objects that no change holds.
            "planned_values" => self.state(splitter, false, 0)?,
            "prior_state" => self.prior_state(splitter)?,
            "format_version" => summary.format_version = read_format_version(splitter)?,
            "terraform_version" => summary.terraform_version = splitter.read_if_fits()?,
            "timestamp" => summary.timestamp = splitter.read_if_fits()?,
            "applyable" => summary.applyable = splitter.read("true or false")?,
            "complete" => summary.complete = splitter.read("true or false")?,
            "errored" => summary.errored = splitter.read("true or false")?,
            MASKED_COPY => summary.is_masked_copy = splitter.read_if_fits()? == Some(true),
            _ => splitter.skip()?,
        }
        Ok(())
    }

    /// Gives the number of entries.
    fn list(&mut self, kind: EntryKind, splitter: &mut Splitter<'_>) -> Result<u64> {
        let finds_envelopes =
            self.finds_envelopes && matches!(kind.level(), Some(EntryLevel::Resource));
        splitter.runs(
            |bytes, run| {
                if finds_envelopes { RunEnvelopes::measure(bytes, run) } else { length(bytes) }
            },
            |json, run| (self.take)(PlanPart::Json(kind.clone(), run.packed), json, &self.plan),
        )
    }

    /// Goes through the coming value as the section `prior_state`.
    pub(super) fn prior_state(&mut self, splitter: &mut Splitter<'_>) -> Result<()> {
        let Some(mut cut) = (self.cut_ahead)(splitter.offset()) else {
            return self.state(splitter, self.is_search, 0);
        };
        self.plan.sensitive_outputs.append(&mut cut.sensitive_outputs);
        self.prior_objects.into_iter().for_each(|it| it.add(&cut.objects));
        splitter.jump(cut.rest.position, cut.rest);
        cut.parts
            .into_iter()
            .try_for_each(|(part, json)| (self.take)(part, json.piece(), &self.plan))
    }

    /// Goes through `planned_values` or `prior_state`, or any level of one down to a module.
    fn state(
        &mut self,
        splitter: &mut Splitter<'_>,
        takes_objects: bool,
        depth: usize,
    ) -> Result<()> {
        check_module_depth(depth).map_err(|error| error.at(splitter.offset()))?;
        splitter.members(|splitter, key| match key {
            "values" => self.state(splitter, takes_objects, depth + 1),
            "outputs" => splitter.members(|splitter, name| self.output(name, splitter.take()?)),
            _ if !takes_objects => splitter.skip(),
            "root_module" => self.state(splitter, true, depth + 1),
            "child_modules" => splitter.elements(|splitter| self.state(splitter, true, depth + 1)),
            "resources" => splitter.elements(|splitter| match splitter.take()? {
                object if self.prior_objects.is_some_and(|it| it.skip(object.bytes)) => Ok(()),
                object => (self.take)(
                    PlanPart::Json(EntryKind::PriorObject, Vec::new()),
                    object,
                    &self.plan,
                ),
            }),
            _ => splitter.skip(),
        })
    }

    fn output(&mut self, name: &str, json: Piece<'_>) -> Result<()> {
        if RawMembers::find_value(json.bytes, "sensitive").is_some_and(|it| it.starts_with(b"t")) {
            self.plan.sensitive_outputs.insert(name.to_owned());
        }
        let part = PlanPart::Json(EntryKind::Output(name.to_owned()), Vec::new());
        if self.is_search { (self.take)(part, json, &self.plan) } else { Ok(()) }
    }

    /// Goes through a module of `configuration`, and gives the declarations of its variables.
    fn module(&mut self, splitter: &mut Splitter<'_>, depth: usize) -> Result<Option<OwnedPiece>> {
        check_module_depth(depth).map_err(|error| error.at(splitter.offset()))?;
        let mut declared = None;
        members_if_any(splitter, |splitter, key| match key {
            "variables" => splitter.take().map(|json| declared = Some(json.keep())),
            "module_calls" => members_if_any(splitter, |splitter, _| self.call(splitter, depth)),
            _ => splitter.skip(),
        })?;
        Ok(declared)
    }

    fn call(&mut self, splitter: &mut Splitter<'_>, depth: usize) -> Result<()> {
        let (mut given, mut declared) = (None, None);
        members_if_any(splitter, |splitter, key| match key {
            "expressions" => splitter.take().map(|json| given = Some(json.keep())),
            "module" => self.module(splitter, depth + 1).map(|found| declared = found),
            _ => splitter.skip(),
        })?;
        self.variables(declared, given, "constant_value")
    }

    fn variables(
        &mut self,
        declared: Option<OwnedPiece>,
        given: Option<OwnedPiece>,
        value_key: &'static str,
    ) -> Result<()> {
        if declared.is_none() && given.is_none() {
            return Ok(());
        }
        (self.take)(PlanPart::JsonVariables { declared, given, value_key }, Piece::NONE, &self.plan)
    }
}

/// Like [`Splitter::members`], but skips any other value, since JSON that is no plan may use the same key.
fn members_if_any(
    splitter: &mut Splitter<'_>,
    member: impl FnMut(&mut Splitter<'_>, &str) -> Result<()>,
) -> Result<()> {
    if splitter.peek()? == Some(b'{') { splitter.members(member) } else { splitter.skip() }
}

/// Parses each element of the coming array.
fn each_value(splitter: &mut Splitter<'_>, mut take: impl FnMut(Value<'_>)) -> Result<()> {
    splitter.elements(|splitter| {
        let json = splitter.take()?;
        Parser::with(|parser| parser.parse(json.bytes).map(|it| take(it.root())))
            .map_err(|error| error.at(json.offset))
    })
}

/// Modules are walked by recursion, so they may nest only as deep as values.
pub fn check_module_depth(depth: usize) -> Result<()> {
    let message = "modules are nested deeper than the limit of 256 levels";
    if depth > MAX_DEPTH { Err(Error::new(Code::Limit, message)) } else { Ok(()) }
}
