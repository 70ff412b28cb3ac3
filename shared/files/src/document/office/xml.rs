//! XML as small trees, so that a long sheet is never in memory whole. Namespaces are dropped.

use std::io::BufRead;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::document::Unreadable;

/// Trees are walked by recursion.
const DEEPEST: usize = 200;

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    /// The attribute `name`, with any prefix or none. `:id` asks for one with a prefix.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let is_it = |key: &str| {
            key.strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(':') || name.starts_with(':'))
        };
        self.attributes.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value.as_str())
    }

    pub(super) fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.parse().ok()
    }

    /// The first element at `path`, such as `pPr/pStyle`.
    pub(super) fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |at, name| at.children.iter().find(|it| it.name == name))
    }

    /// The outermost elements called `name` below this one.
    pub(super) fn all(&self, name: &str) -> Vec<&Self> {
        let below = self.children.iter();
        below
            .flat_map(|child| if child.name == name { vec![child] } else { child.all(name) })
            .collect()
    }

    fn opened(tag: &BytesStart) -> Result<Self, Unreadable> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(corrupt)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(corrupt)?;
            attributes.push((attribute.key.into_inner().to_owned(), value.into_owned()));
        }
        Ok(Self { name: tag.local_name().into_inner().to_owned(), attributes, ..Self::default() })
    }
}

/// Shows `see` each outermost element that has one of `names`.
pub(super) fn each(
    source: impl BufRead,
    names: &[&str],
    mut see: impl FnMut(Element) -> Result<(), Unreadable>,
) -> Result<(), Unreadable> {
    let mut reader = Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut open, mut depth) = (Vec::new(), Vec::<Element>::new(), 0_usize);
    loop {
        buffer.clear();
        match (reader.read_event_into(&mut buffer).map_err(corrupt)?, open.last_mut()) {
            (Event::Start(_), _) if depth == DEEPEST => return Err(Unreadable::Corrupt),
            (Event::Start(tag), parent) => {
                depth += 1;
                if parent.is_some() || names.contains(&tag.local_name().into_inner()) {
                    open.push(Element::opened(&tag)?);
                }
            }
            (Event::End(_), _) => {
                depth = depth.saturating_sub(1);
                match (open.pop(), open.last_mut()) {
                    (Some(element), Some(parent)) => parent.children.push(element),
                    (Some(element), None) => see(element)?,
                    (None, _) => {}
                }
            }
            (Event::Text(text), Some(element)) => element.text.push_str(&text.xml10_content()),
            (Event::CData(text), Some(element)) => element.text.push_str(&text.xml10_content()),
            (Event::GeneralRef(name), Some(element)) => {
                match name.resolve_char_ref().map_err(corrupt)? {
                    Some(character) => element.text.push(character),
                    None => element.text += resolve_predefined_entity(&name).unwrap_or_default(),
                }
            }
            (Event::Eof, _) if depth == 0 => return Ok(()),
            (Event::Eof, _) => return Err(Unreadable::Corrupt),
            _ => {}
        }
    }
}

pub(super) fn corrupt<E>(_: E) -> Unreadable {
    Unreadable::Corrupt
}
