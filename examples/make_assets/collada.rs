//! Writes quad meshes as a COLLADA 1.4 document.

use crate::quad_mesh::{QuadMesh, Vertex};
use std::collections::BTreeMap;

/// A COLLADA material.
pub struct Material {
    pub name: &'static str,
    /// `constant`, `lambert` or `blinn`.
    pub model: &'static str,
    /// The file that `TEXTURE` stands for in `terms`.
    pub image: Option<&'static str>,
    /// The model's elements, in the schema's order, each with its value: a number, `r g b` or `TEXTURE`.
    pub terms: &'static [(&'static str, &'static str)],
}

/// A document whose scene is `copy_count` copies of the parts, at equal angles around the y axis.
pub fn document(name: &str, parts: &[(Material, &QuadMesh)], copy_count: u32) -> String {
    let each = |write: &dyn Fn(&Material, &QuadMesh) -> String| {
        parts
            .iter()
            .map(|(material, mesh)| write(material, mesh))
            .collect()
    };
    let images: String = each(&|Material { name, image, .. }, _| {
        image.map_or(String::new(), |file| {
            format!("<image id=\"{name}-image\"><init_from>{file}</init_from></image>\n")
        })
    });
    let images = if images.is_empty() {
        images
    } else {
        format!("<library_images>\n{images}</library_images>\n")
    };
    let (effects, geometries): (String, String) =
        (each(&|material, _| effect(material)), each(&geometry));
    let materials: String = each(&|Material { name, .. }, _| {
        format!(
            "<material id=\"{name}\" name=\"{name}\"><instance_effect url=\"#{name}-effect\"/></material>\n"
        )
    });
    let nodes: String = each(&|Material { name, .. }, _| {
        format!(
            "<node name=\"{name}\"><instance_geometry url=\"#{name}-mesh\"><bind_material><technique_common>\
             <instance_material symbol=\"skin\" target=\"#{name}\"><bind_vertex_input semantic=\"UV\" \
             input_semantic=\"TEXCOORD\" input_set=\"0\"/></instance_material></technique_common></bind_material>\
             </instance_geometry></node>\n"
        )
    });
    let copy = |index| {
        format!(
            "<node><rotate>0 1 0 {}</rotate><instance_node url=\"#side\"/></node>\n",
            360 * index / copy_count
        )
    };
    let copies: String = (0..copy_count).map(copy).collect();
    format!(
        r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><authoring_tool>Kawara's make_assets example</authoring_tool></contributor>
<created>2000-01-01T00:00:00Z</created><modified>2000-01-01T00:00:00Z</modified><up_axis>Y_UP</up_axis></asset>
{images}<library_effects>
{effects}</library_effects>
<library_materials>
{materials}</library_materials>
<library_geometries>
{geometries}</library_geometries>
<library_nodes><node id="side" name="side">
{nodes}</node></library_nodes>
<library_visual_scenes><visual_scene id="scene"><node name="{name}">
{copies}</node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
"##
    )
}

fn effect(material: &Material) -> String {
    let Material {
        name,
        model,
        image,
        terms,
    } = material;
    let sampler = image.map_or(String::new(), |_| {
        format!(
            "<newparam sid=\"surface\"><surface type=\"2D\"><init_from>{name}-image</init_from></surface></newparam>\
             <newparam sid=\"sampler\"><sampler2D><source>surface</source></sampler2D></newparam>"
        )
    });
    let term = |&(term, value): &(&str, &str)| match value {
        "TEXTURE" => format!("<{term}><texture texture=\"sampler\" texcoord=\"UV\"/></{term}>"),
        _ if value.contains(' ') => format!("<{term}><color>{value} 1</color></{term}>"),
        _ => format!("<{term}><float>{value}</float></{term}>"),
    };
    let terms: String = terms.iter().map(term).collect();
    format!(
        "<effect id=\"{name}-effect\"><profile_COMMON>{sampler}<technique sid=\"common\">\
         <{model}>{terms}</{model}></technique></profile_COMMON></effect>\n"
    )
}

fn geometry(material: &Material, mesh: &QuadMesh) -> String {
    type Attribute = fn(&Vertex) -> Vec<f64>;
    let name = material.name;
    let vertices = mesh.quads.as_flattened();
    let has_colours = vertices
        .iter()
        .any(|vertex| vertex.colour != glam::DVec3::ONE);
    // For each attribute: whether it is written, its semantic, its parameters, the number of rounding
    // steps in one unit, and how to read it.
    let attributes: [(bool, &str, &str, f64, Attribute); 4] = [
        (true, "POSITION", "XYZ", 1000.0, |vertex| {
            vertex.position.to_array().into()
        }),
        (
            material.model != "constant",
            "NORMAL",
            "XYZ",
            50.0,
            |vertex| vertex.normal.to_array().into(),
        ),
        (
            material.image.is_some(),
            "TEXCOORD",
            "ST",
            100.0,
            |vertex| vertex.uv.to_array().into(),
        ),
        (has_colours, "COLOR", "RGB", 100.0, |vertex| {
            vertex.colour.to_array().into()
        }),
    ];
    let mut sources = String::new();
    let mut inputs = String::new();
    let mut indices = vec![String::new(); vertices.len()];
    for (offset, (_, semantic, parameters, steps, read)) in attributes
        .into_iter()
        .filter(|attribute| attribute.0)
        .enumerate()
    {
        let mut numbers = BTreeMap::new();
        let mut array = String::new();
        for (vertex, indices) in vertices.iter().zip(&mut indices) {
            let text: String = read(vertex)
                .iter()
                .map(|value| format!("{} ", (value * steps).round() / steps + 0.0))
                .collect();
            let next = numbers.len();
            let index = numbers.entry(text).or_insert_with_key(|text| {
                array += text;
                next
            });
            *indices += &format!("{index} ");
        }
        let id = format!("{name}-{semantic}");
        let count = numbers.len();
        let stride = parameters.len();
        let parameters: String = parameters
            .chars()
            .map(|letter| format!("<param name=\"{letter}\" type=\"float\"/>"))
            .collect();
        sources += &format!(
            "<source id=\"{id}\"><float_array id=\"{id}-array\" count=\"{}\">{}</float_array>\n<technique_common>\
             <accessor source=\"#{id}-array\" count=\"{count}\" stride=\"{stride}\">{parameters}</accessor>\
             </technique_common></source>\n",
            count * stride,
            array.trim_end()
        );
        inputs += &match semantic {
            "POSITION" => {
                format!("<input semantic=\"VERTEX\" source=\"#{name}-vertices\" offset=\"0\"/>")
            }
            _ => format!(
                "<input semantic=\"{semantic}\" source=\"#{id}\" offset=\"{offset}\" set=\"0\"/>"
            ),
        };
    }
    format!(
        "<geometry id=\"{name}-mesh\"><mesh>\n{sources}<vertices id=\"{name}-vertices\">\
         <input semantic=\"POSITION\" source=\"#{name}-POSITION\"/></vertices>\n\
         <polylist material=\"skin\" count=\"{}\">{inputs}\n<vcount>{}</vcount>\n<p>{}</p></polylist></mesh></geometry>\n",
        mesh.quads.len(),
        "4 ".repeat(mesh.quads.len()).trim_end(),
        indices.concat().trim_end()
    )
}
