//! Call ids that every provider accepts, for a history that any provider may have written.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// OpenAI's limit in Chat Completions, which is the lowest.
const LONGEST: usize = 40;

/// An id depends only on what precedes it, so a growing history keeps its cache and signatures.
#[derive(Default)]
pub(super) struct CallIds<'a> {
    used: HashSet<Cow<'a, str>>,
    replaced: HashMap<&'a str, String>,
}

impl<'a> CallIds<'a> {
    pub(super) fn of_call(&mut self, id: &'a str) -> Cow<'a, str> {
        let valid = (1..=LONGEST).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        if valid && self.used.insert(id.into()) {
            return id.into();
        }
        let mut number = self.used.len();
        loop {
            let fresh = format!("call_x{number}");
            if self.used.insert(fresh.clone().into()) {
                self.replaced.insert(id, fresh.clone());
                return fresh.into();
            }
            number += 1;
        }
    }

    /// The id that the latest call with this id was given.
    pub(super) fn of_result(&self, id: &'a str) -> Cow<'a, str> {
        self.replaced.get(id).map_or(id.into(), |fresh| fresh.clone().into())
    }
}
