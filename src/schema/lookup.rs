//! Finds the schema of a resource type. A search takes no lock and allocates nothing.

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use super::given::{GivenSchemas, GivenType};
use super::table::BuiltIn;
use super::types::{Type, TypeSchema};
use crate::error::Result;
use crate::json::Splitter;

/// Providers' schemas, which tell what is sensitive and what is a number.
///
/// The default has those of the common providers. A schema that is added wins over them.
///
/// ```
/// let mut options = tfpipe::PlanOptions::default();
/// options.schemas.add("schema.json", std::fs::File::open("tests/data/saved/schema.json")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Schemas(Arc<GivenSchemas>);

/// The schema of one type, which may not have been decoded yet.
#[derive(Clone, Copy)]
pub enum Schema<'a> {
    Given(&'a GivenType),
    BuiltIn(BuiltIn),
}

impl fmt::Debug for Schemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schemas({} added types)", self.0.all().count())
    }
}

impl Schemas {
    /// Adds the output of `terraform providers schema -json`. Errors call it `name`.
    pub fn add(&mut self, name: &str, json: impl Read) -> Result<()> {
        let given = Arc::make_mut(&mut self.0);
        given.read(&mut Splitter::new(json)).map_err(|error| error.in_file(name))
    }

    /// Whether none has been added to those that are built in.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `provider` is a source address. A provider's own configuration has the mode `provider` and no type.
    pub(crate) fn find(&self, provider: &str, mode: &str, name: &str) -> Option<Schema<'_>> {
        let given = self.0.named(mode, name).find(|it| it.is_of(provider));
        given.map(Schema::Given).or_else(|| {
            BuiltIn::named(mode, name).find(|it| it.is_of(provider)).map(Schema::BuiltIn)
        })
    }

    /// A resource's type in the newest version of its provider, with the attributes of older ones too.
    pub(crate) fn get(&self, provider: &str, mode: &str, name: &str) -> Option<&Type> {
        self.find(provider, mode, name)?.block(None)
    }

    /// Whether any provider's type of this name has a sensitive attribute. The table tells without decoding the type.
    pub(crate) fn may_hold_sensitive(&self, mode: &str, name: &str) -> bool {
        BuiltIn::named(mode, name).any(BuiltIn::holds_sensitive)
            || self.0.named(mode, name).any(|it| Schema::Given(it).holds_sensitive())
    }

    /// Like [`Schemas::get`], for a type that is named without its provider, as in a rule.
    pub(crate) fn of_any_provider(&self, mode: &str, name: &str) -> Option<&Type> {
        let given = self.0.named(mode, name).map(Schema::Given);
        given.chain(BuiltIn::named(mode, name).map(Schema::BuiltIn)).next()?.block(None)
    }

    /// Whether any provider has this type. Nothing is decoded.
    pub(crate) fn has_type(&self, mode: &str, name: &str) -> bool {
        BuiltIn::named(mode, name).next().is_some() || self.0.named(mode, name).next().is_some()
    }

    /// The mode and name of every type that starts with `prefix`. One that is both added and built in comes twice.
    pub(crate) fn type_names(&self, prefix: &str) -> impl Iterator<Item = (&str, &str)> {
        let built_in = BuiltIn::starting_with(prefix).map(|it| (it.mode(), it.name()));
        let given = self.0.all().filter(move |(_, name)| name.starts_with(prefix));
        built_in.chain(given).filter(|(mode, _)| *mode != "provider")
    }
}

impl<'a> Schema<'a> {
    pub fn holds_sensitive(self) -> bool {
        match self {
            Schema::Given(_) => self.block(None).is_some_and(Type::holds_sensitive),
            Schema::BuiltIn(built_in) => built_in.holds_sensitive(),
        }
    }

    /// The type of its objects. Where versions of the provider disagree, `major` chooses, or else the newest.
    pub fn block(self, major: Option<u32>) -> Option<&'a Type> {
        self.decoded(major).map(|it| &it.block)
    }

    /// The `schema_version` of its objects. `stored` is the one that the plan's state has for the
    /// type, which is exact, while the table has only one release of each major version.
    pub fn version(self, major: Option<u32>, stored: Option<u64>) -> Option<u64> {
        let own = || self.decoded(major)?.version;
        match self {
            Schema::Given(_) => own().or(stored),
            Schema::BuiltIn(_) => stored.or_else(own),
        }
    }

    fn decoded(self, major: Option<u32>) -> Option<&'a TypeSchema> {
        match self {
            Schema::Given(given) => given.schema(),
            Schema::BuiltIn(built_in) => built_in.schema(major),
        }
    }
}
