//! Chooses among the plans below a directory, so that each plan is read once and none is hidden.
//!
//! A *twin* is the same plan in its other form, saved or JSON. `docs/saved-plans.md` has the rules as a table.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::read::{Item, read};
use super::reading::{Needs, PlanReading};
use crate::diff::digest_as_saved;
use crate::engine::{Event, Part};
use crate::error::{Error, Result};
use crate::input::{FailedPlanning, Input, PlanFile, list_plans};
use crate::row::Summary;

/// The use that a run makes of its plans, which decides which of them it reads.
#[derive(Clone, Copy)]
pub enum PlanUse<'r> {
    /// The run is a gate. It reads both of two plans that differ, whichever is older.
    Verdict,
    /// The run needs the code, which only a saved plan holds.
    Code,
    /// The run shows values, with these settings. It reads the JSON twin of a saved plan that is too
    /// old to say which values are sensitive.
    Values(&'r PlanReading<'r>),
    /// As `Values`, for copies that a scanner will judge. Those cannot show that a plan is missing.
    Copy(&'r PlanReading<'r>),
}

#[derive(Default)]
pub struct ChosenPlans {
    pub inputs: Vec<Result<Input>>,
    /// The signs of plans that should be there, and cannot be read.
    pub unread: Vec<Error>,
    /// These name plans that may be stale, so even `--quiet` must print them.
    pub warnings: Vec<String>,
    /// The stacks whose logs say that planning failed. Each has its errored plan among the `inputs`, or an error.
    pub failed: Vec<FailedPlanning>,
}

pub fn choose_plans(arguments: &[PathBuf], plan_use: PlanUse<'_>, threads: usize) -> ChosenPlans {
    let (mut chosen, mut listings) = (ChosenPlans::default(), list_plans(arguments, threads));
    let mut plans = Vec::new();
    for (argument, listing) in listings.iter_mut().enumerate() {
        plans.extend(listing.files.drain(..).map(|file| FoundPlan::new(file, argument)));
    }
    let mut chooser = Chooser {
        plans: &plans,
        plan_use,
        is_left_out: vec![false; plans.len()],
        has_twin: vec![false; plans.len()],
        warnings: Vec::new(),
    };
    let mut units: BTreeMap<(usize, &Path), Vec<usize>> = BTreeMap::new();
    for (position, plan) in plans.iter().enumerate().filter(|(_, plan)| !plan.file.is_optional) {
        units.entry(plan.unit()).or_default().push(position);
    }
    units.values().for_each(|unit| chooser.drop_twins(unit, FoundPlan::is_twin_of));
    let all = Vec::from_iter(units.values().flatten().copied());
    chooser.drop_twins(&all, FoundPlan::is_twin_in_another_tree);
    for (argument, listing) in listings.iter_mut().enumerate() {
        for failed in listing.failed.drain(..) {
            if !chooser.keep_only_errored(&all, argument, &failed.stack) {
                chosen.inputs.push(Err(failed.error()));
            }
            chosen.failed.push(failed);
        }
    }
    units.values().for_each(|unit| chooser.drop_older_plans(unit));
    let mut positions = (0..plans.len()).peekable();
    for (argument, listing) in listings.into_iter().enumerate() {
        let own = std::iter::from_fn(|| positions.next_if(|&it| plans[it].argument == argument));
        let (left_out, mut kept): (Vec<usize>, _) = own.partition(|&it| chooser.is_left_out[it]);
        // The reader would say that a directory has no plan if only its other JSON were left.
        if !left_out.is_empty() && kept.iter().all(|&it| plans[it].file.is_optional) {
            kept.clear();
        }
        chosen.inputs.extend(kept.iter().map(|&it| Ok(plans[it].file.input())));
        chosen.inputs.extend(listing.others);
        chosen.unread.extend(listing.unread);
    }
    ChosenPlans { warnings: chooser.warnings, ..chosen }
}

/// A plan in a directory. It is read here only if another plan might be its twin.
struct FoundPlan {
    file: PlanFile,
    /// The position of the argument that it was found below.
    argument: usize,
    summary: OnceCell<Option<Summary>>,
    changes: OnceCell<Option<u64>>,
}

impl FoundPlan {
    fn new(file: PlanFile, argument: usize) -> FoundPlan {
        FoundPlan { file, argument, summary: OnceCell::new(), changes: OnceCell::new() }
    }

    fn unit(&self) -> (usize, &Path) {
        (self.argument, &self.file.unit)
    }

    /// `None` if the file cannot be read as exactly one plan.
    fn summary(&self) -> Option<&Summary> {
        self.summary.get_or_init(|| Some(self.read(false)?.0)).as_ref()
    }

    fn timestamp(&self) -> Option<&str> {
        self.summary()?.timestamp.as_deref()
    }

    /// A hash of the plan's changes and of its unchanged objects, with their real values.
    fn changes(&self) -> Option<u64> {
        *self.changes.get_or_init(|| {
            let (summary, changes) = self.read(true)?;
            Some(hash((changes, summary.has_errored(), summary.counts.invocations)))
        })
    }

    fn read(&self, with_changes: bool) -> Option<(Summary, u64)> {
        let filter = |_, _: Option<&str>| with_changes;
        self.read_with(&PlanReading {
            needs: Needs { drift: with_changes, unchanged: with_changes, ..Needs::default() },
            allow_errored: true,
            filter: Some(&filter),
            ..PlanReading::default()
        })
    }

    fn read_with(&self, reading: &PlanReading<'_>) -> Option<(Summary, u64)> {
        // A pipe can be read only once.
        let input = Some(self.file.input()).filter(|input| !input.is_pipe)?;
        let add = |sum: &mut u64, item: Item<'_>| {
            if let Item::Planned(planned) = item {
                let (change, identity) = (&planned.change, &planned.change.identity);
                let [before, after] = planned.comparison.masker.roots().map(|it| Some(it?.value));
                let unknown = planned.comparison.unknown;
                let values = digest_as_saved([before, after, unknown]);
                let names = (&identity.address, &identity.deposed, &change.previous_address);
                *sum = sum.wrapping_add(hash((
                    names,
                    change.source,
                    &change.actions,
                    change.importing,
                    values,
                )));
            }
            Ok(())
        };
        let (mut summaries, mut changes) = (Vec::new(), 0_u64);
        let receive = |event| {
            match event {
                Event::Part(Part::Batch(sum)) => changes = changes.wrapping_add(sum),
                Event::Part(Part::End(summary)) => summaries.push(summary),
                Event::Failed(error) => return Err(error),
                Event::Warning(_) | Event::Waiting => {}
            }
            Ok(())
        };
        read(std::iter::once(Ok(input)), reading, 1, add, receive).ok()?;
        <[Summary; 1]>::try_from(summaries).ok().map(|[summary]| (summary, changes))
    }

    fn has_same_changes(&self, other: &FoundPlan) -> bool {
        self.changes().is_some() && self.changes() == other.changes()
    }

    /// Whether both plans say when they were made, and the times differ.
    fn is_from_another_run(&self, other: &FoundPlan) -> bool {
        self.timestamp().zip(other.timestamp()).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// For two plans of one unit.
    fn is_twin_of(&self, other: &FoundPlan) -> bool {
        if self.file.stack == other.file.stack {
            self.timestamp().is_some() && self.timestamp() == other.timestamp()
                || self.has_same_changes(other)
        } else {
            // Two stacks may well have the same changes, and each needs its own verdict.
            !self.is_from_another_run(other) && self.has_same_changes(other)
        }
    }

    /// Terragrunt's `--out-dir` and `--json-out-dir` write each plan into two trees. The stack has the
    /// same name in both, unless its plans lie at the top of each tree.
    fn is_twin_in_another_tree(&self, other: &FoundPlan) -> bool {
        self.unit() != other.unit()
            && (self.last_steps(1) == other.last_steps(1)
                || other.file.stack.rsplit('/').take(1).any(|folder| folder.contains("json")))
            && !self.is_from_another_run(other)
            && self.has_same_changes(other)
    }

    /// Whether this saved plan is from before version 1.9, and so withholds values from `reading`.
    fn withholds_from(&self, reading: &PlanReading<'_>) -> bool {
        let version = self.summary().and_then(|it| it.terraform_version.as_deref());
        let numbers = version.unwrap_or_default().split('.').map(|it| it.parse().unwrap_or(0));
        numbers.lt([1_u32, 9]) && self.read_with(reading).is_some_and(|(it, _)| it.withheld > 0)
    }

    /// The last `count` steps of its stack's name, if that has so many.
    fn last_steps(&self, count: usize) -> Option<Vec<&str>> {
        Some(Vec::from_iter(self.file.stack.rsplit('/').take(count))).filter(|it| it.len() == count)
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

struct Chooser<'p> {
    plans: &'p [FoundPlan],
    plan_use: PlanUse<'p>,
    is_left_out: Vec<bool>,
    has_twin: Vec<bool>,
    warnings: Vec<String>,
}

impl Chooser<'_> {
    /// Pairs saved and JSON plans one to one, first those whose stacks' names end in the most steps
    /// alike, and leaves out one of each pair.
    fn drop_twins(&mut self, among: &[usize], are_twins: fn(&FoundPlan, &FoundPlan) -> bool) {
        let plans = self.plans;
        let lone = among.iter().copied().filter(|&plan| !self.has_twin[plan]);
        let (saved, json): (Vec<usize>, Vec<usize>) =
            lone.partition(|&plan| plans[plan].file.is_saved);
        // Two names end in no more steps alike than the shorter one has.
        let [most_saved, most_json] = [&saved, &json]
            .map(|side| side.iter().map(|&it| plans[it].file.stack.split('/').count()).max());
        let Some(most_steps) = most_saved.min(most_json) else { return };
        for steps in (0..=most_steps).rev() {
            let mut alike: HashMap<Vec<&str>, VecDeque<usize>> = HashMap::default();
            for &json in json.iter().filter(|&&it| !self.has_twin[it]) {
                if let Some(name) = plans[json].last_steps(steps) {
                    alike.entry(name).or_default().push_back(json);
                }
            }
            for &saved in &saved {
                let name = plans[saved].last_steps(steps).filter(|_| !self.has_twin[saved]);
                let twin = name.and_then(|name| alike.get_mut(&name)).and_then(|alike| {
                    alike.remove(alike.iter().position(|&it| are_twins(&plans[saved], &plans[it]))?)
                });
                if let Some(json) = twin {
                    (self.has_twin[saved], self.has_twin[json]) = (true, true);
                    let reads_json = matches!(self.plan_use, PlanUse::Values(reading) | PlanUse::Copy(reading)
                        if !(reading.adds_code || reading.needs.causes && reading.base.is_some()) && plans[saved].withholds_from(reading));
                    self.is_left_out[if reads_json { saved } else { json }] = true;
                }
            }
        }
    }

    /// Leaves out the plans of a stack that failed, which are from an earlier run, unless they say that
    /// they failed too. Returns whether any does.
    fn keep_only_errored(&mut self, among: &[usize], argument: usize, stack: &str) -> bool {
        let (plans, mut has_errored) = (self.plans, false);
        for &position in among {
            let plan = &plans[position];
            if plan.argument == argument && plan.file.stack == stack {
                let is_errored = plan.summary().is_some_and(Summary::has_errored);
                self.is_left_out[position] |= !is_errored;
                has_errored |= is_errored;
            }
        }
        has_errored
    }

    /// Deals with two plans of one stack that differ: a saved one and a JSON one, or a unit's own
    /// and the one in its cache.
    fn drop_older_plans(&mut self, unit: &[usize]) {
        let mut stacks: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        unit.iter()
            .for_each(|&plan| stacks.entry(&self.plans[plan].file.stack).or_default().push(plan));
        for stack in stacks.values() {
            for (position, &first) in stack.iter().enumerate() {
                for &second in &stack[position + 1..] {
                    let [ours, theirs] = [first, second].map(|plan| &self.plans[plan].file);
                    if (ours.is_saved, ours.is_cached) != (theirs.is_saved, theirs.is_cached)
                        && !self.is_left_out[first]
                        && !self.is_left_out[second]
                    {
                        self.settle([first, second]);
                    }
                }
            }
        }
    }

    fn settle(&mut self, pair: [usize; 2]) {
        let plans = pair.map(|plan| &self.plans[plan]);
        let is_spare = |plan: &FoundPlan| {
            plan.summary().is_none()
                && !(plan.file.is_saved && matches!(self.plan_use, PlanUse::Code))
        };
        let (left_out, why) = match plans.map(FoundPlan::timestamp) {
            _ if matches!(self.plan_use, PlanUse::Verdict) => (None, ""),
            // Terraform writes its timestamps in UTC with a fixed width, so they sort as text.
            [Some(first), Some(second)] if first != second => {
                (Some(usize::from(second < first)), "is older")
            }
            _ => (
                plans
                    .into_iter()
                    .position(is_spare)
                    .filter(|&it| plans[1 - it].summary().is_some()),
                "cannot be read",
            ),
        };
        let [first, second] = plans.map(|plan| plan.file.path().display());
        let outcome = match left_out {
            Some(plan) => format!("{} {why}, and was left out", plans[plan].file.path().display()),
            None => "Both were read".to_owned(),
        };
        self.warnings.push(format!(
            "{first} and {second} are two plans of one stack, and may differ. {outcome}. Delete the stale one"
        ));
        left_out.into_iter().for_each(|plan| self.is_left_out[pair[plan]] = true);
    }
}
