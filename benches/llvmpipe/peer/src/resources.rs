//! Creates the OpenGL objects: framebuffers, vertex arrays, textures and shader programs.

use crate::draw::Settings;
use crate::scene::{Light, Primitive, Scene};
use bytemuck::cast_slice;
use glow::HasContext;
use gltf::material::AlphaMode;
use std::collections::HashMap;

pub struct Material {
    pub shaded: glow::Program,
    pub depth_only: glow::Program,
    pub textures: Vec<(u32, glow::Texture)>,
    pub blend: bool,
    pub double_sided: bool,
}

const MAPS: [&str; 5] = [
    "base_map",
    "metal_rough_map",
    "normal_map",
    "emissive_map",
    "occlusion_map",
];

pub fn framebuffer(gl: &glow::Context, settings: Settings, samples: i32) -> glow::Framebuffer {
    let colour = if settings.gamma {
        glow::RGBA8
    } else {
        glow::SRGB8_ALPHA8
    };
    unsafe {
        let framebuffer = gl.create_framebuffer().unwrap();
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
        for (format, slot) in [
            (colour, glow::COLOR_ATTACHMENT0),
            (glow::DEPTH_COMPONENT32F, glow::DEPTH_ATTACHMENT),
        ] {
            let buffer = gl.create_renderbuffer().unwrap();
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(buffer));
            gl.renderbuffer_storage_multisample(
                glow::RENDERBUFFER,
                samples,
                format,
                settings.width,
                settings.height,
            );
            gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, slot, glow::RENDERBUFFER, Some(buffer));
        }
        assert_eq!(
            gl.check_framebuffer_status(glow::FRAMEBUFFER),
            glow::FRAMEBUFFER_COMPLETE
        );
        framebuffer
    }
}

pub fn vertex_array(gl: &glow::Context, primitive: &Primitive) -> glow::VertexArray {
    let attributes: [(&[u8], i32); 4] = [
        (cast_slice(&primitive.positions), 3),
        (cast_slice(&primitive.normals), 3),
        (cast_slice(&primitive.uvs), 2),
        (cast_slice(&primitive.tangents), 4),
    ];
    unsafe {
        let array = gl.create_vertex_array().unwrap();
        gl.bind_vertex_array(Some(array));
        for (location, (bytes, width)) in (0..)
            .zip(attributes)
            .filter(|(_, (bytes, _))| !bytes.is_empty())
        {
            gl.bind_buffer(glow::ARRAY_BUFFER, gl.create_buffer().ok());
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            gl.vertex_attrib_pointer_f32(location, width, glow::FLOAT, false, 0, 0);
            gl.enable_vertex_attrib_array(location);
        }
        for location in 4..10 {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_divisor(location, 1);
        }
        gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, gl.create_buffer().ok());
        gl.buffer_data_u8_slice(
            glow::ELEMENT_ARRAY_BUFFER,
            cast_slice(&primitive.indices),
            glow::STATIC_DRAW,
        );
        array
    }
}

#[derive(Default)]
pub struct Cache {
    programs: HashMap<String, glow::Program>,
    textures: HashMap<(usize, bool), glow::Texture>,
}

pub fn material(
    gl: &glow::Context,
    scene: &Scene,
    settings: Settings,
    source: &gltf::Material,
    cache: &mut Cache,
) -> Material {
    let pbr = source.pbr_metallic_roughness();
    let has_tangents = scene
        .primitives
        .iter()
        .all(|p| Some(p.material) != source.index() || !p.tangents.is_empty());
    let normal_map = source.normal_texture().filter(|_| has_tangents);
    let maps = [
        pbr.base_color_texture()
            .map(|info| (info.texture(), true, 1.0)),
        pbr.metallic_roughness_texture()
            .map(|info| (info.texture(), false, 1.0)),
        normal_map.map(|info| (info.texture(), false, info.scale())),
        source
            .emissive_texture()
            .map(|info| (info.texture(), true, 1.0)),
        source
            .occlusion_texture()
            .map(|info| (info.texture(), false, info.strength())),
    ];
    let vector = |v: &[f32]| {
        format!(
            "vec{}({})",
            v.len(),
            format!("{v:?}").trim_matches(['[', ']'])
        )
    };
    let lights = scene.lights.iter().map(|light| match light {
        Light::Directional { towards, colour } => ("DIRECTIONAL", towards, colour),
        Light::Point { position, colour } => ("POINT", position, colour),
    });
    let lights: String = lights
        .map(|(kind, a, b)| format!("{kind}({}, {}) ", vector(a.as_ref()), vector(b.as_ref())))
        .collect();

    let mut depth = vec![format!("BASE {}", vector(&pbr.base_color_factor()))];
    if source.alpha_mode() == AlphaMode::Mask {
        depth.push(format!("CUTOFF {:?}", source.alpha_cutoff().unwrap_or(0.5)));
        depth.extend(
            maps[0]
                .iter()
                .flat_map(|_| ["TEXTURED".into(), "BASE_MAP 1.0".into()]),
        );
    }
    let blend = source.alpha_mode() == AlphaMode::Blend;
    let mut shaded = depth.clone();
    shaded.extend([
        format!(
            "ROUGH_METAL {}",
            vector(&[pbr.roughness_factor(), pbr.metallic_factor()])
        ),
        format!("EMISSIVE {}", vector(&source.emissive_factor())),
        format!("AMBIENT {:?}", settings.ambient),
        format!("LIGHTS {lights}"),
    ]);
    let switches = [
        ("LIT", !source.unlit()),
        ("BLEND", blend),
        ("DOUBLE_SIDED", source.double_sided()),
    ];
    shaded.extend(
        switches
            .iter()
            .filter(|(_, on)| *on)
            .map(|(name, _)| name.to_string()),
    );
    let mut textures = Vec::new();
    for ((unit, name), map) in (0..).zip(MAPS).zip(maps) {
        let Some((map, srgb, scale)) = map.filter(|_| unit == 0 || !source.unlit()) else {
            continue;
        };
        shaded.extend([
            "TEXTURED".into(),
            format!("{} {scale:?}", name.to_uppercase()),
        ]);
        let srgb = srgb && !settings.gamma;
        textures.push((
            unit,
            *cache
                .textures
                .entry((map.index(), srgb))
                .or_insert_with(|| texture(gl, scene, &map, srgb)),
        ));
    }
    let mut link = |defines: &[String]| {
        let defines: String = defines
            .iter()
            .map(|line| format!("#define {line}\n"))
            .collect();
        *cache
            .programs
            .entry(defines)
            .or_insert_with_key(|defines| program(gl, defines))
    };
    let shaded = link(&shaded);
    let depth_only = if settings.prepass {
        link(&depth)
    } else {
        shaded
    };
    Material {
        shaded,
        depth_only,
        textures,
        blend,
        double_sided: source.double_sided(),
    }
}

fn texture(gl: &glow::Context, scene: &Scene, source: &gltf::Texture, srgb: bool) -> glow::Texture {
    let (image, sampler) = (&scene.images[source.source().index()], source.sampler());
    let format = if srgb {
        glow::SRGB8_ALPHA8
    } else {
        glow::RGBA8
    } as i32;
    let (width, height) = (image.width() as i32, image.height() as i32);
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        let pixels = glow::PixelUnpackData::Slice(Some(image));
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            format,
            width,
            height,
            0,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            pixels,
        );
        gl.generate_mipmap(glow::TEXTURE_2D);
        for (name, value) in [
            (
                glow::TEXTURE_MIN_FILTER,
                sampler
                    .min_filter()
                    .map_or(glow::LINEAR_MIPMAP_LINEAR, |f| f.as_gl_enum()),
            ),
            (
                glow::TEXTURE_MAG_FILTER,
                sampler
                    .mag_filter()
                    .map_or(glow::LINEAR, |f| f.as_gl_enum()),
            ),
            (glow::TEXTURE_WRAP_S, sampler.wrap_s().as_gl_enum()),
            (glow::TEXTURE_WRAP_T, sampler.wrap_t().as_gl_enum()),
        ] {
            gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
        }
        texture
    }
}

fn program(gl: &glow::Context, defines: &str) -> glow::Program {
    unsafe {
        let program = gl.create_program().unwrap();
        for (kind, stage) in [
            (glow::VERTEX_SHADER, "VERTEX"),
            (glow::FRAGMENT_SHADER, "FRAGMENT"),
        ] {
            let shader = gl.create_shader(kind).unwrap();
            gl.shader_source(
                shader,
                &format!(
                    "#version 330 core\n#define {stage}\n{defines}{}",
                    include_str!("shader.glsl")
                ),
            );
            gl.compile_shader(shader);
            assert!(
                gl.get_shader_compile_status(shader),
                "{}",
                gl.get_shader_info_log(shader)
            );
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        assert!(
            gl.get_program_link_status(program),
            "{}",
            gl.get_program_info_log(program)
        );
        gl.use_program(Some(program));
        for (unit, name) in (0..).zip(MAPS) {
            gl.uniform_1_i32(gl.get_uniform_location(program, name).as_ref(), unit);
        }
        program
    }
}
