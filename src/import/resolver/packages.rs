//! ROS packages: folders that `package://NAME/PATH` refers to by name.

use super::search::{self, Tree};
use super::{Found, ResolveError};
use std::io::Read;
use std::path::Path;

pub(super) const MANIFEST: &str = "package.xml";

/// A manifest is a few kilobytes. No more of it is read.
const MAX_MANIFEST_SIZE: u64 = 1 << 16;

/// The package's name and the path in it, if `reference` is a `package://` URI.
pub(super) fn split_uri(reference: &str) -> Option<(&str, &str)> {
    const SLASHES: [char; 2] = ['/', '\\'];
    let (scheme, rest) = search::without_quotes(reference.trim()).split_once(':')?;
    let (name, path) = rest.trim_start_matches(SLASHES).split_once(SLASHES)?;
    (scheme.eq_ignore_ascii_case("package")).then(|| (name, path.trim_start_matches(SLASHES)))
}

pub(super) fn is_urdf(file: &Path) -> bool {
    (file.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("urdf"))
}

/// Finds any reference that the file `from`, in `folder`, makes. It never leaves the tree.
///
/// A package is a folder that encloses `from` and has that name, in its manifest or as its own. It may also be a
/// subfolder of an enclosing folder, as in a workspace.
pub(super) fn find(
    tree: &impl Tree,
    reference: &str,
    from: &Path,
    folder: &Path,
) -> Result<Found, ResolveError> {
    let Some((name, path)) = split_uri(reference) else {
        return search::find(tree, reference, folder);
    };
    let mut is_in_other_package = false;
    for ancestor in (folder.ancestors()).take_while(|it| it.starts_with(tree.base())) {
        let manifest = tree.file(&ancestor.join(MANIFEST)).ok();
        let has_name = |manifest: &Path| stated_name(tree, manifest).is_some_and(|it| it == name);
        if ancestor.ends_with(name) || manifest.as_deref().is_some_and(has_name) {
            let found = search::find_exactly(tree, path, ancestor);
            // A package often has a subfolder with the package's own name.
            if found.is_ok() {
                return found;
            } else if manifest.is_some() {
                return search::find(tree, path, ancestor);
            }
        }
        if let Ok(found) = search::find_exactly(tree, &format!("{name}/{path}"), ancestor) {
            return Ok(found);
        }
        is_in_other_package |= manifest.is_some();
    }
    let unknown = ResolveError::UnknownPackage(name.into());
    // An arm and its gripper may both have a `meshes/base.stl`, so a guess would draw the wrong one.
    if is_in_other_package && is_urdf(from) {
        return Err(unknown);
    }
    search::find(tree, reference, folder).map_err(|_| unknown)
}

/// The `<name>` in a manifest.
fn stated_name(tree: &impl Tree, manifest: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let (_, contents) = tree.open(manifest).ok()?;
    (contents.take(MAX_MANIFEST_SIZE).read_to_end(&mut bytes)).ok()?;
    let text = crate::import::context::text(&bytes);
    let document = roxmltree::Document::parse(text.trim()).ok()?;
    let mut children = document.root_element().children();
    let name = children.find(|child| child.has_tag_name("name"))?;
    Some(name.text()?.trim().into())
}
