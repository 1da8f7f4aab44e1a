//! `--where`: an expression in jq's language, run by jaq.

use std::sync::LazyLock;

use jaq_core::data::JustLut;
use jaq_core::load::parse::Def;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, ValT, Vars};
use jaq_json::{Map, Num, Val};

use crate::json::{Kind, Number, Parser, Value};

/// An expression sees real values, so it must have no way to print one, to read the environment or
/// to end the process. jaq has no `input` unless it is given one.
const LEFT_OUT: [&str; 7] =
    ["env", "halt", "halt_error", "debug", "debug_empty", "stderr", "stderr_empty"];

/// jq's own functions, which take longer to parse than a plan does to check.
static DEFINITIONS: LazyLock<Vec<Def<&str>>> = LazyLock::new(|| {
    let all = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    all.filter(|it| !LEFT_OUT.contains(&it.name)).collect()
});

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    filter: std::sync::Arc<Filter<JustLut<Val>>>,
}

impl Expression {
    pub fn new(text: &str) -> Result<Expression, String> {
        let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
        let (loader, arena) = (Loader::new(DEFINITIONS.iter().cloned()), Arena::default());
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
        let row = Parser::with(|parser| for_jaq(parser.parse_text(row).ok()?.root()))?;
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

/// jaq's own parser would take most of an expression's time.
fn for_jaq(value: Value<'_>) -> Option<Val> {
    let string = |text: &str| Val::from(text.to_owned());
    match value.kind() {
        Kind::Null => Some(Val::Null),
        Kind::Bool(flag) => Some(flag.into()),
        Kind::Number(Number::Integer(number)) => Some(Val::Num(Num::from_integral(number))),
        Kind::Number(Number::Text(text)) => jaq_json::read::parse_single(text.as_bytes()).ok(),
        Kind::String(text) => Some(string(text)),
        Kind::Array => value.elements().map(for_jaq).collect(),
        Kind::Object => {
            let mut members = Map::with_capacity_and_hasher(value.width(), Default::default());
            for (key, member) in value.written_members() {
                members.insert(string(key), for_jaq(member)?);
            }
            Some(Val::obj(members))
        }
    }
}
