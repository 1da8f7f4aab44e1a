//! The names that give a secret away where Terraform's marks may be missing.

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

/// For each last letter of an ending, one bit for each letter that comes before it in one.
const TAILS: [u32; 32] = {
    let (mut tails, mut endings) = ([0; 32], ENDINGS.as_slice());
    while let [[.., second_last, last], rest @ ..] = endings {
        tails[*last as usize % 32] |= 1 << (*second_last % 32);
        endings = rest;
    }
    tails
};

#[inline]
pub fn is_secret(name: &[u8]) -> bool {
    let [.., second_last, last] = *name else { return false };
    TAILS[usize::from(last % 32)] >> (second_last % 32) & 1 == 1
        && ENDINGS.iter().any(|ending| {
            ending.last() == Some(&last.to_ascii_lowercase()) && ends_in(name, ending)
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

/// Whether JSON or YAML text has such a name before a colon. It spares parsing most documents.
pub fn mentions_secret(text: &str) -> bool {
    memchr::memchr_iter(b':', text.as_bytes()).any(|colon| {
        let mut name = &text.as_bytes()[..colon];
        while let [rest @ .., b'"' | b'\'' | b'\\' | b' '] = name {
            name = rest;
        }
        is_secret(name)
    })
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
