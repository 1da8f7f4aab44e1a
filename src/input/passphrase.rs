//! The passphrases that the environment offers for OpenTofu's encrypted files.

use std::env;

use regex::Regex;

/// `TFPIPE_PASSPHRASE`, and then each literal one in `TF_ENCRYPTION`.
pub fn passphrases() -> Vec<String> {
    let own = env::var("TFPIPE_PASSPHRASE").ok();
    let configured = env::var("TF_ENCRYPTION").map(|it| literals(&it)).unwrap_or_default();
    let mut all: Vec<String> =
        own.into_iter().chain(configured).filter(|it| !it.is_empty()).collect();
    all.dedup();
    all
}

/// The quoted values of `passphrase` in an `encryption` block, be it HCL or JSON. Nothing else in
/// the block is needed: the file says how its key was made, and its tag refuses a wrong passphrase.
fn literals(block: &str) -> Vec<String> {
    const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
    // Comments and other strings are matched too, so that the search steps over what they hold.
    let tokens =
        format!(r#""?passphrase"?\s*[=:]\s*({STRING})|{STRING}|(?:#|//).*|/\*(?s:.*?)\*/"#);
    let Ok(tokens) = Regex::new(&tokens) else { return Vec::new() };
    tokens.captures_iter(block).filter_map(|token| literal(token.get(1)?.as_str())).collect()
}

/// The text of a quoted template, unless a part of it must be evaluated.
fn literal(quoted: &str) -> Option<String> {
    let text: String = serde_json::from_str(quoted).ok()?;
    let unescaped = text.replace("$${", "").replace("%%{", "");
    let is_literal = !unescaped.contains("${") && !unescaped.contains("%{");
    is_literal.then(|| text.replace("$${", "${").replace("%%{", "%{"))
}

#[cfg(test)]
mod tests {
    use super::literals;

    #[test]
    fn only_literal_passphrases_count() {
        let hcl = r#"
            # passphrase = "commented"
            /* passphrase = "in a
               block" */
            key_provider "pbkdf2" "new" { passphrase = "a \"b\" #c //d $${e} \u00e9" }
            key_provider "pbkdf2" "variable" { passphrase = var.secret }
            key_provider "pbkdf2" "template" { passphrase = "x-${var.secret}" }
            key_provider "pbkdf2" "old" {
              encrypted_metadata_alias = "https://example.com/#"
              passphrase="second" // passphrase = "trailing"
            }"#;
        assert_eq!(literals(hcl), ["a \"b\" #c //d ${e} é", "second"]);
        let json = r#"{"key_provider": {"pbkdf2": {"main": {"passphrase": "in json"}}}}"#;
        assert_eq!(literals(json), ["in json"]);
    }
}
