//! Tables as people save them, and the price bars in them.
