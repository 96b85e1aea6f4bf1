//! The facts that `info` reports. The names of the fields are the keys of its JSON.

use crate::cli::options::joints::{NamedRobot, named_robots};
use crate::import::Loaded;
use crate::math::{DVec3, Lens, Span};
use crate::scene::{AlphaMode, JointKind, LightKind, Map, Topology};
use crate::shading::Shading;
use crate::{Material, Node, Scene};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

#[derive(Serialize)]
pub struct Summary<'a> {
    pub input: String,
    pub handedness: String,
    pub up_axis: String,
    pub bounds: Option<Extent>,
    pub counts: Counts,
    pub nodes: Vec<NodeInfo<'a>>,
    pub materials: Vec<MaterialInfo<'a>>,
    pub cameras: Vec<CameraInfo<'a>>,
    pub lights: Vec<LightInfo<'a>>,
    pub animations: Vec<AnimationInfo<'a>>,
    pub joints: Vec<JointInfo<'a>>,
    pub files: Vec<String>,
    pub repairs: Vec<String>,
}

#[derive(Serialize)]
pub struct Extent {
    pub min: DVec3,
    pub max: DVec3,
    pub size: DVec3,
}

/// What is drawn counts once for each instance; what is stored (meshes, vertices, textures) counts once.
#[derive(Default, Serialize)]
pub struct Counts {
    pub nodes: u64,
    pub objects: u64,
    #[serde(flatten)]
    pub drawn: Primitives,
    pub meshes: u64,
    pub vertices: u64,
    pub textures: u64,
    pub texels: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Primitives {
    pub triangles: u64,
    pub lines: u64,
    pub points: u64,
    pub particles: u64,
}

#[derive(Serialize)]
pub struct NodeInfo<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    #[serde(flatten)]
    pub drawn: Primitives,
    pub materials: Vec<usize>,
    pub camera: bool,
    pub light: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<i32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

#[derive(Serialize)]
pub struct MaterialInfo<'a> {
    pub name: &'a str,
    pub shading: &'static str,
    pub colour: String,
    pub alpha: &'static str,
    pub double_sided: bool,
    pub maps: BTreeMap<&'static str, [u32; 2]>,
}

#[derive(Serialize)]
pub struct CameraInfo<'a> {
    pub name: &'a str,
    pub node: usize,
    pub eye: DVec3,
    pub forward: DVec3,
    pub lens: &'static str,
    /// Degrees for a perspective projection, metres for an orthographic one.
    pub vertical: Option<f64>,
    pub horizontal: Option<f64>,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

#[derive(Serialize)]
pub struct LightInfo<'a> {
    pub name: &'a str,
    pub node: usize,
    pub kind: &'static str,
    pub intensity: f32,
    pub shadows: bool,
}

#[derive(Serialize)]
pub struct AnimationInfo<'a> {
    pub name: &'a str,
    pub seconds: f64,
    pub channels: usize,
    pub playing: bool,
}

/// A robot's joint that can move.
#[derive(Serialize)]
pub struct JointInfo<'a> {
    /// As `--joints` takes it.
    pub name: String,
    pub kind: &'static str,
    /// The name of the link that it moves.
    pub link: &'a str,
    pub position: &'a [f64],
    pub limits: Option<[f64; 2]>,
    pub mimics: Option<&'a str>,
}

impl<'a> Summary<'a> {
    pub fn of(input: &Path, loaded: &'a Loaded) -> Self {
        let scene = &loaded.scene;
        let (materials, nodes) = materials_and_nodes(scene);
        let counts = counts(scene, &materials, &nodes);
        let bounds = Some(scene.tight_bounds()).filter(|bounds| !bounds.is_empty());
        let animation = |animation: &'a crate::scene::Animation| AnimationInfo {
            name: &animation.name,
            seconds: animation.duration(),
            channels: animation.channels.len(),
            playing: animation.playing,
        };
        Self {
            input: input.display().to_string(),
            handedness: format!("{:?}", scene.axes.handedness).to_lowercase(),
            up_axis: format!("{:?}", scene.axes.up).to_lowercase(),
            bounds: bounds.map(|bounds| Extent {
                min: bounds.min,
                max: bounds.max,
                size: bounds.size(),
            }),
            counts,
            nodes,
            materials: materials.into_iter().map(material_info).collect(),
            cameras: cameras(scene),
            lights: scene
                .nodes()
                .filter_map(|(id, node)| light_info(id.index(), node))
                .collect(),
            animations: scene.animations.iter().map(animation).collect(),
            joints: joints(scene),
            files: loaded
                .files
                .iter()
                .map(|file| file.display().to_string())
                .collect(),
            repairs: loaded.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

/// Materials are numbered in the order that the nodes first use them.
fn materials_and_nodes(scene: &Scene) -> (Vec<&Material>, Vec<NodeInfo<'_>>) {
    let mut materials = Vec::new();
    let mut numbers = BTreeMap::new();
    let mut nodes = Vec::new();
    for (id, node) in scene.nodes() {
        let mut drawn = Primitives::default();
        for part in &node.parts {
            let count = match part.mesh.topology() {
                Topology::Triangles => &mut drawn.triangles,
                Topology::Lines => &mut drawn.lines,
                Topology::Points => &mut drawn.points,
            };
            *count += part.mesh.primitive_count() as u64;
        }
        drawn.particles = node
            .particles
            .as_ref()
            .map_or(0, |particles| particles.sprites.len() as u64);
        let of_particles = node.particles.iter().map(|particles| &particles.material);
        let mut used = BTreeSet::new();
        for material in node
            .parts
            .iter()
            .map(|part| &part.material)
            .chain(of_particles)
        {
            used.insert(*numbers.entry(Arc::as_ptr(material)).or_insert_with(|| {
                materials.push(&**material);
                materials.len() - 1
            }));
        }
        nodes.push(NodeInfo {
            name: &node.name,
            parent: scene.parent(id).map(|parent| parent.index()),
            drawn,
            materials: used.into_iter().collect(),
            camera: node.camera.is_some(),
            light: node.light.is_some(),
            label: node.label,
            hidden: node.hidden,
        });
    }
    (materials, nodes)
}

fn counts(scene: &Scene, materials: &[&Material], nodes: &[NodeInfo]) -> Counts {
    let parts = || scene.nodes().flat_map(|(_, node)| &node.parts);
    let meshes: BTreeMap<_, _> = parts()
        .map(|part| (Arc::as_ptr(&part.mesh), part.mesh.positions().len()))
        .collect();
    let maps = materials.iter().flat_map(|material| maps(material));
    let textures: BTreeMap<_, _> = maps
        .map(|(_, map)| (Arc::as_ptr(&map.texture), map.texture.size()))
        .collect();
    let total = |count: fn(&Primitives) -> u64| {
        scene
            .visible_nodes()
            .map(|(id, _)| count(&nodes[id.index()].drawn))
            .sum()
    };
    Counts {
        nodes: nodes.len() as u64,
        objects: scene
            .visible_nodes()
            .map(|(_, node)| node.parts.len() as u64)
            .sum(),
        drawn: Primitives {
            triangles: total(|drawn| drawn.triangles),
            lines: total(|drawn| drawn.lines),
            points: total(|drawn| drawn.points),
            particles: total(|drawn| drawn.particles),
        },
        meshes: meshes.len() as u64,
        vertices: meshes.values().sum::<usize>() as u64,
        textures: textures.len() as u64,
        texels: textures
            .values()
            .map(|&[width, height]| u64::from(width) * u64::from(height))
            .sum(),
    }
}

fn maps(material: &Material) -> impl Iterator<Item = (&'static str, &Map)> {
    let maps = [
        ("base", &material.base_map),
        ("opacity", &material.opacity_map),
        ("emissive", &material.emissive_map),
        ("finish", &material.reflectance_map),
        ("normal", &material.normal_map),
        ("occlusion", &material.occlusion_map),
    ];
    maps.into_iter()
        .filter_map(|(name, map)| Some((name, map.as_ref()?)))
}

fn material_info(material: &Material) -> MaterialInfo<'_> {
    MaterialInfo {
        name: &material.name,
        shading: match material.shading {
            Shading::Unlit => "unlit",
            Shading::Lambert => "lambert",
            Shading::Phong { .. } => "phong",
            Shading::Blinn { .. } => "blinn",
            Shading::Gouraud { .. } => "gouraud",
            Shading::MetallicRoughness { .. } => "metallic-roughness",
            Shading::ShadowCatcher => "shadow-catcher",
            _ => "custom",
        },
        colour: crate::cli::terminal::hex(material.base),
        alpha: match material.alpha {
            AlphaMode::Opaque => "opaque",
            AlphaMode::Mask(_) => "mask",
            AlphaMode::Blend => "blend",
            AlphaMode::Add => "add",
        },
        double_sided: material.double_sided,
        maps: maps(material)
            .map(|(name, map)| (name, map.texture.size()))
            .collect(),
    }
}

fn cameras(scene: &Scene) -> Vec<CameraInfo<'_>> {
    let info = |(id, camera): (crate::NodeId, crate::Camera)| {
        let (lens, span, unit) = match camera.lens {
            Lens::Perspective(span) => ("perspective", Some(span), 1f64.to_degrees()),
            Lens::Orthographic(span) => ("orthographic", Some(span), 1.0),
            Lens::Calibrated { .. } => ("calibrated", None, 1.0),
        };
        CameraInfo {
            name: scene.node(id).map_or("", |node| &node.name),
            node: id.index(),
            eye: camera.eye(),
            forward: camera.world_from_view.z_axis,
            lens,
            vertical: if let Some(Span::Vertical(span) | Span::Fit { vertical: span, .. }) = span {
                Some(span * unit)
            } else {
                None
            },
            horizontal: if let Some(Span::Horizontal(span)) = span {
                Some(span * unit)
            } else {
                None
            },
            near: camera.near,
            far: camera.far,
        }
    };
    scene.cameras().map(info).collect()
}

fn joints(scene: &Scene) -> Vec<JointInfo<'_>> {
    let mut joints = Vec::new();
    for NamedRobot { robot, prefix, .. } in named_robots(scene) {
        let links: Vec<_> = robot.links().map(|(name, _)| name).collect();
        let movable = robot
            .joints()
            .iter()
            .filter(|it| it.kind != JointKind::Fixed);
        joints.extend(movable.map(|joint| JointInfo {
            name: format!("{prefix}{}", joint.name),
            kind: joint.kind.name(),
            link: links[joint.child],
            position: robot.position(&joint.name).unwrap_or_default(),
            limits: joint.limits,
            mimics: joint.mimic.map(|it| &*robot.joints()[it.joint].name),
        }));
    }
    joints
}

fn light_info(index: usize, node: &Node) -> Option<LightInfo<'_>> {
    let light = node.light.as_ref()?;
    let kind = match light.kind {
        LightKind::Ambient => "ambient",
        LightKind::Directional { .. } => "directional",
        LightKind::Point { .. } => "point",
        LightKind::Spot { .. } => "spot",
    };
    Some(LightInfo {
        name: &node.name,
        node: index,
        kind,
        intensity: light.colour.max_element(),
        shadows: light.shadows,
    })
}
