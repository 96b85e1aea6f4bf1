//! `<visual>`: a primitive shape or a mesh file, placed on a link.

use super::element::{Element, parse_numbers};
use super::materials::Materials;
use crate::colour::Colour;
use crate::import::formats::{self, Format};
use crate::import::messages::Result;
use crate::import::{ImportError, Limit, ResolveError, plain};
use crate::math::{DVec3, Transform};
use crate::scene::{Material, Mesh, MeshData, Node, NodeId, Part, Scene, Shape};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

const SEGMENTS: u32 = 48;
const LEFT_OUT: &str = "the visual is left out";

/// The contents of a `<geometry>`, without its scale. Each group becomes one node.
type Geometry = Rc<[Group]>;

struct Group {
    geometry_from_mesh: Transform,
    parts: Vec<Piece>,
}

struct Piece {
    part: Part,
    /// The mesh to draw with the visual's material. `None` if the part has a material of its own, which it keeps.
    uncoloured: Option<Arc<Mesh>>,
}

/// Builds each shape, and reads each mesh file, once.
pub(super) struct Visuals<'a> {
    materials: Materials<'a>,
    shapes: HashMap<String, Geometry>,
    by_reference: HashMap<&'a str, Geometry>,
    by_path: HashMap<PathBuf, Geometry>,
    /// The double-sided copy of each material, by the original's address.
    double_sided: HashMap<usize, Arc<Material>>,
}

impl<'a> Visuals<'a> {
    pub fn new(robot: Element<'a>) -> Result<Self> {
        Ok(Self {
            materials: Materials::read(robot)?,
            shapes: HashMap::new(),
            by_reference: HashMap::new(),
            by_path: HashMap::new(),
            double_sided: HashMap::new(),
        })
    }

    /// Adds a visual's nodes under its link. They have no names, so they inherit the link's.
    pub fn add(&mut self, visual: Element<'a>, scene: &mut Scene, link: NodeId) -> Result<()> {
        let Some(element) = visual.child("geometry").and_then(|it| it.elements().next()) else {
            visual.warn("a <visual> has no geometry");
            return Ok(());
        };
        let (geometry, scale) = self.geometry(element, scene)?;
        let link_from_geometry = visual.origin()? * Transform::from_scale(scale);
        let mut pieces = geometry.iter().flat_map(|group| &group.parts);
        let instances = geometry.len() + pieces.clone().count();
        visual.context.spend(Limit::Instances, instances)?;

        let needs_material = pieces.any(|piece| piece.uncoloured.is_some());
        let mut material = needs_material.then(|| self.materials.of(visual)).flatten();
        // Winding is often inconsistent in mesh files.
        if element.tag() == "mesh" {
            material = material.map(|material| self.double_sided(&material));
        }
        let part = |piece: &Piece| match (&piece.uncoloured, &material) {
            (Some(mesh), Some(material)) => Part {
                mesh: mesh.clone(),
                material: material.clone(),
                ..piece.part.clone()
            },
            _ => piece.part.clone(),
        };
        for group in geometry.iter() {
            let node = Node {
                transform: link_from_geometry * group.geometry_from_mesh,
                parts: group.parts.iter().map(part).collect(),
                ..Node::default()
            };
            scene.add_under(link, node);
        }
        Ok(())
    }

    fn double_sided(&mut self, material: &Arc<Material>) -> Arc<Material> {
        let copy = || {
            Arc::new(Material {
                double_sided: true,
                ..Material::clone(material)
            })
        };
        let entry = self.double_sided.entry(Arc::as_ptr(material).addr());
        entry.or_insert_with(copy).clone()
    }

    /// A geometry and its scale. Boxes, cylinders and spheres are scaled from unit shapes, so they share meshes.
    fn geometry(&mut self, element: Element<'a>, scene: &Scene) -> Result<(Geometry, DVec3)> {
        let length = |name| element.lengths(name).map(|[length]| length);
        let (shape, scale) = match element.tag() {
            "mesh" => return Ok((self.mesh(element)?, mesh_scale(element)?)),
            "box" => (
                Shape::Box { size: DVec3::ONE },
                element.lengths("size")?.into(),
            ),
            "sphere" => (
                Shape::Sphere {
                    radius: 1.0,
                    segments: SEGMENTS,
                },
                DVec3::splat(length("radius")?),
            ),
            "cylinder" => (
                Shape::Cylinder {
                    radius: 1.0,
                    height: 1.0,
                    segments: SEGMENTS,
                },
                DVec3::splat(length("radius")?).with_z(length("length")?),
            ),
            "capsule" => (
                Shape::Capsule {
                    radius: length("radius")?,
                    height: length("length")?,
                    segments: SEGMENTS,
                },
                DVec3::ONE,
            ),
            other => {
                element.warn(format_args!(
                    "<{other:.80}> is not a box, cylinder, sphere, capsule or mesh; {LEFT_OUT}"
                ));
                return Ok(Default::default());
            }
        };
        let key = format!("{shape:?}");
        if !self.shapes.contains_key(&key) {
            element.context.spend_on_generated(shape.most_triangles())?;
        }
        let build = || {
            let material = Material::new(Default::default(), plain::grey());
            let part = Part::new(shape.mesh_in(scene.axes), material);
            let uncoloured = Some(part.mesh.clone());
            Rc::from([Group {
                geometry_from_mesh: Transform::IDENTITY,
                parts: vec![Piece { part, uncoloured }],
            }])
        };
        Ok((self.shapes.entry(key).or_insert_with(build).clone(), scale))
    }

    fn mesh(&mut self, element: Element<'a>) -> Result<Geometry> {
        let reference = element.required("filename")?;
        if let Some(geometry) = self.by_reference.get(reference) {
            return Ok(geometry.clone());
        }
        let context = element.context;
        let path = match context.find(element, reference) {
            Err(error) if needs_an_option(&error) => return Err(error),
            found => context.tolerate(found, LEFT_OUT)?,
        };
        let mut geometry = Geometry::default();
        if let Some(path) = path {
            if !self.by_path.contains_key(&path) {
                let read = context.tolerate(read_mesh(element, &path), LEFT_OUT)?;
                self.by_path.insert(path.clone(), read.unwrap_or_default());
            }
            geometry = self.by_path[&path].clone();
        }
        self.by_reference.insert(reference, geometry.clone());
        Ok(geometry)
    }
}

/// Whether a mesh probably exists, and the user has to say where it is or allow its folder. That affects many
/// meshes, so it is an error. An absolute path is more likely to be from the author's own machine.
fn needs_an_option(error: &ImportError) -> bool {
    match error {
        ImportError::Reference {
            source, reference, ..
        } => match source {
            ResolveError::UnknownPackage(_) => true,
            ResolveError::Outside(_) => {
                !reference.starts_with('/') && !reference.starts_with("file:")
            }
            _ => false,
        },
        _ => false,
    }
}

fn mesh_scale(mesh: Element) -> Result<DVec3> {
    Ok(match mesh.attribute("scale").and_then(parse_numbers) {
        Some([uniform]) => DVec3::splat(uniform),
        None => mesh.numbers("scale")?.map_or(DVec3::ONE, DVec3::from),
    })
}

/// The meshes of a file, in its own axes and in metres. Its up axis, lights, cameras and animations are ignored.
fn read_mesh(element: Element, path: &Path) -> Result<Geometry> {
    let context = element.context.in_file(path);
    let Format::Model(reader) = Format::of(path)? else {
        return Err(context.invalid("", "a robot or a scene file cannot be a link's mesh"));
    };
    let model = formats::read_model(reader, &context, &context.read_path(path)?)?.scene;
    let is_stl = (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case("stl"));
    let piece = |part: &Part| {
        let Part { mesh, material, .. } = part;
        let is_default = material.name.is_empty()
            && material.maps().next().is_none()
            && [Colour::WHITE, plain::grey()].contains(&material.base);
        let uncoloured = match mesh.colours() {
            [] => is_default.then(|| mesh.clone()),
            // The colour of an STL file is usually its exporter's default.
            _ if is_stl => without_colours(mesh).map(Arc::new),
            _ => None,
        };
        let part = part.clone();
        Piece { part, uncoloured }
    };
    let transforms = model.world_transforms();
    let drawn = model.nodes().filter(|(_, node)| !node.parts.is_empty());
    let group = |(id, node): (NodeId, &Node)| Group {
        geometry_from_mesh: transforms[id.index()],
        parts: node.parts.iter().map(piece).collect(),
    };
    Ok(drawn.map(group).collect())
}

fn without_colours(mesh: &Mesh) -> Option<Mesh> {
    let data = MeshData {
        indices: mesh.indices().to_vec(),
        positions: mesh.positions().to_vec(),
        normals: mesh.normals().to_vec(),
        ..MeshData::default()
    };
    Mesh::new(data).ok()
}
