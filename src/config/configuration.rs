//! One saved plan's configuration. Its methods are in the file of each job.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::expansion::{Expansion, FlowScope};
use super::flow::{BlockFlow, Pick};
use super::known_paths::PathsByBlock;
use super::lower::syntax_digest;
use super::module::DeclarationKind;
use super::repository::{FileLocation, Repository};
use super::trace::Trace;
use super::tracer::Tracer;
use super::tree::{BlockId, ModuleId, ModuleTree, ROOT};
use crate::error::{Error, Result};
use crate::json::OwnedValue;
use crate::parallel::briefly;
use crate::path::{Address, Key, Mode};
use crate::saved::{Archive, SavedPlan, TargetState};

/// Where a plan lies, which helps to find its files in the repository.
#[derive(Clone, Default)]
pub struct PlanSite {
    pub repository: Arc<Repository>,
    /// The plan's path, or `-`.
    pub file: String,
    pub stack: String,
}

/// The code that a saved plan was made from. Any thread may use it.
pub struct Configuration {
    pub(super) tree: ModuleTree,
    pub(super) is_opentofu: bool,
    pub target: TargetState,
    /// A digest of each root variable that was given from outside.
    pub(super) given: HashMap<String, u64>,
    /// The values of those variables, as the section `variables` has them.
    pub(super) given_values: Option<OwnedValue>,
    /// A digest of all files and given variables.
    pub(super) whole_digest: OnceLock<u64>,
    pub(super) site: PlanSite,
    /// For each module, where each of its files is in the repository.
    pub(super) locations: Vec<OnceLock<Vec<OnceLock<FileLocation>>>>,
    /// The folders of the repository in which files of the root module were found.
    pub(super) root_folders: OnceLock<Vec<String>>,
    pub(super) root_places: OnceLock<Vec<String>>,
    pub(super) known_paths: PathsByBlock,
    tracer: Mutex<Tracer>,
    /// The first thing that could not be read while places were looked for.
    problem: OnceLock<Error>,
}

/// An object's address, as far as the configuration still has its parts.
pub(super) struct ResolvedAddress {
    /// The modules that still exist, from the root down.
    pub modules: Vec<ModuleId>,
    pub block: Option<BlockId>,
    /// The key of each module in the address, and then the object's own.
    pub keys: Vec<Option<Arc<str>>>,
    /// The address without keys.
    pub names: Vec<String>,
}

impl Configuration {
    /// Reads the list of modules, and keeps their files deflated.
    pub fn new(archive: &Archive, plan: &SavedPlan, site: PlanSite) -> Result<Configuration> {
        let tree = ModuleTree::new(archive.configuration_files()?)?;
        let given = plan.stored_variables()?.into_iter();
        Ok(Configuration {
            is_opentofu: plan.is_opentofu,
            target: TargetState::of(archive, plan),
            given: given.map(|(name, value)| (name.to_owned(), syntax_digest(value))).collect(),
            given_values: plan.given_variables().ok().flatten(),
            whole_digest: OnceLock::new(),
            site,
            locations: tree.ids().map(|_| OnceLock::new()).collect(),
            root_folders: OnceLock::new(),
            root_places: OnceLock::new(),
            known_paths: PathsByBlock::default(),
            tracer: Mutex::default(),
            problem: OnceLock::new(),
            tree,
        })
    }

    /// Makes the digests of provisioners the same whatever values the secret variables were given.
    pub fn ignore_secret_values(&mut self) {
        let secrets =
            Vec::from_iter(self.given.keys().filter(|it| self.is_secret_variable(it)).cloned());
        self.given.extend(secrets.into_iter().map(|name| (name, 0)));
    }

    /// Whether the code declares resources and no data source, and all of it can be read.
    pub fn lacks_data_sources(&self) -> bool {
        let modules = || self.tree.ids().map(|module| self.tree.code(module));
        let blocks = || modules().flat_map(|code| code.all(DeclarationKind::Resource));
        blocks().next().is_some()
            && blocks().all(|block| !block.name.starts_with("data."))
            && modules().all(|code| code.whole().is_ok())
    }

    /// Why some place or origin that was asked for so far is missing, if a file could not be read.
    pub fn problem(&self) -> Option<&Error> {
        self.problem.get()
    }

    pub(super) fn note_problem(&self, error: &Option<Error>) {
        error.iter().for_each(|error| _ = self.problem.get_or_init(|| error.clone()));
    }

    /// The block of the object at `address`. It is an error if a file that may hold it cannot be read.
    pub fn block_of(&self, address: &str) -> Result<Option<BlockId>> {
        let Some(resolved) = self.resolve(address) else { return Ok(None) };
        let code = self.tree.code(resolved.innermost());
        if resolved.block.is_none() || code.lacks_overrides {
            code.whole()?;
        }
        Ok(resolved.block)
    }

    pub(super) fn resolve(&self, address: &str) -> Option<ResolvedAddress> {
        let address = Address::parse(address)?;
        let mut modules = vec![ROOT];
        for (name, _) in &address.modules {
            let Some(child) = self.tree.child(modules[modules.len() - 1], name) else { break };
            modules.push(child);
        }
        let has_module = modules.len() > address.modules.len();
        let own = match address.mode {
            Mode::Managed => [address.resource_type, address.name].join("."),
            mode => [mode.as_str(), address.resource_type, address.name].join("."),
        };
        let innermost = modules.last().filter(|_| has_module);
        let block = innermost.and_then(|&module| self.tree.find_block(module, &own));
        let calls = address.modules.iter().map(|(name, _)| ["module.", name].concat());
        Some(ResolvedAddress {
            keys: instance_keys(&address),
            names: calls.chain([own]).collect(),
            modules,
            block,
        })
    }

    /// The scope of a block's expressions, for whichever of its instances is meant.
    pub(super) fn scope<'a>(&self, module: ModuleId, block: &'a BlockFlow) -> FlowScope<'a> {
        let depth = self.tree.ancestry(module).count() - 1;
        let module_keys = (0..depth).map(Pick::ModuleKey).collect();
        FlowScope {
            module,
            module_keys,
            own_key: Pick::OwnKey,
            loop_key: Pick::Any,
            repetition: block.repetition.as_ref(),
        }
    }

    /// Traces the expressions that `add` adds.
    pub(super) fn trace(&self, add: impl FnOnce(&mut Expansion<'_>)) -> Arc<Trace> {
        let mut expansion = Expansion::new(&self.tree, &self.given);
        add(&mut expansion);
        // A literal leads nowhere, and need not wait for another thread's trace.
        if expansion.is_empty() {
            return Tracer::default().trace(expansion);
        }
        let waited = || self.tracer.lock().unwrap_or_else(PoisonError::into_inner);
        briefly(|| self.tracer.try_lock().ok()).unwrap_or_else(waited).trace(expansion)
    }
}

impl ResolvedAddress {
    pub fn innermost(&self) -> ModuleId {
        self.modules.last().copied().unwrap_or(ROOT)
    }
}

/// The key of each module in an address, and then the object's own.
pub(super) fn instance_keys(address: &Address<'_>) -> Vec<Option<Arc<str>>> {
    let key = |key: &Key<'_>| match key {
        Key::Count(index) => Some(Arc::from(itoa::Buffer::new().format(*index))),
        Key::Each(key) => Some(Arc::from(&**key)),
        Key::None | Key::Unknown => None,
    };
    address.modules.iter().map(|it| &it.1).chain([&address.key]).map(key).collect()
}
