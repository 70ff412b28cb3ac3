//! One thin binary per Lambda.
