//! The flags that say which plans a tool reads, and what becomes of those that it cannot read.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use clap::Args;

use super::session::Session;
use crate::error::{Code, Error, Result, usage};
use crate::input::{Expected, Input};
use crate::plan::{ChosenPlans, PlanUse, choose_plans};
use crate::row::{MaskedError, Summary};
use crate::secrets::{Masker, Policy};
use crate::text::shell_word;

/// A command that a report recommends repeats no longer arguments than this.
const LONGEST_ARGUMENTS: usize = 200;

#[derive(Args)]
pub struct StackFlags {
    /// Fail if a stack in this file has no plan: a Terragrunt report, or one stack a line
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,

    /// Accept an --expect that lists no stack, and empty input in place of rows
    #[arg(long)]
    pub allow_empty: bool,

    /// The stack of a lone plan [default: from its path]
    #[arg(long, value_name = "NAME", conflicts_with = "expect", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    stack_name: Option<String>,
}

impl StackFlags {
    /// The shell's words that would give another tool the same plans. `None` if those came from a
    /// pipe, or if the words would be too long or could not be printed as they are.
    pub fn repeat(&self, arguments: &[PathBuf]) -> Option<String> {
        let word = |path: &PathBuf| {
            let is_lasting = !path.starts_with("/dev")
                && !path.starts_with("/proc")
                && (path.is_file() || path.is_dir());
            let is_printable =
                |text: &&str| text.chars().all(|c| c.is_alphanumeric() || matches!(c, ' '..='~'));
            let text = path.to_str().filter(|it| is_lasting && *it != "-").filter(is_printable)?;
            Some(shell_word(&[if text.starts_with('-') { "./" } else { "" }, text].concat()))
        };
        let expect = self.expect.iter().map(|file| Some(format!("--expect {}", word(file)?)));
        let allow_empty =
            (self.allow_empty && self.expect.is_some()).then(|| Some("--allow-empty".to_owned()));
        let words: Vec<String> =
            expect.chain(allow_empty).chain(arguments.iter().map(word)).collect::<Option<_>>()?;
        Some(words.join(" ")).filter(|it| !arguments.is_empty() && it.len() <= LONGEST_ARGUMENTS)
    }

    /// The plans that the `arguments` name, after an error for each stack that is expected and missing.
    /// A sign of any other missing plan is an error for a verdict or a copy. Otherwise it is a
    /// warning, and an error row for the next tool.
    pub fn plans(
        &self,
        arguments: &[PathBuf],
        plan_use: PlanUse<'_>,
        session: &mut Session,
    ) -> Result<Vec<Result<Input>>> {
        let ChosenPlans { mut inputs, mut unread, warnings, failed } =
            choose_plans(arguments, plan_use, session.threads);
        session.failed_plannings.extend(failed);
        warnings.into_iter().for_each(|warning| session.warn_of_unread(warning));
        if self.stack_name.is_some() && inputs.len() > 1 {
            return Err(usage(
                "--stack-name names one plan, and there are several. Their paths name their stacks",
            ));
        }
        inputs.iter_mut().flatten().for_each(|input| input.stack.clone_from(&self.stack_name));
        if let Some(file) = &self.expect {
            let expected = Expected::read(file, self.allow_empty)?;
            // For a stack that is listed, the list says whether it needs a plan.
            unread.retain(|error| {
                error.code() != Code::MissingPlan
                    || !error.file().is_some_and(|it| expected.has(it))
            });
            if expected.is_empty() && !self.allow_empty {
                let message = "this lists no stack, so --expect checks nothing. Terragrunt may have \
                               stopped before it planned. If no stack needs a plan, add --allow-empty";
                unread.push(Error::new(Code::EmptyInput, message).in_file(&file.to_string_lossy()));
            }
            inputs = expected.hold(inputs);
            keep_last_reasons(&mut inputs);
            session.planning_errors = expected.errors;
        }
        if let PlanUse::Verdict | PlanUse::Copy(_) = plan_use {
            return Ok(unread.into_iter().map(Err).chain(inputs).collect());
        }
        unread.iter().for_each(|error| session.warn_of_unread(error.to_string()));
        session.missing_plans.extend(unread);
        Ok(inputs)
    }
}

/// Leaves one error for each stack with no plan. That of its log comes last, and says more than that of `--expect`.
fn keep_last_reasons(inputs: &mut Vec<Result<Input>>) {
    let mut stacks = HashSet::new();
    inputs.reverse();
    inputs.retain(|input| match input {
        Err(error) if error.code() == Code::MissingPlan => {
            stacks.insert(error.file().map(str::to_owned))
        }
        _ => true,
    });
    inputs.reverse();
}

impl Session {
    /// The errors of each stack whose planning failed: from its log, or else, if the user `trusts_report`,
    /// from the report that `--expect` names. An error's text is kept only if the run that wrote the log
    /// has also left one of the `plans`, which then says what is secret.
    pub fn planning_errors(
        &self,
        plans: &[Summary],
        policy: &Policy,
        trusts_report: bool,
    ) -> BTreeMap<String, Vec<MaskedError>> {
        let reported = self.planning_errors.iter().filter(|_| trusts_report);
        let reported = reported
            .map(|(stack, errors)| (stack.clone(), errors.iter().map(MaskedError::from).collect()));
        let logged = self.failed_plannings.iter().map(|failed| {
            let plan = plans.iter().find(|plan| {
                plan.stack == failed.stack
                    && plan.has_errored()
                    && !plan.is_masked_copy
                    && plan.timestamp.as_deref().is_some_and(|time| failed.has_made(time))
            });
            let masker = plan.map(|plan| Masker::of_plan(policy, &plan.secrets));
            let errors = failed.errors.iter().map(|error| MaskedError::new(error, masker.as_ref()));
            (failed.stack.clone(), errors.collect())
        });
        reported.chain(logged).collect()
    }
}

#[derive(Args)]
pub struct FolderFlags {
    /// Read a saved plan from before version 1.9 even if it withholds values that its JSON twin shows
    #[arg(long)]
    saved: bool,

    #[command(flatten)]
    pub stacks: StackFlags,
}

impl FolderFlags {
    /// Like [`StackFlags::plans`].
    pub fn plans(
        &self,
        arguments: &[PathBuf],
        plan_use: PlanUse<'_>,
        session: &mut Session,
    ) -> Result<Vec<Result<Input>>> {
        let plan_use = match plan_use {
            PlanUse::Values(_) if self.saved => PlanUse::Code,
            plan_use => plan_use,
        };
        self.stacks.plans(arguments, plan_use, session)
    }
}
