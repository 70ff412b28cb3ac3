//! The names that files may have, in an owner's space and in a real folder alike.

use std::fmt;

use crate::text;

const MOST_CHARS: usize = 200;
/// Windows forbids these, and `:` would name a drive or a hidden stream there.
const FORBIDDEN: &str = "<>:\"|?*";
/// Each also with any extension, as in `.env.local` and `credentials.json`.
const SENSITIVE_NAMES: &str = ".aws .azure .docker .env .envrc .git .git-credentials .gnupg .kube \
    .netrc .npmrc .pgpass .pypirc .ssh admin_token auth_profiles credentials id_dsa id_ecdsa \
    id_ed25519 id_rsa passwd store.sqlite3 web_auth_token wechat_account xclaw.config.yaml \
    xclaw.data xclaw.db";
const SENSITIVE_ENDINGS: [&str; 5] = [".env", ".key", ".p12", ".pem", ".pfx"];

/// Why a path is refused. The model and people read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPath {
    #[error("文件名不能为空")]
    Empty,
    #[error("路径不能超过 {MOST_CHARS} 个字符")]
    TooLong,
    #[error("只能使用自己文件空间里的相对路径，如 notes/plan.md，不能用绝对路径或 .. 越出它")]
    Outside,
    #[error("文件名不能含控制字符或 {FORBIDDEN}，也不能以点或空格结尾")]
    Character,
    #[error("这是存放密钥或配置的敏感路径，不允许访问")]
    Sensitive,
}

/// A relative path with `/` between its parts, which stays below its root and names no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePath(String);

impl FilePath {
    pub fn parse(given: &str) -> Result<Self, BadPath> {
        let given = given.trim().replace('\\', "/");
        let parts: Vec<_> = given.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let has_drive = matches!(given.as_bytes(), [_, b':', b'/', ..]);
        if given.starts_with('/')
            || has_drive
            || parts.contains(&"..")
            || parts.first() == Some(&"~")
        {
            return Err(BadPath::Outside);
        }
        // Windows drops a last dot or space, so that `.ssh.` would be `.ssh`.
        let is_odd = |part: &&str| {
            part.contains(is_forbidden) || part.ends_with('.') || part.trim() != *part
        };
        match parts.join("/") {
            path if path.is_empty() => Err(BadPath::Empty),
            path if path.chars().count() > MOST_CHARS => Err(BadPath::TooLong),
            _ if parts.iter().any(is_odd) => Err(BadPath::Character),
            _ if parts.iter().any(|part| is_sensitive(part)) => Err(BadPath::Sensitive),
            path => Ok(Self(path)),
        }
    }

    /// For a name that came with a file: its folders are dropped, and odd characters replaced.
    pub fn of_upload(name: &str) -> Result<Self, BadPath> {
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_forbidden, "_");
        Self::parse(&fitted(name.trim().trim_end_matches(['.', ' ']), ""))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last part.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Itself, and then `a-2.pdf`, `a-3.pdf` and so on.
    pub(super) fn alternatives(&self) -> impl Iterator<Item = Self> {
        let numbered = (2..).map(|number: u32| Self(fitted(&self.0, &format!("-{number}"))));
        std::iter::once(self.clone()).chain(numbered)
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether a file or folder called `name` usually holds secrets.
pub fn is_sensitive(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut rests = SENSITIVE_NAMES.split_whitespace().filter_map(|known| name.strip_prefix(known));
    rests.any(|rest| rest.is_empty() || rest.starts_with('.') || rest == "-wal")
        || SENSITIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn is_forbidden(c: char) -> bool {
    c.is_control() || FORBIDDEN.contains(c)
}

/// `path` with `mark` before its extension, shortened to the limit.
fn fitted(path: &str, mark: &str) -> String {
    let dot = path.rfind('.').filter(|dot| *dot > 0 && path.len() - dot <= 8);
    let (stem, extension) = path.split_at(dot.unwrap_or(path.len()));
    let (stem, _) = text::split_at_char(stem, MOST_CHARS - mark.len() - extension.len());
    format!("{stem}{mark}{extension}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_inside_and_names_no_secret() {
        let refused = [
            (BadPath::Outside, &["../a", "a/../../b", "..\\a", "/etc/passwd", "C:\\a", "~/a"][..]),
            (BadPath::Sensitive, &[".env", "a/.ENV.local", ".ssh/x", "credentials.json", "a.pem"]),
            (BadPath::Character, &[".ssh./x", "a\0b", "a\nb", "a.txt:b", ".env /x"]),
            (BadPath::Empty, &["", " ./ "]),
        ];
        for (why, paths) in refused {
            for path in paths {
                assert_eq!(FilePath::parse(path), Err(why), "{path:?}");
            }
        }
        for (given, path) in [("./笔记\\\\a b.md", "笔记/a b.md"), (".environment", ".environment")]
        {
            assert_eq!(FilePath::parse(given).unwrap().as_str(), path);
        }
    }

    #[test]
    fn an_uploads_name_is_mended_and_keeps_its_extension() {
        let name = |given: &str| FilePath::of_upload(given).unwrap().0;
        assert_eq!(name("C:\\fakepath\\年报 (1).pdf"), "年报 (1).pdf");
        assert_eq!(name("../../*ST 10:30\n.csv"), "_ST 10_30_.csv");
        let long = FilePath::of_upload(&format!("{}.xlsx", "息".repeat(300))).unwrap();
        let second = long.alternatives().nth(1).unwrap();
        assert!(second.0.ends_with("息-2.xlsx"));
        assert_eq!(FilePath::parse(&second.0), Ok(second));
    }
}
