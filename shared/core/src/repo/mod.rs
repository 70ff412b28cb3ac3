//! Typed repositories, written once over [`Db`](crate::db::Db). `docs/storage.md` lists the keys.

pub mod files;
pub mod links;
pub mod logins;
pub mod owners;
pub mod rate;
pub mod sessions;
pub mod space;
pub mod tasks;
pub mod usage;
pub mod users;
