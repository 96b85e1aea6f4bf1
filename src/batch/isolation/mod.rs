//! Process isolation: a model that crashes, hangs or exhausts memory fails alone.
//!
//! The *supervisor* keeps the record and loads no model. One *worker* process draws many models at once on its
//! thread pool, so small models pay for no process start, and a large one uses all cores.
//!
//! If the worker dies or exceeds a limit, each model that it was drawing is retried alone in a new worker. A model
//! that fails there too is recorded with the cause. Then a new worker continues with the rest.

mod process;
mod protocol;
mod supervisor;
mod worker;

pub use process::WorkerLimits;
