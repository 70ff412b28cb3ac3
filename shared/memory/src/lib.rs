//! An owner's notes and memories, and searching them.

mod book;
mod recall;
mod search;
mod wording;

pub use book::{Added, Book, Edit, Memory, NewMemory, Refusal};
pub use recall::{Held, Recollection, without_recollection};
pub use search::{Query, minute};
