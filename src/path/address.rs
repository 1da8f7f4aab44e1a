//! A resource's address: how Terraform spells it, its parts, and the order of `show -json`.
//!
//! [`Address`] is a whole, valid address. The functions on text also take a module's address.

use std::borrow::Cow;
use std::fmt::Write;

use crate::json::length;

/// The fields are in the order by which addresses are sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Address<'a> {
    depth: usize,
    pub modules: Vec<(&'a str, Key<'a>)>,
    pub mode: Mode,
    pub resource_type: &'a str,
    pub name: &'a str,
    pub key: Key<'a>,
    /// The module part as it is spelled, empty in the root module.
    pub module: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Ephemeral,
    Data,
    Managed,
    Action,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    None,
    Count(u64),
    Each(Cow<'a, str>),
    /// `[*]`, where a deferred resource's instances are not known yet.
    Unknown,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Mode::Ephemeral => "ephemeral",
            Mode::Data => "data",
            Mode::Managed => "managed",
            Mode::Action => "action",
        }
    }
}

impl<'a> Address<'a> {
    /// In the address of a check, an output or a variable, the kind stands in for a type.
    pub fn parse(text: &'a str) -> Option<Address<'a>> {
        let (mut modules, mut module) = (Vec::new(), "");
        let (mut names, mut count, mut key) = ([""; 3], 0, Key::None);
        let mut steps = steps(text).peekable();
        while let Some((mut end, name)) = steps.next() {
            if name.is_empty() || name.starts_with('[') || key != Key::None {
                return None;
            }
            *names.get_mut(count)? = name;
            count += 1;
            if let Some((key_end, step)) = steps.next_if(|(_, step)| step.starts_with('[')) {
                (end, key) = (key_end, Key::parse(step)?);
            }
            if count == 2 && names[0] == "module" {
                // Most addresses have one module, and a plan's are all held while it is sorted.
                modules.reserve_exact(usize::from(modules.is_empty()));
                modules.push((name, std::mem::replace(&mut key, Key::None)));
                (module, count) = (&text[..end], 0);
            }
        }
        let (mode, resource_type, name) = match names[..count] {
            _ if text.starts_with('.') => return None,
            [resource_type, name] | ["resource", resource_type, name] => {
                (Mode::Managed, resource_type, name)
            }
            ["data", resource_type, name] => (Mode::Data, resource_type, name),
            ["ephemeral", resource_type, name] => (Mode::Ephemeral, resource_type, name),
            ["action", resource_type, name] => (Mode::Action, resource_type, name),
            _ => return None,
        };
        Some(Address { depth: modules.len(), modules, mode, resource_type, name, key, module })
    }
}

impl Key<'_> {
    /// Reads a step with its brackets.
    fn parse(step: &str) -> Option<Key<'_>> {
        match step.strip_prefix('[')?.strip_suffix(']')? {
            "*" => Some(Key::Unknown),
            inside => match inside.strip_prefix('"') {
                Some(quoted) => {
                    unquote(quoted).filter(|it| it.1.is_empty()).map(|it| Key::Each(it.0))
                }
                None => inside.parse().ok().map(Key::Count),
            },
        }
    }
}

/// The key up to its closing quote, and what follows that.
fn unquote(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let plain = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | b'$' | b'%'))?;
    if let Some(after) = text[plain..].strip_prefix('"') {
        return Some((Cow::Borrowed(&text[..plain]), after));
    }
    let (mut key, mut characters) = (String::new(), text.chars());
    loop {
        match characters.next()? {
            '"' => return Some((Cow::Owned(key), characters.as_str())),
            '\\' => key.push(unescape(&mut characters)?),
            // `$${` spells `${`, so the first of the pair is dropped.
            '$' if characters.as_str().starts_with("${") => {}
            '%' if characters.as_str().starts_with("%{") => {}
            character => key.push(character),
        }
    }
}

/// The character that a backslash stands for. Releases before 1.3 quoted as Go does.
fn unescape(characters: &mut std::str::Chars<'_>) -> Option<char> {
    let digits = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'a' => return Some('\x07'),
        'b' => return Some('\x08'),
        'v' => return Some('\x0b'),
        'f' => return Some('\x0c'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        other => return Some(other),
    };
    let (hex, rest) = characters.as_str().split_at_checked(digits)?;
    *characters = rest.chars();
    char::from_u32(u32::from_str_radix(hex, 16).ok()?)
}

/// The provider's source in `module.a.provider["SOURCE"].alias`.
pub fn provider_source(configuration: &str) -> &str {
    configuration.split('"').nth(1).unwrap_or(configuration)
}

/// Adds `["key"]`, quoted as HCL is.
pub fn push_instance_key(address: &mut String, key: &str) {
    address.push('[');
    push_hcl_string(address, key);
    address.push(']');
}

/// Adds a quoted string that HCL reads back as this text, with no part of it taken for a template.
pub fn push_hcl_string(hcl: &mut String, text: &str) {
    hcl.push('"');
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\\' => hcl.extend(['\\', character]),
            '\n' => hcl.push_str("\\n"),
            '\r' => hcl.push_str("\\r"),
            '\t' => hcl.push_str("\\t"),
            '$' | '%' if characters.peek() == Some(&'{') => hcl.extend([character; 2]),
            _ if is_printable(character) => hcl.push(character),
            '\0'..='\u{ffff}' => _ = write!(hcl, "\\u{:04x}", u32::from(character)),
            _ => _ = write!(hcl, "\\U{:08x}", u32::from(character)),
        }
    }
    hcl.push('"');
}

/// Whether Terraform writes a character as it is: a letter, mark, number, punctuation, symbol or ASCII
/// space. `escape_debug` keeps the same ones, except at the start of a string.
fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2
}

/// The steps of an address, each with the offset of its end: names without their dots, and keys with
/// their brackets.
fn steps(address: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = &address[end..];
        let step = &rest[..step_length(rest.as_bytes())?];
        end += step.len();
        Some((end, step.strip_prefix('.').unwrap_or(step)))
    })
}

/// The length of the first step, which ends before the next dot or bracket outside a quoted key.
fn step_length(text: &[u8]) -> Option<usize> {
    let mut at = text.first().map(|_| 1)?;
    if text.starts_with(b"[\"") {
        at = 2;
        while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'"') {
            at += if byte == b'\\' { 2 } else { 1 };
        }
    }
    let next = text.get(at..).and_then(|it| it.iter().position(|byte| matches!(byte, b'.' | b'[')));
    Some(next.map_or(text.len(), |distance| at + distance))
}

/// Each module that an address lies in, outermost first: its call, and that call with its key if it has one.
pub fn modules_of(address: &str) -> impl Iterator<Item = [&str; 2]> {
    let mut steps = steps(address).peekable();
    std::iter::from_fn(move || {
        steps.next_if(|&(_, step)| step == "module")?;
        let (call, _) = steps.next()?;
        let instance =
            steps.next_if(|(_, step)| step.starts_with('[')).map_or(call, |(end, _)| end);
        Some([&address[..call], &address[..instance]])
    })
}

/// The module part of an address, unless it is in the root module.
pub fn module_of(address: &str) -> Option<&str> {
    modules_of(address).last().map(|[_, instance]| instance)
}

/// An address without the instance key at its end.
pub fn resource_of(address: &str) -> &str {
    let key = steps(address).last().filter(|(_, step)| step.starts_with('['));
    &address[..address.len() - key.map_or(0, |(_, step)| step.len())]
}

/// Where an address has its last `count` index, brackets included.
pub fn last_count_index(address: &str) -> Option<std::ops::Range<usize>> {
    // Most addresses have none, and are ruled out without being taken apart.
    address.as_bytes().windows(2).find(|pair| pair[0] == b'[' && pair[1].is_ascii_digit())?;
    let indexes =
        steps(address).filter(|(_, step)| step.starts_with('[') && !step.starts_with("[\""));
    indexes.last().map(|(end, step)| end - step.len()..end)
}

/// Whether an address is made of names and keys alone, so that HCL reads it as one reference.
pub fn is_reference(address: &str) -> bool {
    let is_key = |key: &str| match key.strip_prefix('"') {
        Some(_) => length(key.as_bytes()) == Some(key.len()) && !key.contains(char::is_control),
        None => key.parse::<u64>().is_ok(),
    };
    let is_letter =
        |c: char| c.is_alphanumeric() || c == '_' || c == '-' || !c.is_ascii() && is_printable(c);
    steps(address).all(|(_, step)| match step.strip_prefix('[') {
        Some(key) => key.strip_suffix(']').is_some_and(is_key),
        None => !step.is_empty() && step.chars().all(is_letter),
    })
}

/// The address of the resource block: with no instance keys, its modules' included.
pub fn block_of(address: &str) -> String {
    let names: Vec<&str> =
        steps(address).map(|(_, step)| step).filter(|step| !step.starts_with('[')).collect();
    names.join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_hold_anything() {
        let address = r#"module.a["x\"].module.y[\"z"].module.b.data.t.module[0]"#;
        assert_eq!(module_of(address), Some(r#"module.a["x\"].module.y[\"z"].module.b"#));
        assert_eq!(block_of(address), "module.a.module.b.data.t.module");
        assert_eq!(module_of("t.module"), None);
    }

    #[test]
    fn only_what_cannot_be_seen_is_escaped() {
        let mut address = String::new();
        push_instance_key(&mut address, "e\u{301}😀'$x\u{7f}\0\u{a0}\u{e0001}");
        assert_eq!(address, "[\"e\u{301}😀'$x\\u007f\\u0000\\u00a0\\U000e0001\"]");
    }

    #[test]
    fn keys_are_unquoted() {
        let text =
            r#"module.a["x\"].module.y[\"z"].module.b[2].data.t.module["$$${a}%%{\u00a0\n$"]"#;
        let address = Address::parse(text).unwrap();
        assert_eq!(address.module, r#"module.a["x\"].module.y[\"z"].module.b[2]"#);
        assert_eq!(
            (address.mode.as_str(), address.resource_type, address.name),
            ("data", "t", "module")
        );
        assert!(address.key == Key::Each("$${a}%{\u{a0}\n$".into()));
        for text in [
            "",
            "a",
            "a.",
            "a.b[",
            "a.b[\"x]",
            "a.b[-1]",
            "a.b.c",
            "module.a",
            "a.b[0]c",
            ".a.b",
            "a.b[0][1]",
            "a[0].b",
        ] {
            assert!(Address::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn shallow_modules_and_data_sources_come_first() {
        let sorted = [
            "data.z.z",
            "a.b",
            "a.b[2]",
            "a.b[10]",
            "a.b[\"1\"]",
            "module.m[9].a.b",
            "module.m[10].a.b",
            "module.z.a.b",
            "module.a.module.a.a.b",
        ];
        assert!(sorted.map(|text| Address::parse(text).unwrap()).is_sorted());
    }
}
