//! The names that give a secret away where Terraform has no mark for it.

use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

/// A name ends like a secret's if, in lower case and without `_`, `-`, `.` and spaces, it ends in
/// one of these. `docs/secrets.md` lists them.
const ENDINGS: [&[u8]; 14] = [
    b"password",
    b"passwd",
    b"passphrase",
    b"secret",
    b"secretstring",
    b"token",
    b"apikey",
    b"accesskey",
    b"secretkey",
    b"clientkey",
    b"privatekey",
    b"privatekeypem",
    b"privatekeyopenssh",
    b"connectionstring",
];

/// For the last two letters of each ending, one bit for each byte that may come before them.
static TAILS: [[u32; 32]; 32] = {
    const SEPARATORS: u32 = 1 << (b'_' % 32) | 1 << (b'-' % 32) | 1 << (b'.' % 32) | 1;
    let (mut tails, mut endings) = ([[0; 32]; 32], ENDINGS.as_slice());
    while let [[.., third_last, second_last, last], rest @ ..] = endings {
        tails[*last as usize % 32][*second_last as usize % 32] |=
            1 << (*third_last % 32) | SEPARATORS;
        endings = rest;
    }
    tails
};

#[inline(always)]
pub fn is_secret(name: &[u8]) -> bool {
    let [.., third_last, second_last, last] = *name else { return false };
    TAILS[usize::from(last % 32)][usize::from(second_last % 32)] >> (third_last % 32) & 1 == 1
        && has_an_ending(name, last.to_ascii_lowercase())
}

#[inline(never)]
fn has_an_ending(name: &[u8], last: u8) -> bool {
    // Most names that get this far end in `key`, and differ in the letter before that.
    let letters = name.iter().rev().filter(|byte| !b"_-. ".contains(byte));
    let fourth_last = letters.map(u8::to_ascii_lowercase).nth(3);
    ENDINGS.iter().any(|ending| {
        matches!(ending, [.., fourth, _, _, end] if *end == last && Some(*fourth) == fourth_last)
            && ends_in(name, ending)
    })
}

fn ends_in(name: &[u8], ending: &[u8]) -> bool {
    let letters = name.iter().rev().filter(|byte| !b"_-. ".contains(byte));
    letters.map(u8::to_ascii_lowercase).take(ending.len()).eq(ending.iter().rev().copied())
}

/// Whether `text` is at most 8 lower-case letters, as `postgres` is. Such a word turns up everywhere.
pub fn is_plain_word(text: &str) -> bool {
    text.len() <= 8 && text.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The members that name the `value` beside them, as in `{"name": "DB_PASSWORD", "value": …}`.
pub const PAIR_NAMES: [&str; 4] = ["name", "key", "Name", "Key"];
pub const PAIR_VALUES: [&str; 2] = ["value", "Value"];

/// False for what stands under a secret's name and is none: a switch, or a reference to the secret.
pub fn may_be_secret(text: &str) -> bool {
    #[rustfmt::skip]
    const SWITCHES: [&str; 15] = [
        "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "enabled", "disabled", "required", "optional",
    ];
    const REFERENCES: [&str; 9] = [
        "arn:aws",
        "${",
        "$(",
        "$.",
        "{{",
        "`",
        "@Microsoft.KeyVault(",
        "projects/",
        "/subscriptions/",
    ];
    let all = |text: &str, test: fn(&u8) -> bool, others: &[u8]| {
        text.bytes().all(|byte| test(&byte) || byte.is_ascii_digit() || others.contains(&byte))
    };
    let is_variable =
        text.strip_prefix('$').is_some_and(|it| all(it, u8::is_ascii_uppercase, b"_"));
    let is_path = text.starts_with('/') && all(text, u8::is_ascii_lowercase, b"/_-.");
    !(is_variable
        || is_path
        || text.bytes().all(|byte| byte == b'*')
        || SWITCHES.iter().any(|switch| text.eq_ignore_ascii_case(switch))
        || REFERENCES.iter().any(|start| text.starts_with(start)))
}

/// Whether JSON or YAML text has such a name before a colon, or with `pairs` as a pair's name. It
/// spares parsing most documents.
pub fn mentions_secret(text: &str, pairs: bool) -> bool {
    let bytes = text.as_bytes();
    let is_quote = |byte: &u8| b"\"'\\ ".contains(byte);
    memchr::memchr_iter(b':', bytes).any(|colon| {
        let name =
            &bytes[..colon - bytes[..colon].iter().rev().take_while(|it| is_quote(it)).count()];
        let names_a_pair = || {
            let rest = &bytes[colon + 1..];
            let rest = &rest[rest.iter().take_while(|it| is_quote(it)).count()..];
            let length =
                rest.iter().take(256).take_while(|it| !b"\"'\\,}\r\n".contains(it)).count();
            is_secret(rest[..length].trim_ascii_end())
        };
        is_secret(name)
            || pairs && PAIR_NAMES.iter().any(|it| name.ends_with(it.as_bytes())) && names_a_pair()
    })
}

/// False if no string in this JSON is named like a secret. It spares parsing most of a plan's no-ops.
pub fn may_be_in(json: &str) -> bool {
    // The general searcher would stop at every quote. Where this one is not to be had, all is parsed.
    static ENDS: LazyLock<Option<Searcher>> = LazyLock::new(|| {
        let mut ends = vec![b"Key\"".to_vec(), b"Pem\"".to_vec()];
        for ending in ENDINGS {
            let end = [&ending[ending.len() - 3..], b"\""].concat();
            ends.extend([end.to_ascii_uppercase(), end]);
        }
        ends.sort_unstable();
        ends.dedup();
        Searcher::new(ends)
    });
    let is_named = |end: usize| {
        let (name, rest) = json.as_bytes().split_at(end);
        !rest.starts_with(b":null") && is_secret(&name[..end - 1])
    };
    ENDS.as_ref().is_none_or(|ends| ends.find_iter(json).any(|found| is_named(found.end())))
}

/// The attributes of common resources that hold a secret under a name that does not say so.
pub fn secrets_of(resource_type: &str) -> &'static [&'static str] {
    match resource_type {
        "random_password" => &["result", "bcrypt_hash"],
        "aws_ssm_parameter" | "azurerm_key_vault_secret" => &["value"],
        "google_secret_manager_secret_version" => &["secret_data"],
        "kubernetes_secret" | "kubernetes_secret_v1" => &["data", "binary_data"],
        _ => &[],
    }
}

/// Pairs of an attribute and the copy of it that a provider keeps without its marks.
pub fn copies_in(resource_type: &str) -> &'static [(&'static str, &'static str)] {
    match resource_type {
        "terraform_data" => &[("input", "output")],
        _ => {
            &[("tags", "tags_all"), ("labels", "effective_labels"), ("labels", "terraform_labels")]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_a_name_counts() {
        for name in ["password", "DB_PASSWORD", "clientSecret", "tags.token", "private_key_pem"] {
            assert!(is_secret(name.as_bytes()), "{name}");
        }
        for name in ["", "n", "key", "kms_key", "secret_id", "http_tokens", "password_length"] {
            assert!(!is_secret(name.as_bytes()), "{name}");
        }
    }
}
