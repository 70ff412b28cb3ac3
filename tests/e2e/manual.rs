//! The documentation, held against the product and against itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use xclaw_testkit::folders;

use crate::product;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize().unwrap()
}

fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

#[derive(Default)]
struct Page {
    anchors: BTreeSet<String>,
    links: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let (mut page, mut heading) = (Self::default(), String::new());
        for event in Parser::new_ext(&fs::read_to_string(path).unwrap(), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(text) | Event::Code(text) => heading += &text,
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&heading),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                _ => {}
            }
        }
        page.links.retain(|link| !link.contains(':'));
        page
    }

    /// As GitHub names it.
    fn add_anchor(&mut self, heading: &str) {
        let mut name = heading.to_lowercase().replace(' ', "-");
        name.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        let mut names = [name.clone()].into_iter().chain((1..).map(|n| format!("{name}-{n}")));
        let free = names.find(|name| !self.anchors.contains(name));
        self.anchors.extend(free);
    }
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_led_to() {
    let docs =
        folders::files(&root().join("docs")).into_keys().map(|it| root().join("docs").join(it));
    let paths = docs.chain(["README.md", "README.zh-CN.md"].map(|name| root().join(name)));
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let pages: BTreeMap<_, _> = paths.map(|path| (path.clone(), Page::read(&path))).collect();
    let (mut broken, mut unreached) = (Vec::new(), BTreeSet::from_iter(pages.keys()));
    for (path, page) in &pages {
        for link in &page.links {
            let (file, anchor) = link.split_once('#').unwrap_or((link.as_str(), ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                |it: &PathBuf| pages.get(it).is_some_and(|it| it.anchors.contains(anchor));
            match target.canonicalize() {
                Ok(target) if anchor.is_empty() || has_anchor(&target) => {
                    unreached.retain(|it| **it != target || *it == path);
                }
                _ => broken.push(format!("{}: {link}", path.display())),
            }
        }
    }
    assert!(broken.is_empty() && unreached.is_empty(), "{broken:#?} {unreached:#?}");
}

/// What stands between backticks in the first column of `text`'s tables.
fn first_column(text: &str) -> impl Iterator<Item = &str> {
    let cells = text.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2))
}

#[tokio::test]
async fn the_page_of_tools_names_those_that_there_are() {
    let (product, page) = (product().await, read("docs/tools.md"));
    fs::create_dir(product.home().join("work")).unwrap();
    let (everywhere, _) = page.split_once("## In a workspace").unwrap();
    for (text, flags) in [(everywhere, &[][..]), (&*page, &["--workspace", "work"][..])] {
        let listed = product.run(&[&["tool", "list"], flags].concat()).await.stdout;
        let names = listed.lines().filter_map(|line| line.split(' ').next());
        assert_eq!(BTreeSet::from_iter(first_column(text)), BTreeSet::from_iter(names));
    }
}

#[tokio::test]
async fn help_names_the_quick_commands_that_the_manual_does() {
    let (product, page) = (product().await, read("docs/commands.md"));
    let help = product.start().await.say("me", "/help").await;
    let commands = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| c != '/' && !c.is_ascii_lowercase());
        words.filter(|word| word.starts_with('/')).map(String::from).collect()
    };
    let documented = Vec::from_iter(first_column(&page)).join(" ");
    assert_eq!(commands(&help), commands(&documented));
}
