//! Every skill that a file describes, kept current for the turns.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::Mutex;
use xclaw_agent::{Catalog, Offer, Skill};
use xclaw_core::Settings;
use xclaw_core::db::Db;
use xclaw_core::http::Http;

use crate::manifest::{self, Manifest};
use crate::place::{Found, Place, off_thread};
use crate::python::{self, Failures};
use crate::settings::Host;
use crate::shelf::{self, Index};
use crate::{SkillError, SkillSettings, Summary, local};

/// How long a change by another process, or in the folder, may go unnoticed.
const FRESH_FOR: Duration = Duration::from_secs(3);
/// A turn goes on with the skills that it knows, rather than wait longer.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Library {
    pub(crate) host: Arc<Host>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    checked: Option<Timestamp>,
    readings: Readings,
    offer: Option<Arc<Offer>>,
    /// A Python skill is unavailable, which can change while its file does not.
    ailing: bool,
}

/// What the store and the folder last gave, and why they gave nothing newer.
#[derive(Clone, Default, PartialEq)]
struct Readings {
    index: Index,
    local: Vec<local::Entry>,
    faults: Vec<String>,
}

impl Library {
    pub fn new(own: SkillSettings, settings: &Settings, db: Db, http: Http) -> Arc<Self> {
        Arc::new(Self {
            host: Arc::new(Host::new(own, settings, db, http)),
            known: Mutex::default(),
        })
    }

    /// The groups of tools in `built_in`, and then each skill that a file describes.
    pub async fn list(&self, built_in: &[Skill]) -> Result<Vec<Summary>, SkillError> {
        let mut all = Vec::<Summary>::new();
        // Several crates add tools to one group.
        for part in built_in.iter().map(|group| Summary::of_group(group, &self.host)) {
            match all.iter_mut().find(|group| group.name == part.name) {
                Some(group) => group.tools.extend(part.tools),
                None => all.push(part),
            }
        }
        let found = python::complete(self.find().await?, &self.host, Failures::Retried).await;
        all.extend(found.iter().map(|found| Summary::of(found, &self.host)));
        Ok(all)
    }

    /// Removes an installed skill, or else deletes the one in `skills_dir`.
    pub async fn remove(&self, name: &str, built_in: &[Skill]) -> Result<Summary, SkillError> {
        let key = manifest::key(name);
        let is_meant = |found: &Found| {
            found.place.stem().into_iter().chain([found.name()]).any(|it| manifest::key(&it) == key)
        };
        let found = self.find().await?.into_iter().find(is_meant);
        let found = found.ok_or_else(|| {
            match built_in.iter().any(|it| manifest::key(it.name()) == key) {
                true => SkillError::BuiltIn(name.into()),
                false => SkillError::Unknown(name.into()),
            }
        })?;
        match found.place.clone() {
            Place::Installed(key) => shelf::set(&self.host.db, &key, None).await?,
            Place::Local(path) => off_thread(move || local::remove(&path)).await?,
            Place::BuiltIn(..) => return Err(SkillError::BuiltIn(found.name())),
        }
        self.expire().await;
        Ok(Summary::of(&found, &self.host))
    }

    /// Makes the next turn look again.
    pub(crate) async fn expire(&self) {
        self.known.lock().await.checked = None;
    }

    pub(crate) async fn find(&self) -> Result<Vec<Found>, SkillError> {
        let (index, local) = tokio::join!(shelf::index(&self.host.db), self.scan());
        Ok(Readings { index: index?, local: local?, faults: Vec::new() }.found())
    }

    async fn scan(&self) -> Result<Vec<local::Entry>, SkillError> {
        let folder = self.host.folder.clone();
        off_thread(move || local::scan(&folder)).await
    }

    async fn read_again(&self, last: &Readings) -> Readings {
        let (index, local) =
            tokio::join!(in_time(shelf::index(&self.host.db)), in_time(self.scan()));
        let faults = [
            ("the installed skills", index.as_ref().err()),
            ("`skills_dir`", local.as_ref().err()),
        ];
        let faults = faults
            .iter()
            .filter_map(|(what, why)| Some(format!("{what} cannot be read: {}", (*why)?)));
        Readings {
            faults: faults.collect(),
            index: index.unwrap_or_else(|_| last.index.clone()),
            local: local.unwrap_or_else(|_| last.local.clone()),
        }
    }

    /// Also says whether a Python skill is unavailable.
    async fn assemble(&self, readings: &Readings) -> (Offer, bool) {
        let faulty = |all: &[Found]| all.iter().filter(|found| found.manifest.is_err()).count();
        let found = readings.found();
        let unreadable = faulty(&found);
        let found = python::complete(found, &self.host, Failures::Remembered).await;
        let ailing = faulty(&found) > unreadable;
        let mut offer = Offer { skills: Vec::new(), warnings: readings.faults.clone() };
        for found in found {
            let name = found.name();
            match &found.manifest {
                Ok(manifest) => {
                    offer.skills.push(manifest.skill(&found.place, &self.host));
                    let warnings = manifest.warnings.iter();
                    offer.warnings.extend(warnings.map(|why| format!("skill `{name}`: {why}")));
                }
                Err(why) => offer.warnings.push(format!("skill `{name}` is not loaded: {why}")),
            }
        }
        (offer, ailing)
    }
}

#[async_trait]
impl Catalog for Library {
    async fn offer(&self) -> Arc<Offer> {
        let mut known = self.known.lock().await;
        let clock = self.host.db.clock();
        let is_fresh = |at| clock.now().duration_since(at).unsigned_abs() < FRESH_FOR;
        let is_stale = !known.checked.is_some_and(is_fresh);
        if is_stale {
            let readings = self.read_again(&known.readings).await;
            if readings != known.readings {
                (known.readings, known.offer) = (readings, None);
            }
            known.checked = Some(clock.now());
        }
        if let Some(offer) = known.offer.clone().filter(|_| !(is_stale && known.ailing)) {
            return offer;
        }
        let (offer, ailing) = self.assemble(&known.readings).await;
        let unchanged = known.offer.take().filter(|old| old.warnings == offer.warnings);
        known.ailing = ailing;
        known.offer.insert(unchanged.unwrap_or_else(|| offer.into())).clone()
    }
}

impl Readings {
    /// Of two with one name, the first loads. A built-in one gives way without a word.
    fn found(&self) -> Vec<Found> {
        let installed = self.index.0.iter().map(|(key, manifest)| Found {
            place: Place::Installed(key.clone()),
            manifest: Ok(manifest.clone()),
        });
        let local = self.local.iter().map(|(path, file)| Found {
            place: Place::Local(path.clone()),
            manifest: file.as_ref().map_err(String::clone).and_then(Manifest::read),
        });
        let (mut all, mut taken) = (Vec::new(), HashMap::new());
        for mut found in installed.chain(local).chain(Found::built_in()) {
            if found.manifest.is_ok() {
                let first =
                    taken.entry(manifest::key(&found.name())).or_insert(found.place.clone());
                let holder = match (&*first, &found.place) {
                    (first, own) if first == own => None,
                    (_, Place::BuiltIn(..)) => continue,
                    (Place::Local(path), _) => Some(path.display().to_string()),
                    _ => Some("an installed skill".into()),
                };
                if let Some(holder) = holder {
                    found.manifest = Err(format!("{holder} has the name `{}`", found.name()));
                }
            }
            all.push(found);
        }
        all
    }
}

async fn in_time<T>(read: impl Future<Output = Result<T, impl ToString>>) -> Result<T, String> {
    let read = tokio::time::timeout(PATIENCE, read).await.map_err(|_| "timed out")?;
    read.map_err(|why| why.to_string())
}
