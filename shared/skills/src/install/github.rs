//! A folder of a public GitHub repository: one call lists it, and its files come raw.

use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use url::Url;

use super::{Fetched, download};
use crate::SkillError;
use crate::manifest::Format;
use crate::package::{self, Package};
use crate::settings::Host;

const API: &str = "api.github.com";
const RAW: &str = "raw.githubusercontent.com";
const LINK_MODE: &str = "120000";
/// A branch's name may have slashes, and a URL does not show where it ends.
const MOST_BRANCH_PARTS: usize = 3;
const AT_A_TIME: usize = 8;

#[derive(Debug, PartialEq)]
pub(super) struct Location {
    repository: [String; 2],
    /// The branch, tag or commit, and then the path.
    rest: Vec<String>,
    is_folder: bool,
}

#[derive(Deserialize)]
struct Tree {
    tree: Vec<Node>,
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct Node {
    path: String,
    mode: String,
    /// Only a file has one.
    size: Option<usize>,
}

impl Location {
    /// A SKILL.md stands for its folder.
    pub(super) fn of(url: &Url) -> Option<Self> {
        let segments = download::segments(url);
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let [owner, name, rest @ ..] = segments.as_slice() else { return None };
        let (rest, is_folder) = match (url.host_str()?.trim_start_matches("www."), rest) {
            ("github.com", []) => (&["HEAD"][..], true),
            ("github.com", ["tree", rest @ ..]) => (rest, true),
            ("github.com", ["blob" | "raw", rest @ ..]) => (rest, false),
            // A private file's address carries a token, which is good for that file alone.
            (RAW, rest) if url.query().is_none() => (rest, false),
            _ => return None,
        };
        let rest = rest.strip_prefix(&["refs", "heads"]).unwrap_or(rest);
        let (rest, is_folder) = match rest.split_last()? {
            (file, folder) if Format::of(file) == Some(Format::Markdown) => (folder, true),
            _ => (rest, is_folder),
        };
        let repository = [*owner, name.trim_end_matches(".git")].map(String::from);
        Some(Self {
            repository,
            rest: rest.iter().map(|it| String::from(*it)).collect(),
            is_folder,
        })
    }

    pub(super) fn is_folder(&self) -> bool {
        self.is_folder
    }

    pub(super) fn file(&self) -> Result<Url, SkillError> {
        address(RAW, self.repository.iter().chain(&self.rest).map(String::as_str))
    }

    pub(super) async fn folder(&self, host: &Host) -> Result<Fetched, SkillError> {
        let (tree, folder) = self.tree(host).await?;
        let prefix: String = folder.iter().map(|part| format!("{part}/")).collect();
        let (mut files, mut bytes) = (Vec::new(), 0_usize);
        for Node { path, mode, size } in tree {
            let Some((path, size)) = path.strip_prefix(&prefix).zip(size) else { continue };
            if mode == LINK_MODE {
                return Err(SkillError::Invalid(format!(
                    "{path:?} is a link, which could lead anywhere"
                )));
            }
            let place = self.repository.iter().chain(&self.rest).map(String::as_str);
            files.push((path.to_owned(), address(RAW, place.chain(path.split('/')))?));
            bytes = bytes.saturating_add(size);
        }
        if files.is_empty() {
            return Err(SkillError::Download(format!(
                "{} has no folder {prefix}",
                self.repository.join("/")
            )));
        }
        package::check_size(files.len(), bytes)?;
        let mut fetched = stream::iter(files)
            .map(|(path, url)| async move {
                Ok::<_, SkillError>((path, download::get(url, host).await?))
            })
            .buffer_unordered(AT_A_TIME);
        let mut package = Package::default();
        while let Some((path, content)) = fetched.try_next().await? {
            package.add(&path, content.as_slice())?;
        }
        let [_, repository] = &self.repository;
        Ok((folder.last().unwrap_or(repository).clone(), package))
    }

    /// The repository's files, and the folder's path in it.
    async fn tree(&self, host: &Host) -> Result<(Vec<Node>, &[String]), SkillError> {
        let [owner, name] = &self.repository;
        for parts in 1..=self.rest.len().min(MOST_BRANCH_PARTS) {
            let (branch, folder) = self.rest.split_at(parts);
            let branch = branch.join("/");
            let mut url =
                address(API, ["repos", owner, name, "git", "trees", &branch].into_iter())?;
            url.set_query(Some("recursive=1"));
            let Some(body) = download::get_if_there(url, host).await? else { continue };
            return match serde_json::from_slice(&body) {
                Ok(Tree { tree, truncated: false }) => Ok((tree, folder)),
                Ok(_) => Err(SkillError::Download(
                    "the repository is too large to list; install a zip of the folder".into(),
                )),
                Err(why) => {
                    Err(SkillError::Download(format!("{API} gave no list of files: {why}")))
                }
            };
        }
        Err(SkillError::Download(format!(
            "GitHub has no public repository {owner}/{name} with that branch"
        )))
    }
}

fn address<'a>(site: &str, path: impl Iterator<Item = &'a str>) -> Result<Url, SkillError> {
    let mut url = Url::parse(&format!("https://{site}"))
        .map_err(|why| SkillError::Download(why.to_string()))?;
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.extend(path);
    }
    Ok(url)
}

/// `https://HOST/PATH` as `<relay>/HOST/PATH`, if the host is GitHub's.
pub(super) fn relayed(url: Url, relay: Option<&Url>) -> Url {
    let (Some(relay), Some(site @ (API | RAW | "github.com"))) = (relay, url.host_str()) else {
        return url;
    };
    let mut relayed = relay.clone();
    relayed.set_path(&format!("{}/{site}{}", relay.path().trim_end_matches('/'), url.path()));
    relayed.set_query(url.query());
    relayed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_address_is_understood() {
        for (url, expected) in [
            ("github.com/o/r.git", Some(("HEAD", true))),
            ("www.github.com/o/r/tree/main/技能/a/", Some(("main/技能/a", true))),
            ("github.com/o/r/blob/v1/a/SKILL.md?plain=1", Some(("v1/a", true))),
            ("github.com/o/r/blob/main/a.yaml", Some(("main/a.yaml", false))),
            ("raw.githubusercontent.com/o/r/refs/heads/main/a/SKILL.md", Some(("main/a", true))),
            ("github.com/o/r/archive/main.zip", None),
            ("example.com/o/r/tree/main", None),
        ] {
            let expected = expected.map(|(rest, is_folder)| Location {
                repository: ["o", "r"].map(String::from),
                rest: rest.split('/').map(String::from).collect(),
                is_folder,
            });
            assert_eq!(Location::of(&format!("https://{url}").parse().unwrap()), expected, "{url}");
        }
    }
}
