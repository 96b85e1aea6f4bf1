//! The tests that hold goldens, as a binary small enough to build twice more for another architecture.

#[path = "../tests/suite/gallery.rs"]
mod gallery;
#[path = "../tests/suite/same_bits.rs"]
mod same_bits;
