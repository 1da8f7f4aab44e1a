//! The reasons to doubt a rename, or that its blocks will keep the object.

use super::candidate::CandidateRole;
use super::import_target::ImportTarget;
use super::pairs::Rename;
use crate::json::order;
use crate::words::first_few;

fn is_generated(resource_type: &str) -> bool {
    resource_type.starts_with("random_") || resource_type == "tls_private_key"
}

impl Rename<'_> {
    /// Each reason as a clause, for a warning and for a comment above the block.
    pub fn doubts(self) -> Vec<String> {
        let (Some(old), Some(new)) = (&self.from.details, &self.to.details) else {
            return Vec::from_iter(self.doubt_of_import().map(str::to_owned));
        };
        let (resource_type, mut doubts) = (self.to.resource_type.as_str(), Vec::new());
        if is_generated(resource_type) && !new.has_keepers {
            doubts.push("the two generated values share only their settings, such as the length, so they may be unrelated. A move gives the new resource the old one's value".to_owned());
        }
        if self.crosses_stacks() {
            if self.exists_only_in_state() {
                doubts.push(format!("a {resource_type} exists only in the state, so an import cannot bring its values back. Use `terraform state mv`"));
            }
        } else if resource_type == self.from.resource_type
            && let (Some(from), Some(to)) = (&old.provider, &new.provider)
            && from != to
        {
            doubts.push(format!("the provider configuration changes from {from} to {to}, which may be another account or region"));
        }
        let (mut nulls, mut unset) = (new.set_or_unset.iter().peekable(), Vec::new());
        for key in old.set_or_unset.iter() {
            while nulls.next_if(|it| order(it, key).is_lt()).is_some() {}
            let is_null = nulls.peek() == Some(&key)
                || key == "triggers" && nulls.clone().any(|it| it == "triggers_replace");
            unset.extend(is_null.then_some(key));
        }
        if !unset.is_empty() {
            doubts.push(format!("the new resource does not set {}, so Terraform may still update or replace the object", first_few(&unset, 3)));
        }
        doubts
    }

    /// Why an import in another stack may be of another object, which a `removed` block would orphan.
    pub fn doubt_of_import(self) -> Option<&'static str> {
        let is_placed = self.from.names.is_placed || self.to.names.is_placed;
        (self.is_imported() && self.crosses_stacks() && !is_placed).then_some(
            "their id names no account or server, so they are two objects if the stacks use different ones",
        )
    }

    /// Whether no real object stands behind it, from which an import could read its values.
    pub fn exists_only_in_state(self) -> bool {
        let resource_type = self.to.resource_type.as_str();
        is_generated(resource_type) || ["null_resource", "terraform_data"].contains(&resource_type)
    }

    /// Why no block can keep the object, if none can.
    pub fn why_no_block(self) -> Option<&'static str> {
        match self.from.role {
            CandidateRole::Replace => Some(
                "a replacement destroys it, and no block can stop that while the resource is declared",
            ),
            CandidateRole::Deposed => {
                Some("it is destroyed as a deposed object, which no block can name")
            }
            _ => self.to.is_replaced.then_some(
                "the change that imports it also replaces it, so first make that resource's code match the object",
            ),
        }
    }

    /// The identity and id that the old plan has for the object, unless only the new plan hides some attribute.
    pub(super) fn import_target(&self) -> Option<&ImportTarget> {
        let (old, new) = (self.from.details.as_ref()?, self.to.details.as_ref()?);
        // An id or an identity is often made of a name, and only the new stack may call that name sensitive.
        new.hidden.iter().all(|key| old.hidden.contains(key)).then_some(&old.target)
    }

    /// Whether it needs an `import` block, and that has a placeholder for the user to fill in.
    pub fn lacks_import_id(&self) -> bool {
        self.crosses_stacks()
            && !self.is_imported()
            && self.import_target().is_none_or(|it| it.identity.is_empty())
    }
}
