//! The library's two functions, and their options.

use std::any::Any;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use crate::engine::{Event, Part};
use crate::error::Result;
use crate::input::{Input, LocalFile};
use crate::parallel;
use crate::plan::{self, ChangeDetail, Item, Needs, PlanReading};
use crate::row::{Instance, Resource, State, Summary};
use crate::schema::Schemas;
use crate::secrets::Policy;
use crate::state::{self, StateReading, Stored};

/// How to read a plan. Each field is the flag of that name in `tfplan-flatten`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// Add what changed outside Terraform.
    pub drift: bool,
    /// Add the resources and outputs that do not change.
    pub unchanged: bool,
    /// List every change from one blank to another.
    pub blanks: bool,
    /// Add the whole objects, as `before` and `after`.
    pub values: bool,
    /// The name of the stack, in place of the one that the plan's name gives.
    pub stack_name: Option<String>,
    /// Accept a plan that failed, which lists only part of its changes.
    pub allow_errored: bool,
    /// Patterns of attribute paths to treat as sensitive too.
    pub mask: Vec<String>,
    /// Regular expressions whose matches are hidden in any value.
    pub mask_value: Vec<String>,
    /// Do not guess at secrets by their names and shapes where Terraform has marks.
    pub marks_only: bool,
    /// If the input has several plans, hide the sensitive outputs of each in the others too.
    pub mask_everywhere: bool,
    /// The providers' own marks and types, as `--schema` gives them.
    pub schemas: Schemas,
    /// How many threads to use; 0 for one a core.
    pub threads: usize,
}

/// How to read a state. Each field is the flag of that name in `tfstate-cat`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StateOptions {
    /// Give secrets in clear.
    pub show_sensitive: bool,
    /// Patterns of attribute paths to treat as sensitive too.
    pub mask: Vec<String>,
    /// Regular expressions whose matches are hidden in any value.
    pub mask_value: Vec<String>,
    /// Do not guess at secrets by their names and shapes where Terraform has marks.
    pub marks_only: bool,
    /// If the input has several states, hide the sensitive outputs of each in the others too.
    pub mask_everywhere: bool,
    /// The providers' own marks and types, as `--schema` gives them.
    pub schemas: Schemas,
    /// How many threads to use; 0 for one a core.
    pub threads: usize,
}

/// Reads a saved plan or plan JSON, and calls `each` with every change, in order. Gives each plan's summary.
///
/// `name` is the `file` of the rows and errors. A plan is searched for its secrets first, so a [`File`] is
/// read twice and any other reader is held in memory. Trust the rows only once this has returned `Ok`.
///
/// # Errors
///
/// If the input cannot be read, is cut off, is not a plan, or is an errored plan.
pub fn read_plan(
    name: &str,
    json: impl Read + Send + 'static,
    options: &PlanOptions,
    each: impl FnMut(Resource),
) -> Result<Vec<Summary>> {
    let &PlanOptions { drift, unchanged, blanks, values, allow_errored, threads, .. } = options;
    let policy = Policy::new(&options.mask, false).with(&options.mask_value, options.marks_only)?;
    let reading = PlanReading {
        policy: Policy { spans_inputs: options.mask_everywhere, ..policy },
        schemas: options.schemas.clone(),
        needs: Needs { drift, unchanged, blanks, ..Needs::default() },
        detail: ChangeDetail::Row,
        adds_values: values,
        allow_errored,
        ..PlanReading::default()
    };
    let work = |changes: &mut Vec<Resource>, item: Item<'_>| {
        if let Item::Planned(mut planned) = item {
            planned.diff();
            changes.push(Resource::of(&planned.change, &planned.change.attributes));
        }
        Ok(())
    };
    let mut summaries = Vec::new();
    plan::read(
        input(name, options.stack_name.clone(), json),
        &reading,
        parallel::threads(threads),
        work,
        receiver(each, &mut summaries),
    )?;
    Ok(summaries)
}

/// Reads a state, raw, from `show -json` or in a plan, and calls `each` with every object, in order. Gives
/// what each state says of itself.
///
/// `name` is the `file` of the rows and errors. A state is searched for its secrets first, so a [`File`] is
/// read twice and any other reader is held in memory. Trust the rows only once this has returned `Ok`.
///
/// # Errors
///
/// If the input cannot be read, is cut off, is not a state of version 1 to 4, or is encrypted and
/// neither `TFPIPE_PASSPHRASE` nor `TF_ENCRYPTION` has its passphrase.
pub fn read_state(
    name: &str,
    json: impl Read + Send + 'static,
    options: &StateOptions,
    each: impl FnMut(Instance),
) -> Result<Vec<State>> {
    let threads = parallel::threads(options.threads);
    let policy = Policy::new(&options.mask, options.show_sensitive)
        .with(&options.mask_value, options.marks_only)?;
    let policy = Policy { spans_inputs: options.mask_everywhere, ..policy };
    let options = StateReading {
        policy,
        schemas: options.schemas.clone(),
        open_plan: Some(plan::open_for_state),
        ..StateReading::default()
    };
    let work = |instances: &mut Vec<Instance>, stored: Stored<'_>| {
        instances.extend(stored.object().map(|object| object.with_row(Instance::of_row)));
        Ok(())
    };
    let mut states = Vec::new();
    state::read(input(name, None, json), &options, threads, work, receiver(each, &mut states))?;
    Ok(states)
}

fn input(
    name: &str,
    stack: Option<String>,
    json: impl Read + Send + 'static,
) -> impl Iterator<Item = Result<Input>> {
    let file = (&json as &dyn Any).downcast_ref::<File>();
    let local = file.and_then(|file| LocalFile::of(file.try_clone().ok()?)).map(Arc::new);
    let mut input = Input::new(name.to_owned(), || Ok(Box::new(json)));
    (input.is_pipe, input.stack, input.local) = (true, stack, local);
    std::iter::once(Ok(input))
}

/// Stops at the first error. What a warning would say is in the summary.
fn receiver<T, End>(
    mut each: impl FnMut(T),
    ends: &mut Vec<End>,
) -> impl FnMut(Event<Vec<T>, End>) -> Result<()> {
    move |event| {
        match event {
            Event::Part(Part::Batch(batch)) => batch.into_iter().for_each(&mut each),
            Event::Part(Part::End(end)) => ends.push(end),
            Event::Warning(_) | Event::Waiting => {}
            Event::Failed(error) => return Err(error),
        }
        Ok(())
    }
}
