//! `--where`: an expression in jq's language, run by jaq.

use jaq_core::data::JustLut;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, ValT, Vars};
use jaq_json::Val;

/// An expression sees real values, so it must have no way to print one, to read the environment or
/// to end the process. jaq has no `input` unless it is given one.
const LEFT_OUT: [&str; 7] =
    ["env", "halt", "halt_error", "debug", "debug_empty", "stderr", "stderr_empty"];

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    filter: std::sync::Arc<Filter<JustLut<Val>>>,
}

impl Expression {
    pub fn new(text: &str) -> Result<Expression, String> {
        let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
        let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
        let (loader, arena) =
            (Loader::new(definitions.filter(|it| !LEFT_OUT.contains(&it.name))), Arena::default());
        let modules = loader.load(&arena, File { code: text, path: () });
        let modules = modules.map_err(
            |_| "it is not valid jq: check its brackets and quotes. Modules cannot be imported",
        )?;
        let compiler =
            Compiler::default().with_funs(natives.filter(|(name, ..)| !LEFT_OUT.contains(name)));
        let filter = compiler.compile(modules).map_err(|errors| {
            let names: Vec<&str> =
                errors.iter().flat_map(|(_, errors)| errors).map(|(name, _)| *name).collect();
            format!(
                "`{}` is not defined here. An expression has no env, input, halt or debug",
                names.join("`, `")
            )
        })?;
        Ok(Expression { text: text.to_owned(), filter: filter.into() })
    }

    /// Whether some result for this JSON is neither `false` nor `null`. `None` if it fails first:
    /// jaq's error would quote a value, so it is dropped.
    pub fn holds(&self, row: &str) -> Option<bool> {
        let row = jaq_json::read::parse_single(row.as_bytes()).ok()?;
        for result in
            self.filter.id.run((Ctx::<JustLut<Val>>::new(&self.filter.lut, Vars::new([])), row))
        {
            if result.ok()?.as_bool() {
                return Some(true);
            }
        }
        Some(false)
    }
}
