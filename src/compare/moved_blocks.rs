//! Writes the renames of one plan as `moved` blocks, with one block for a module that moves whole.

use foldhash::{HashMap, HashSet};

use super::renames::Rename;
use crate::error::{Code, Error, Result};
use crate::path::{is_reference, modules_of, resource_of};
use crate::row::{Action, ResourceChange, Source};

/// A resource instance that a plan lists, whatever happens to it.
pub struct Listed {
    address: String,
    /// It is in the state, so Terraform will move no module onto its own.
    exists: bool,
    /// Why it is deleted.
    reason: Option<String>,
}

impl Listed {
    pub fn of(change: &ResourceChange<'_>) -> Option<Listed> {
        (change.source != Source::Drift && change.identity.mode != "output").then(|| Listed {
            address: change.identity.address.to_string(),
            exists: !matches!(change.action, Action::Create | Action::Read),
            reason: change.reason.as_deref().map(str::to_owned),
        })
    }

    /// Terraform refuses to move a module that is still declared, and some reasons tell that it is.
    fn outlives(&self, module: Module<'_>) -> bool {
        match self.reason.as_deref() {
            None | Some("delete_because_no_resource_config" | "delete_because_no_move_target") => {
                false
            }
            Some("delete_because_no_module") => module.is_call,
            Some(_) => true,
        }
    }
}

/// A module call with all its instances, or one instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Module<'a> {
    address: &'a str,
    is_call: bool,
}

/// Outermost first.
fn modules(address: &str) -> impl Iterator<Item = Module<'_>> {
    modules_of(address).flat_map(|[call, instance]| {
        [Module { address: call, is_call: true }, Module { address: instance, is_call: false }]
    })
}

/// Each move of a module that would bring about this rename, outermost first.
fn module_moves(rename: Rename<'_>) -> impl Iterator<Item = [Module<'_>; 2]> {
    let (from, to) = (&rename.from.address, &rename.to.address);
    let moves = modules(from).flat_map(|old| modules(to).map(move |new| [old, new]));
    moves.filter(|[old, new]| {
        // A block with no key on either side means the calls, and any other means instances.
        let means_calls = !old.address.ends_with(']') && !new.address.ends_with(']');
        [old.is_call, new.is_call] == [means_calls; 2]
            && from[old.address.len()..] == to[new.address.len()..]
    })
}

#[derive(Default)]
struct Census {
    listed: usize,
    arriving: usize,
    exists: bool,
    is_declared: bool,
}

/// `listed` is all that the plan lists, its no-ops included.
pub fn moved_blocks(renames: &[Rename<'_>], listed: &[Listed]) -> Result<String> {
    let mut census: HashMap<Module<'_>, Census> = HashMap::default();
    for instance in listed {
        for module in modules(&instance.address) {
            let census = census.entry(module).or_default();
            census.listed += 1;
            census.exists |= instance.exists;
            census.is_declared |= instance.outlives(module);
        }
    }
    let mut carried: HashMap<[Module<'_>; 2], usize> = HashMap::default();
    for &rename in renames {
        modules(&rename.to.address)
            .for_each(|module| census.entry(module).or_default().arriving += 1);
        module_moves(rename).for_each(|modules| *carried.entry(modules).or_default() += 1);
    }
    let is_whole = |modules: &[Module<'_>; 2]| match modules.map(|module| census.get(&module)) {
        [Some(old), Some(new)] => {
            [old.listed, new.arriving] == [carried[modules]; 2] && !old.is_declared && !new.exists
        }
        _ => false,
    };
    let keyed = listed.iter().filter(|instance| instance.address.ends_with(']'));
    let with_keys: HashSet<&str> = keyed.map(|instance| resource_of(&instance.address)).collect();

    let (mut blocks, mut written) = (Vec::new(), HashSet::default());
    for &rename in renames {
        let addresses = [rename.from.address.as_str(), &rename.to.address];
        let [from, to] = module_moves(rename)
            .find(is_whole)
            .map_or(addresses, |it| it.map(|module| module.address));
        if !from.ends_with(']')
            && !to.ends_with(']')
            && (with_keys.contains(from) || with_keys.contains(to))
        {
            // Without a key, the block would move every instance of the resource, so it goes by way of one.
            let stop = format!("{to}_on_its_way[0]");
            blocks.extend([block(from, &stop)?, block(&stop, to)?]);
        } else if written.insert(from) {
            blocks.push(block(from, to)?);
        }
    }
    Ok(blocks.join("\n"))
}

fn block(from: &str, to: &str) -> Result<String> {
    match [from, to].into_iter().find(|address| !is_reference(address)) {
        Some(address) => Err(Error::new(
            Code::Unwritable,
            format!("`{address}` is no address that HCL can hold"),
        )),
        None => Ok(format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n")),
    }
}
