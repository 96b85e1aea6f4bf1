//! The steps from a `.dae` file to a scene.

use super::library::Library;
use super::plan::Plan;
use super::{animation, assemble};
use crate::import::Loaded;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::optics::check_cameras_and_lights;

/// Reads a `.dae` file, and the other files that it refers to.
pub(in crate::import) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded> {
    let texts = typed_arena::Arena::new();
    let library = Library::open(context, bytes, &texts)?;
    let root = library.root();
    let plan = Plan::new(root)?;
    let (mut scene, placements) = assemble::scene(&plan)?;
    animation::read(&mut scene, &plan, &placements)?;
    scene.select_default_animations();
    library.report_repairs();
    check_cameras_and_lights(context, &mut scene);
    Ok(scene.into())
}
