//! Terraform's types, as a provider's schema, a variable or a dynamically typed value declares them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::hcl::Constant;
use crate::json::{Value, order};

#[derive(Clone, Default)]
pub enum Type {
    /// The type of a value that has no schema, or that carries its own type.
    #[default]
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    /// Shared, since the largest schemas repeat one block thousands of times.
    Object(Arc<Attributes>),
}

/// The attributes and nested blocks of an object type.
pub struct Attributes {
    /// In the order of their names.
    sorted: Vec<AttributeSchema>,
    holds_sensitive: bool,
}

/// One attribute or nested block.
#[derive(Clone, Default)]
pub struct AttributeSchema {
    pub name: Box<str>,
    pub value_type: Type,
    pub is_sensitive: bool,
    /// The provider may choose the value.
    pub is_computed: bool,
    /// The configuration may set the value.
    pub is_settable: bool,
    pub is_block: bool,
    /// Only other major versions of the provider have this attribute.
    pub is_of_other_version: bool,
    /// The default of a variable's `optional` attribute, which is null unless one is written.
    pub default: Option<Box<Constant>>,
}

impl AttributeSchema {
    pub fn new(name: &str, value_type: Type) -> AttributeSchema {
        AttributeSchema { name: name.into(), value_type, ..AttributeSchema::default() }
    }

    pub fn holds_sensitive(&self) -> bool {
        self.is_sensitive || self.value_type.holds_sensitive()
    }
}

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&AttributeSchema> {
        self.get_next(&mut 0, name)
    }

    /// Like [`Attributes::get`], and quicker for names that come in order, as Terraform writes them.
    /// `position` starts at 0 and is kept from one name to the next.
    #[inline]
    pub fn get_next(&self, position: &mut usize, name: &str) -> Option<&AttributeSchema> {
        // The next few may be of another version of the provider, which the value lacks.
        let mut next = self.sorted.iter().skip(*position).take(4);
        *position = 1 + match next
            .position(|it| it.name.len() == name.len() && order(&it.name, name).is_eq())
        {
            Some(distance) => *position + distance,
            None => self.sorted.binary_search_by(|it| order(&it.name, name)).ok()?,
        };
        self.sorted.get(*position - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &AttributeSchema> {
        self.sorted.iter()
    }
}

impl Type {
    pub fn object(attributes: impl IntoIterator<Item = AttributeSchema>) -> Type {
        let mut sorted = Vec::from_iter(attributes);
        sorted.sort_by(|a, b| a.name.cmp(&b.name));
        let holds_sensitive = sorted.iter().any(AttributeSchema::holds_sensitive);
        Type::Object(Arc::new(Attributes { sorted, holds_sensitive }))
    }

    /// Reads a type as Terraform's JSON spells it: `"number"`, `["list","string"]`.
    pub fn of_json(spelled: Value<'_>) -> Type {
        let mut parts = spelled.elements();
        let (name, inner) = (parts.next().unwrap_or(spelled).as_str(), parts.next());
        let element = || Box::new(inner.map(Type::of_json).unwrap_or_default());
        match (name.unwrap_or_default(), inner) {
            ("string", _) => Type::String,
            ("number", _) => Type::Number,
            ("bool", _) => Type::Bool,
            ("list", _) => Type::List(element()),
            ("set", _) => Type::Set(element()),
            ("map", _) => Type::Map(element()),
            ("tuple", Some(all)) => Type::Tuple(all.elements().map(Type::of_json).collect()),
            ("object", Some(all)) => Type::object(
                all.members().map(|(name, it)| AttributeSchema::new(name, Type::of_json(it))),
            ),
            _ => Type::Any,
        }
    }

    /// Reads a `block` or a `nested_type` of a provider's schema.
    pub(super) fn of_block(block: Value<'_>) -> Type {
        let [attributes, blocks] = block.pick(["attributes", "block_types"]);
        let members = attributes.into_iter().chain(blocks).flat_map(Value::members);
        Type::object(members.map(|(name, member)| {
            let [plain, nested, block] = member.pick(["type", "nested_type", "block"]);
            let value_type = match nested.or(block) {
                Some(inner) => {
                    let element = Box::new(Type::of_block(inner));
                    match nested.unwrap_or(member).get("nesting_mode").and_then(Value::as_str) {
                        Some("list") => Type::List(element),
                        Some("set") => Type::Set(element),
                        Some("map") => Type::Map(element),
                        _ => *element,
                    }
                }
                None => plain.map(Type::of_json).unwrap_or_default(),
            };
            let [is_sensitive, is_computed, is_optional, is_required] = member
                .pick(["sensitive", "computed", "optional", "required"])
                .map(|flag| flag.is_some_and(Value::is_true));
            AttributeSchema {
                is_sensitive,
                is_computed,
                is_settable: is_optional || is_required || block.is_some(),
                is_block: block.is_some(),
                ..AttributeSchema::new(name, value_type)
            }
        }))
    }

    /// Joins the schemas of two versions of a provider, or gives `None` if their shapes differ. An
    /// attribute that either marks is sensitive.
    pub(super) fn merge(&self, other: &Type) -> Option<Type> {
        let element = |a: &Type, b| a.merge(b).map(Box::new);
        Some(match (self, other) {
            (Type::List(a), Type::List(b)) => Type::List(element(a, b)?),
            (Type::Map(a), Type::Map(b)) => Type::Map(element(a, b)?),
            (Type::Set(a), Type::Set(b) | Type::List(b)) | (Type::List(a), Type::Set(b)) => {
                Type::Set(element(a, b)?)
            }
            (Type::Object(ours), Type::Object(theirs)) => {
                let mut all = BTreeMap::from_iter(ours.iter().map(|it| (&it.name, it.clone())));
                for theirs in theirs.iter() {
                    let ours = all.entry(&theirs.name).or_insert_with(|| theirs.clone());
                    let merged = ours.value_type.merge(&theirs.value_type);
                    // Where the shapes differ, no mark inside can be placed.
                    ours.is_sensitive |= theirs.is_sensitive
                        || merged.is_none() && (ours.holds_sensitive() || theirs.holds_sensitive());
                    ours.value_type = merged.unwrap_or_default();
                }
                Type::object(all.into_values())
            }
            (Type::String, Type::String) => Type::String,
            (Type::Number, Type::Number) => Type::Number,
            (Type::Bool, Type::Bool) => Type::Bool,
            _ => return None,
        })
    }

    /// Whether an array of this type keeps the order that it was given in.
    pub fn is_list(&self) -> bool {
        matches!(self, Type::List(_) | Type::Tuple(_))
    }

    pub fn holds_sensitive(&self) -> bool {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                element.holds_sensitive()
            }
            Type::Object(attributes) => attributes.holds_sensitive,
            _ => false,
        }
    }

    /// The attributes of an object type, or of each object in a list or a set. Providers turn a list
    /// of one block into an object and back between versions, so the two count as one.
    #[inline]
    pub fn attributes(&self) -> Option<&Attributes> {
        match self {
            Type::Object(attributes) => Some(attributes),
            Type::List(element) | Type::Set(element) => match &**element {
                Type::Object(attributes) => Some(attributes),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&AttributeSchema> {
        self.attributes()?.get(name)
    }

    /// The type of a member, or `None` if this type cannot have that member.
    pub fn member(&self, name: &str) -> Option<&Type> {
        self.member_next(&mut 0, name).map(|(member_type, _)| member_type)
    }

    /// The type of a member, and whether the member is sensitive. See [`Attributes::get_next`] for `position`.
    #[inline]
    pub fn member_next(&self, position: &mut usize, name: &str) -> Option<(&Type, bool)> {
        match self {
            Type::Any => Some((self, false)),
            Type::Map(element) => Some((element, false)),
            _ => {
                let attribute = self.attributes()?.get_next(position, name)?;
                Some((&attribute.value_type, attribute.is_sensitive))
            }
        }
    }

    /// The type of an element, or `None` if this type cannot have that element.
    #[inline]
    pub fn element(&self, index: usize) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) => Some(element),
            Type::Tuple(elements) => elements.get(index),
            Type::Any | Type::Object(_) => Some(self),
            _ => None,
        }
    }
}

/// The schema of one resource type, in one version of its provider.
pub struct TypeSchema {
    /// The `schema_version` of its objects.
    pub version: Option<u64>,
    pub block: Type,
}
