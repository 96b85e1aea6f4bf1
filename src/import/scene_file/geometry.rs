//! Primitive shapes, inline meshes, terrain and the shadow-catching ground.

use super::material::Materials;
use super::table::Table;
use super::value::Value;

use crate::import::messages::Result;
use crate::import::{Limit, textures};
use crate::math::{Axes, DVec3, Vec3};
use crate::scene::{
    AlphaMode, Framing, Mesh, MeshData, Node, Noise, Scene, Shape, Terrain, Topology, ramp,
};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A cache of the shapes made so far, so that equal shapes share a mesh.
#[derive(Default)]
pub(super) struct Shapes(BTreeMap<String, Arc<Mesh>>);

impl Shapes {
    pub fn read(&mut self, table: &mut Table, axes: Axes) -> Result<Arc<Mesh>> {
        let shape = shape(table)?;
        let cache_key = format!("{shape:?}");
        if !self.0.contains_key(&cache_key) {
            table
                .value
                .document
                .context
                .spend_on_generated(shape.most_triangles())?;
        }
        Ok(self
            .0
            .entry(cache_key)
            .or_insert_with(|| shape.mesh_in(axes).into())
            .clone())
    }
}

fn shape(table: &mut Table) -> Result<Shape> {
    let names = [
        "box", "plane", "disc", "sphere", "cylinder", "capsule", "cone", "torus", "lathe",
    ];
    let name = table.read_type(&names.map(|name| (name, name)))?;
    match name {
        "box" => {
            return Ok(Shape::Box {
                size: size(table)?.into(),
            });
        }
        "plane" => {
            return Ok(Shape::Plane {
                size: size(table)?.into(),
            });
        }
        _ => {}
    }
    let segments = table
        .read("segments", |value| {
            value.integer_in(3..=Shape::MAX_SEGMENTS)
        })?
        .unwrap_or(48);
    let mut length = |key, default| {
        table
            .read(key, Value::positive)
            .map(|length| length.unwrap_or(default))
    };
    Ok(match name {
        "disc" => Shape::Disc {
            radius: length("radius", 0.5)?,
            segments,
        },
        "sphere" => Shape::Sphere {
            radius: length("radius", 0.5)?,
            segments,
        },
        "cylinder" => Shape::Cylinder {
            radius: length("radius", 0.5)?,
            height: length("height", 1.0)?,
            segments,
        },
        "capsule" => Shape::Capsule {
            radius: length("radius", 0.5)?,
            height: length("height", 1.0)?,
            segments,
        },
        "cone" => Shape::Cone {
            radius: length("radius", 0.5)?,
            height: length("height", 1.0)?,
            segments,
        },
        "torus" => {
            let radius = length("radius", 0.5)?;
            Shape::Torus {
                radius,
                tube_radius: length("tube_radius", radius / 4.0)?,
                segments,
            }
        }
        _ => {
            let points = table.require("profile")?;
            let profile = points.list(Value::pair)?;
            if profile.len() < 2 || profile.iter().any(|point| point.x < 0.0) {
                return Err(points
                    .error("a profile is two or more [radius, y] points, with no radius below 0"));
            }
            Shape::Lathe { profile, segments }
        }
    })
}

fn size<const N: usize>(table: &mut Table) -> Result<[f64; N]> {
    Ok(table
        .read("size", |value| value.one_or_array(Value::positive))?
        .unwrap_or([1.0; N]))
}

pub(super) fn mesh<'a>(table: &mut Table<'a>, materials: &mut Materials<'a>) -> Result<Node> {
    let positions = table
        .require("positions")?
        .list(|value| Ok(value.vector()?.as_vec3()))?;
    let vertices = positions.len();
    let index = |value: Value| value.integer_in(0..=(vertices - 1) as u32);
    let primitives = table.require_one_of(&["triangles", "lines", "points"])?;
    let (topology, indices) = match primitives.key {
        "triangles" => (
            Topology::Triangles,
            primitives
                .list(|item| item.array::<_, 3>(index))?
                .into_flattened(),
        ),
        "lines" => (
            Topology::Lines,
            primitives
                .list(|item| item.array::<_, 2>(index))?
                .into_flattened(),
        ),
        _ => (Topology::Points, primitives.list(index)?),
    };
    table
        .value
        .document
        .context
        .spend(Limit::Triangles, indices.len() / topology.corners())?;
    let normals = attribute(table, "normals", vertices, |value| {
        Ok(value.direction()?.as_vec3())
    })?;
    let uvs = attribute(table, "uvs", vertices, |value| Ok(value.pair()?.as_vec2()))?;
    let colours = attribute(table, "colours", vertices, |value| {
        Ok(value.colour()?.to_array())
    })?;

    let mut material = materials.of(table)?;
    if material.alpha == AlphaMode::Opaque && colours.iter().any(|colour| colour[3] < 1.0) {
        Arc::make_mut(&mut material).alpha = AlphaMode::Blend;
    }
    let data = MeshData {
        topology,
        indices,
        positions,
        normals,
        uv_sets: vec![uvs],
        colours,
        ..MeshData::default()
    };
    Ok(Node::mesh(
        Mesh::new(data).map_err(|error| table.value.error(error))?,
        material,
    ))
}

/// A vertex attribute: one item for each vertex, or none if the key is absent.
fn attribute<T>(
    table: &mut Table,
    key: &'static str,
    vertices: usize,
    read: fn(Value) -> Result<T>,
) -> Result<Vec<T>> {
    match table.get(key) {
        Some(list) if list.items().len() == vertices => list.list(read),
        Some(list) => Err(list.expected(format_args!(
            "one item for each of the {vertices} positions"
        ))),
        None => Ok(Vec::new()),
    }
}

pub(super) fn terrain<'a>(
    table: &mut Table<'a>,
    materials: &mut Materials<'a>,
    axes: Axes,
) -> Result<Node> {
    let context = &table.value.document.context;
    let spend = |[columns, rows]: [u32; 2]| {
        context.spend_on_generated(2 * u64::from(columns) * u64::from(rows))
    };
    let size = table
        .read("size", |value| value.array(Value::not_negative))?
        .map(|size| (axes.world_from_upright().transpose() * DVec3::from(size)).abs())
        .unwrap_or([100.0, 10.0, 100.0].into());
    let terrain = if let Some(file) = table.get("image") {
        table.set_type_name("from an image");
        let image = textures::picture(context, file.place(), file.text()?)?;
        spend([image.width(), image.height()])?;
        Terrain::from_image(&image, size)
    } else {
        let mut noise = Noise::default();
        table.set("seed", &mut noise.seed, Value::seed)?;
        table.set("hills", &mut noise.hills, Value::positive)?;
        table.set("octaves", &mut noise.octaves, |value| {
            value.integer_in(1..=16)
        })?;
        table.set("roughness", &mut noise.roughness, Value::fraction)?;
        table.set("coast", &mut noise.coast, Value::fraction)?;
        table.set("ridges", &mut noise.ridges, Value::fraction)?;
        let grid = table
            .read("grid", |value| {
                value.one_or_array(|side| side.integer_in(2..=Terrain::MAX_SIDE))
            })?
            .unwrap_or([129; 2]);
        spend(grid)?;
        Terrain::from_noise(&noise, grid, size)
    };
    let terrain = terrain.map_err(|error| table.value.error(error))?;

    let by_height = table.read("colours", |list| list.list(Value::colour))?;
    let cliff = table.read("cliff_colour", Value::colour)?;
    let cliff_angle = table
        .read("cliff_angle", |value| value.angle(90.0))?
        .unwrap_or(40f64.to_radians());
    let mesh = if by_height.is_some() || cliff.is_some() {
        let by_height = by_height.unwrap_or_default();
        let cos_cliff_angle = libm::cos(cliff_angle) as f32;
        terrain.painted_mesh(|position: Vec3, normal: Vec3| {
            let colour = ramp::colour(
                &by_height,
                position.y / (size.y as f32).max(f32::MIN_POSITIVE),
            );
            // The weight is 0.5 at the cliff angle, and changes quickly around it.
            let cliff_weight = 0.5 + (cos_cliff_angle - normal.y) * 8.0;
            ramp::colour(&[colour, cliff.unwrap_or(colour)], cliff_weight)
        })
    } else {
        terrain.mesh()
    };
    Ok(Node {
        terrain: Some(Arc::new(terrain)),
        ..Node::mesh(mesh, materials.of(table)?)
    })
}

/// Adds a shadow-catching ground plane under the whole scene.
pub(super) fn ground(table: &mut Table, scene: &mut Scene) -> Result<()> {
    scene.set_time(0.0);
    let mut ground = Framing::of(scene).ground();
    let height = &mut ground.transform.translation[scene.axes.up().max_position()];
    table.set("height", height, Value::number)?;
    for part in &mut ground.parts {
        table.set("size", &mut part.mesh, |value| {
            Ok(Shape::Plane {
                size: value.one_or_array(Value::positive)?.into(),
            }
            .mesh_in(scene.axes)
            .into())
        })?;
        table.set_f32(
            "opacity",
            &mut Arc::make_mut(&mut part.material).base.a,
            Value::fraction,
        )?;
    }
    scene.add(ground);
    Ok(())
}
