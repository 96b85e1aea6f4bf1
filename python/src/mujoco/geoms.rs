//! From one geom to the nodes that draw it.

use super::appearance::Appearance;
use super::assets::mesh_data;
use super::plane;
use super::primitives::{Divisions, Primitive, wireframe};
use super::records::{Geom, Kind};
use super::snapshot::{Flex, Geometry};
use super::translate::Translation;
use kawara::math::{DQuat, DVec3, Transform};
use kawara::scene::{MeshError, Topology};
use kawara::{Material, Mesh, Node};
use std::f64::consts::PI;
use std::sync::Arc;

/// A round primitive gets enough slices that its edges are at most this many pixels inside the circle.
const MAX_ERROR: f64 = 0.08;
/// A straight side gets enough divisions that each is at most this many pixels long.
const MAX_LENGTH: f64 = 8.0;

/// A primitive's level of detail.
#[derive(Clone, Copy)]
struct Detail {
    /// Pixels for each metre. Infinity gives MuJoCo's own divisions.
    resolution: f64,
    sphere: Divisions,
    /// Multiplies the radius, so that fewer slices cover the same area.
    growth: f64,
}

impl Translation<'_> {
    pub fn add_geom(
        &mut self,
        geom: &Geom,
        geometry: &Geometry,
        appearance: Appearance,
    ) -> Result<(), MeshError> {
        let material = self.material(Appearance {
            mirror: 0.0,
            ..appearance
        });
        let pose = geom.world_from_geom;
        let size = geom.size.as_dvec3();
        let scaled = |scale: DVec3| pose * Transform::from_scale(scale);
        let along_z = |z: f64, scale: DVec3| {
            pose * Transform::from_translation(DVec3::Z * z) * Transform::from_scale(scale)
        };
        let detail = self.detail(
            pose.translation,
            size.max_element(),
            match geom.kind {
                Kind::Ellipsoid => size.max_element(),
                _ => size.x.max(size.y),
            },
        );
        let radii = size.truncate() * detail.growth;

        match (geom.kind, geometry) {
            // A skin's vertices are in world space.
            (Kind::Skin, Geometry::Mesh(mesh)) => {
                self.add_mesh(mesh.clone(), &material, Transform::IDENTITY)
            }
            (_, Geometry::Mesh(mesh)) => self.add_mesh(mesh.clone(), &material, pose),
            (_, Geometry::Flex(flex)) => self.add_flex(flex, size.x, appearance)?,
            (Kind::Plane, _) => {
                let primitive = match appearance.lighting {
                    Some(_) => plane::grid(geom, self.snapshot, self.visual),
                    None => plane::outline(geom, self.visual),
                };
                let material = self.material(appearance);
                self.add(primitive, &material, pose);
            }
            (Kind::Ellipsoid, _) => self.add(
                Primitive::Sphere(detail.sphere),
                &material,
                scaled(size * detail.growth),
            ),
            (Kind::Capsule, _) => {
                self.add(
                    self.cylinder(detail, size, false),
                    &material,
                    scaled(radii.extend(size.z)),
                );
                let radius = radii.element_sum() / 2.0;
                for (top, sign) in [(true, 1.0), (false, -1.0)] {
                    let end = Primitive::Hemisphere {
                        divisions: detail.sphere,
                        top,
                    };
                    self.add(
                        end,
                        &material,
                        along_z(sign * (size.z - radius), radii.extend(radius)),
                    );
                }
            }
            (Kind::Cylinder, _) => self.add(
                self.cylinder(detail, size, true),
                &material,
                scaled(radii.extend(size.z)),
            ),
            (Kind::Box, _) => {
                let quads = self.divisions(detail, 2.0 * size.max_element(), self.visual.numquads);
                let mirrors = usize::from(appearance.mirror > 0.0);
                if mirrors > 0 {
                    let material = self.material(appearance);
                    self.add(
                        Primitive::Box {
                            faces: 0..mirrors,
                            quads,
                        },
                        &material,
                        scaled(size),
                    );
                }
                self.add(
                    Primitive::Box {
                        faces: mirrors..6,
                        quads,
                    },
                    &material,
                    scaled(size),
                );
            }
            (Kind::Arrow | Kind::ArrowWithoutWedges | Kind::DoubleArrow, _) => {
                let sixth = size.z / 6.0;
                let is_double = geom.kind == Kind::DoubleArrow;
                let (centre, half_length) = if is_double {
                    (0.0, 2.0 * sixth)
                } else {
                    (sixth, sixth)
                };
                let shaft = self.cylinder(detail, size.with_z(half_length), !is_double);
                self.add(shaft, &material, along_z(centre, radii.extend(half_length)));
                let head = radii
                    * if geom.kind == Kind::ArrowWithoutWedges {
                        1.0
                    } else {
                        1.75
                    };
                let cone = Primitive::Cone(Divisions {
                    rings: 1,
                    ..detail.sphere
                });
                if is_double {
                    let flipped = DVec3::new(head.x, -head.y, -sixth);
                    self.add(cone.clone(), &material, along_z(-2.0 * sixth, flipped));
                }
                self.add(cone, &material, along_z(2.0 * sixth, head.extend(sixth)));
            }
            (Kind::Line, _) => self.add_lines(
                Primitive::Line,
                appearance,
                scaled(DVec3::ONE.with_z(size.z)),
            ),
            (Kind::LineBox, _) => self.add_lines(Primitive::LineBox, appearance, scaled(size)),
            (Kind::Triangle, _) => {
                self.add(Primitive::Triangle, &material, scaled(size.with_z(1.0)))
            }
            (Kind::Disc, _) if (size.y.max(0.0) < size.x) => {
                let inner_radius = (geom.size.y.max(0.0) / geom.size.x).to_bits();
                self.add(
                    Primitive::Disc { inner_radius },
                    &material,
                    scaled(DVec3::splat(size.x)),
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// The segmentation has no multisampling. OpenGL then draws a line as a parallelogram, with its
    /// width rounded and measured along the screen's x or y.
    fn add_lines(&mut self, lines: Primitive, appearance: Appearance, transform: Transform) {
        let material = self.material(appearance);
        if self.is_lit() {
            return self.add(lines, &material, transform);
        }
        let eye = self.snapshot.eye;
        let axes = [eye.forward.cross(eye.up), eye.up];
        let half_width = f64::from(appearance.line_width).round().max(1.0) / 2.0;
        let mesh = self.primitive(lines);
        for indices in mesh.indices().as_chunks::<2>().0 {
            let [a, b] = indices.map(|index| {
                transform.transform_point3(mesh.positions()[index as usize].as_dvec3())
            });
            let [size_a, size_b] =
                [a, b].map(|end| self.pixel_size((end - eye.position).dot(eye.forward)));
            let on_screen = (b - eye.position) * size_a - (a - eye.position) * size_b;
            let is_steep = on_screen.dot(axes[1]).abs() > on_screen.dot(axes[0]).abs();
            let across = axes[usize::from(!is_steep)] * half_width;
            let [a0, a1] = [a - across * size_a, a + across * size_a];
            let [b0, b1] = [b - across * size_b, b + across * size_b];
            for [p, q, r] in [[a0, a1, b0], [b1, b0, a1]] {
                let triangle =
                    Transform::from_cols(q - p, r - p, (q - p).cross(r - p).normalize_or_zero(), p);
                self.add(Primitive::Triangle, &material, triangle);
            }
        }
    }

    /// Spheres at the vertices, cylinders along the edges, and the faces. Only the faces are textured.
    fn add_flex(
        &mut self,
        flex: &Flex,
        radius: f64,
        appearance: Appearance,
    ) -> Result<(), MeshError> {
        let plain = self.material(Appearance {
            mapping: None,
            ..appearance
        });
        for vertex in flex.vertices.iter().map(|vertex| vertex.as_dvec3()) {
            let detail = self.detail(vertex, radius, radius);
            let transform = Transform::from_translation(vertex)
                * Transform::from_scale(DVec3::splat(radius * detail.growth));
            self.add(Primitive::Sphere(detail.sphere), &plain, transform);
        }
        for [from, to] in flex
            .edges
            .iter()
            .map(|edge| edge.map(|vertex| vertex.as_dvec3()))
        {
            let (direction, length) = (to - from).normalize_and_length();
            let centre = from.midpoint(to);
            let detail = self.detail(centre, length / 2.0, radius);
            let size = DVec3::splat(radius * detail.growth).with_z(length / 2.0);
            let rotation = DQuat::from_rotation_arc(DVec3::Z, direction);
            self.add(
                self.cylinder(detail, size, false),
                &plain,
                Transform::from_scale_rotation_translation(size, rotation, centre),
            );
        }
        let indices = (0..flex.positions.len() as u32).collect();
        let faces = Mesh::new(mesh_data(
            indices,
            flex.positions.clone(),
            flex.normals.clone(),
            flex.uvs.clone(),
        ))?;
        let material = self.material(appearance);
        self.add_mesh(faces.into(), &material, Transform::IDENTITY);
        Ok(())
    }

    /// The detail for a round primitive of this `radius` that reaches `reach` from its `centre`.
    fn detail(&self, centre: DVec3, reach: f64, radius: f64) -> Detail {
        let Divisions { slices, stacks, .. } = self.visual.divisions();
        let resolution = self.resolution(centre, reach);
        // A polygon of n sides is at most r π² / (2 n²) inside its circle, and 2/3 of that on average.
        let needed = PI * (radius * resolution / (2.0 * MAX_ERROR)).sqrt();
        let fewer = ((needed / 4.0).ceil() as u32).clamp(2, slices) * 4;
        let mean_radius = |sides: u32| 1.0 - PI * PI / (3.0 * f64::from(sides) * f64::from(sides));
        if fewer >= slices || !needed.is_finite() {
            return Detail {
                resolution,
                sphere: self.visual.divisions(),
                growth: 1.0,
            };
        }
        Detail {
            resolution,
            sphere: Divisions {
                slices: fewer,
                stacks: stacks.min(fewer / 2),
                rings: 0,
            },
            growth: mean_radius(slices) / mean_radius(fewer),
        }
    }

    /// The number of divisions of a straight side: a power of two, or else `max`.
    fn divisions(&self, detail: Detail, length: f64, max: u32) -> u32 {
        if !self.is_lit() {
            return 1;
        }
        let needed = (length * detail.resolution / MAX_LENGTH).ceil() as u32;
        needed.min(max).next_power_of_two().min(max)
    }

    fn cylinder(&self, detail: Detail, size: DVec3, is_closed: bool) -> Primitive {
        let stacks = self.visual.divisions().stacks;
        Primitive::Cylinder(Divisions {
            slices: detail.sphere.slices,
            stacks: self.divisions(detail, 2.0 * size.z, stacks),
            rings: if is_closed {
                self.divisions(detail, size.x, stacks / 2)
            } else {
                0
            },
        })
    }

    fn primitive(&mut self, primitive: Primitive) -> Arc<Mesh> {
        let entry = self.caches.primitives.entry(primitive);
        entry
            .or_insert_with_key(|primitive| primitive.mesh().into())
            .clone()
    }

    pub fn add(&mut self, primitive: Primitive, material: &Arc<Material>, transform: Transform) {
        let mesh = self.primitive(primitive);
        self.add_mesh(mesh, material, transform);
    }

    fn add_mesh(&mut self, mut mesh: Arc<Mesh>, material: &Arc<Material>, transform: Transform) {
        if self.snapshot.flags.wireframe
            && self.is_lit()
            && mesh.topology() == Topology::Triangles
            && self.label.is_some()
        {
            mesh = wireframe(&mesh).into();
        }
        let node = Node::mesh(mesh, material.clone()).with_transform(transform);
        self.scene.add(Node {
            label: self.label,
            ..node
        });
    }
}
