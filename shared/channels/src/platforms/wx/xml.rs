//! The flat `<xml>` documents that both platforms send and take.

use std::collections::BTreeMap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

const MALFORMED: &str = "its body is not the platform's XML";

/// The text of each child of the root. Deeper elements, which some events have, are passed over.
pub(crate) struct Fields(BTreeMap<String, String>);

impl Fields {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let mut reader = Reader::from_str(str::from_utf8(bytes).map_err(|_| MALFORMED)?);
        let (mut fields, mut text, mut depth) = (BTreeMap::new(), String::new(), 0_usize);
        loop {
            match (reader.read_event().map_err(|_| MALFORMED)?, depth) {
                (Event::DocType(_), _) => return Err("its XML has a DTD"),
                (Event::Eof, _) => return Err(MALFORMED),
                (Event::Start(_), _) => depth += 1,
                (Event::End(_), 0 | 1) => return Ok(Self(fields)),
                (Event::End(end), 2) => {
                    fields.entry(end.name().0.to_owned()).or_insert(std::mem::take(&mut text));
                    depth -= 1;
                }
                (Event::End(_), _) => depth -= 1,
                (Event::Text(part), 2) => text.push_str(&part),
                (Event::CData(part), 2) => text.push_str(&part),
                (Event::GeneralRef(name), 2) => {
                    text.push_str(&unescape(&format!("&{};", &*name)).map_err(|_| MALFORMED)?);
                }
                _ => {}
            }
        }
    }

    /// An empty field counts as missing.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }
}

/// Leaves out the characters that XML cannot hold.
pub(crate) fn write(fields: &[(&str, &str)]) -> String {
    let element = |(name, text): &(&str, &str)| {
        if text.bytes().all(|byte| byte.is_ascii_digit()) && name.contains("Time") {
            return format!("<{name}>{text}</{name}>");
        }
        let text = text.replace(is_forbidden, "").replace("]]>", "]]]]><![CDATA[>");
        format!("<{name}><![CDATA[{text}]]></{name}>")
    };
    format!("<xml>{}</xml>", fields.iter().map(element).collect::<String>())
}

fn is_forbidden(c: char) -> bool {
    (c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn sections_and_entities_join_and_nested_elements_are_passed_over() {
        let xml = "<?xml version=\"1.0\"?><xml>\n<N><A>no</A></N><E/>\
                   <A><![CDATA[a]]]]><![CDATA[>]]> &lt;&#x4e2d;</A></xml>";
        assert_eq!(Fields::parse(xml.as_bytes()).unwrap().get("A"), Some("a]]> <中"));
    }

    #[test]
    fn what_is_not_plain_xml_is_refused() {
        for bad in ["", "{}", "<xml><A>1</A>", "<xml><A>&x;</A></xml>", "<!DOCTYPE xml><xml></xml>"]
        {
            assert!(Fields::parse(bad.as_bytes()).is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_text_stays_text(text in r"x(\]|>|<|&|\x00|中|\n|</A>|<!\[CDATA\[){0,20}") {
            let fields = Fields::parse(write(&[("A", &text)]).as_bytes()).unwrap();
            let expected = text.replace('\0', "");
            prop_assert_eq!(fields.get("A"), Some(&*expected));
        }
    }
}
