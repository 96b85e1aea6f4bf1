//! The `kawara` program.

fn main() {}
