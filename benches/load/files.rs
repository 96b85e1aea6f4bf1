//! A rippled torus of any number of triangles, written as each format's exporters write it.

use kawara::math::{Vec2, Vec3};
use std::f32::consts::TAU;
use std::io::{Result, Write};

/// A grid of quads bent into a torus.
#[derive(Clone, Copy)]
pub struct Torus {
    side: u32,
}

pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

impl Torus {
    /// A torus of about this many triangles.
    pub fn new(triangles: u32) -> Self {
        Self {
            side: (triangles / 2).isqrt() + 1,
        }
    }

    pub fn vertex_count(self) -> u32 {
        self.side * self.side
    }

    pub fn triangle_count(self) -> u32 {
        2 * self.vertex_count()
    }

    pub fn vertex(self, index: u32) -> Vertex {
        let uv =
            Vec2::new((index % self.side) as f32, (index / self.side) as f32) / self.side as f32;
        let ((sin_u, cos_u), (sin_v, cos_v)) =
            (libm::sincosf(TAU * uv.x), libm::sincosf(TAU * uv.y));
        let normal = Vec3::new(cos_v * sin_u, sin_v, cos_v * cos_u);
        // The ripples end in sharp valleys, so that there are creases to find.
        let tube = 4.0 + 0.5 * libm::sinf(9.0 * TAU * uv.x).abs();
        Vertex {
            position: Vec3::new(sin_u, 0.0, cos_u) * 10.0 + normal * tube,
            normal,
            uv,
        }
    }

    pub fn vertices(self) -> impl Iterator<Item = Vertex> {
        (0..self.vertex_count()).map(move |index| self.vertex(index))
    }

    pub fn triangles(self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.vertex_count()).flat_map(move |cell| {
            let at = |right, up| {
                (cell / self.side + up) % self.side * self.side + (cell + right) % self.side
            };
            [
                [at(0, 0), at(1, 0), at(1, 1)],
                [at(0, 0), at(1, 1), at(0, 1)],
            ]
        })
    }

    /// Each triangle's normal, then its vertices.
    fn facets(self) -> impl Iterator<Item = [Vec3; 4]> {
        self.triangles().map(move |triangle| {
            let [a, b, c] = triangle.map(|index| self.vertex(index).position);
            [(b - a).cross(c - a).normalize_or_zero(), a, b, c]
        })
    }
}

fn numbers(out: &mut dyn Write, before: &str, numbers: &[f32], after: &str) -> Result<()> {
    write!(out, "{before}{:.6}", numbers[0])?;
    numbers[1..]
        .iter()
        .try_for_each(|number| write!(out, " {number:.6}"))?;
    write!(out, "{after}")
}

/// Positions, normals and texture coordinates, each with its own index.
pub fn collada(out: &mut dyn Write, torus: Torus) -> Result<()> {
    let (vertices, triangles) = (torus.vertex_count() as usize, torus.triangle_count());
    write!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    write!(
        out,
        r#"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">"#
    )?;
    write!(
        out,
        r#"<asset><up_axis>Y_UP</up_axis></asset><library_geometries><geometry id="torus"><mesh>"#
    )?;
    for (which, (id, names)) in [("p", "XYZ"), ("n", "XYZ"), ("t", "ST")]
        .into_iter()
        .enumerate()
    {
        let width = names.len();
        write!(
            out,
            r#"<source id="{id}"><float_array id="{id}-array" count="{}">"#,
            vertices * width
        )?;
        for vertex in torus.vertices() {
            let value = [vertex.position, vertex.normal, vertex.uv.extend(0.0)][which].to_array();
            numbers(out, "", &value[..width], " ")?;
        }
        write!(out, "</float_array><technique_common>")?;
        write!(
            out,
            r##"<accessor source="#{id}-array" count="{vertices}" stride="{width}">"##
        )?;
        names
            .chars()
            .try_for_each(|name| write!(out, r#"<param name="{name}" type="float"/>"#))?;
        writeln!(out, "</accessor></technique_common></source>")?;
    }
    write!(
        out,
        r##"<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>"##
    )?;
    write!(out, r#"<triangles count="{triangles}">"#)?;
    for (offset, (semantic, id)) in [("VERTEX", "v"), ("NORMAL", "n"), ("TEXCOORD", "t")]
        .into_iter()
        .enumerate()
    {
        write!(
            out,
            r##"<input semantic="{semantic}" source="#{id}" offset="{offset}"/>"##
        )?;
    }
    write!(out, "<p>")?;
    torus
        .triangles()
        .flatten()
        .try_for_each(|index| write!(out, "{index} {index} {index} "))?;
    write!(
        out,
        "</p></triangles></mesh></geometry></library_geometries><library_visual_scenes>"
    )?;
    write!(
        out,
        r##"<visual_scene id="s"><node><instance_geometry url="#torus"/></node></visual_scene>"##
    )?;
    writeln!(
        out,
        r##"</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
    )
}

/// As a modelling program writes it, with normals and texture coordinates.
pub fn full_obj(out: &mut dyn Write, torus: Torus) -> Result<()> {
    torus
        .vertices()
        .try_for_each(|vertex| numbers(out, "v ", &vertex.position.to_array(), "\n"))?;
    torus
        .vertices()
        .try_for_each(|vertex| numbers(out, "vt ", &vertex.uv.to_array(), "\n"))?;
    torus
        .vertices()
        .try_for_each(|vertex| numbers(out, "vn ", &vertex.normal.to_array(), "\n"))?;
    let mut faces = torus
        .triangles()
        .map(|triangle| triangle.map(|index| index + 1));
    faces.try_for_each(|[a, b, c]| writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}"))
}

/// As a scanner writes it, with positions alone.
pub fn bare_obj(out: &mut dyn Write, torus: Torus) -> Result<()> {
    torus
        .vertices()
        .try_for_each(|vertex| numbers(out, "v ", &vertex.position.to_array(), "\n"))?;
    torus
        .triangles()
        .try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
}

pub fn binary_stl(out: &mut dyn Write, torus: Torus) -> Result<()> {
    out.write_all(&[0; 80])?;
    out.write_all(&torus.triangle_count().to_le_bytes())?;
    torus.facets().try_for_each(|facet| {
        facet
            .iter()
            .flat_map(Vec3::to_array)
            .try_for_each(|number| out.write_all(&number.to_le_bytes()))?;
        out.write_all(&[0; 2])
    })
}

pub fn text_stl(out: &mut dyn Write, torus: Torus) -> Result<()> {
    writeln!(out, "solid torus")?;
    for [normal, corners @ ..] in torus.facets() {
        numbers(out, "facet normal ", &normal.to_array(), "\nouter loop\n")?;
        corners
            .iter()
            .try_for_each(|corner| numbers(out, "vertex ", &corner.to_array(), "\n"))?;
        writeln!(out, "endloop\nendfacet")?;
    }
    writeln!(out, "endsolid torus")
}

fn ply_header(out: &mut dyn Write, torus: Torus, format: &str) -> Result<()> {
    writeln!(
        out,
        "ply\nformat {format} 1.0\nelement vertex {}",
        torus.vertex_count()
    )?;
    writeln!(out, "property float x\nproperty float y\nproperty float z")?;
    writeln!(
        out,
        "property uchar red\nproperty uchar green\nproperty uchar blue"
    )?;
    writeln!(
        out,
        "element face {}\nproperty list uchar int vertex_indices\nend_header",
        torus.triangle_count()
    )
}

fn colour(vertex: &Vertex) -> [u8; 3] {
    vertex
        .normal
        .to_array()
        .map(|part| (part * 127.0 + 128.0) as u8)
}

pub fn binary_ply(out: &mut dyn Write, torus: Torus) -> Result<()> {
    ply_header(out, torus, "binary_little_endian")?;
    for vertex in torus.vertices() {
        out.write_all(
            vertex
                .position
                .to_array()
                .map(f32::to_le_bytes)
                .as_flattened(),
        )?;
        out.write_all(&colour(&vertex))?;
    }
    torus.triangles().try_for_each(|triangle| {
        out.write_all(&[3])?;
        out.write_all(triangle.map(u32::to_le_bytes).as_flattened())
    })
}

pub fn text_ply(out: &mut dyn Write, torus: Torus) -> Result<()> {
    ply_header(out, torus, "ascii")?;
    for vertex in torus.vertices() {
        let [red, green, blue] = colour(&vertex);
        numbers(
            out,
            "",
            &vertex.position.to_array(),
            &format!(" {red} {green} {blue}\n"),
        )?;
    }
    torus
        .triangles()
        .try_for_each(|[a, b, c]| writeln!(out, "3 {a} {b} {c}"))
}
