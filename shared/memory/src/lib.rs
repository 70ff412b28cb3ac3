//! An owner's notes and memories, and searching them.
