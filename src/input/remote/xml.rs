//! The XML that object stores and STS answer with, as a tree.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

/// No answer is nested this deeply, and a tree is dropped by recursion.
const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Element {
    name: String,
    text: String,
    children: Vec<Element>,
}

impl Element {
    /// The root of a document, if that is whole and well formed.
    pub fn parse(document: &[u8]) -> Option<Element> {
        let mut reader = Reader::from_reader(document);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Element> = Vec::new();
        loop {
            match (reader.read_event().ok()?, open.last_mut()) {
                (Event::Start(tag), _) => {
                    let name = String::from_utf8_lossy(tag.local_name().as_ref()).into_owned();
                    open.push(Element { name, ..Element::default() });
                }
                (Event::End(_), _) => {
                    let closed = open.pop()?;
                    let Some(parent) = open.last_mut() else { return Some(closed) };
                    parent.children.push(closed);
                }
                (Event::Text(text), Some(element)) => element.text += &text.decode().ok()?,
                (Event::CData(text), Some(element)) => element.text += &text.decode().ok()?,
                (Event::GeneralRef(entity), Some(element)) => {
                    element.text += &unescape(&format!("&{};", entity.decode().ok()?)).ok()?;
                }
                (Event::Eof, _) => return None,
                _ => {}
            }
            if open.len() > DEEPEST {
                return None;
            }
        }
    }

    /// The children of this name.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The text at a path such as `Properties/Content-Length`, unless that is missing or empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        let mut element = self;
        for name in path.split('/') {
            element = element.children.iter().find(|child| child.name == name)?;
        }
        Some(element.text.as_str()).filter(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_unescaped_and_keeps_its_spaces() {
        let document = b"<?xml version='1.0'?><a><b><c> x &amp; y&#x21;</c><d/></b></a>";
        let root = Element::parse(document).unwrap();
        assert_eq!([root.text("b/c"), root.text("b/d")], [Some(" x & y!"), None]);
    }

    #[test]
    fn a_document_that_is_cut_off_or_too_deep_is_refused() {
        let deep = "<a>".repeat(100_000) + &"</a>".repeat(100_000);
        for document in ["", "text", "<a><b></b>", "<a></b>", "<a>&unknown;</a>", &deep] {
            assert!(Element::parse(document.as_bytes()).is_none());
        }
    }
}
