//! All tests, in one binary so that they link once. Each subject has a module.

mod animation;
mod framing;
#[cfg(feature = "output")]
mod output_files;
