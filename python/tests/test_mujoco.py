"""kawara.mujoco.Renderer, on models whose pictures can be worked out by hand. No test needs OpenGL."""

import mujoco
import numpy as np
import pytest

from kawara.mujoco import Renderer

GEOM, SITE = int(mujoco.mjtObj.mjOBJ_GEOM), int(mujoco.mjtObj.mjOBJ_SITE)
# From 5 m up, it sees 4 m by 4 m. In 40x40 pixels, the point (x, y) is at column 20 + 10 x and row 20 - 10 y.
ABOVE = '<camera name="above" pos="0 0 5" projection="orthographic" fovy="4"/>'
# At a height of 1 m, it looks along y with a field of view of 90 degrees.
LEVEL = '<camera name="level" pos="0 -4 1" xyaxes="1 0 0 0 0 1" fovy="90"/>'
AMBIENT = '<headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/>'
FLOOR = '<geom name="floor" type="plane" size="2 2 .1" rgba=".4 .4 .4 1"/>'
SKY = '<texture type="skybox" builtin="flat" rgb1="0 0 1" rgb2="0 1 0" width="8"/>'


def load(body, assets="", visual=AMBIENT, more=""):
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><statistic extent="2"/><visual>{visual}</visual><asset>{assets}</asset>'
        f"<worldbody>{ABOVE}{LEVEL}{body}</worldbody>{more}</mujoco>"
    )
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def prepared(model, data, camera="above", **flags):
    renderer = Renderer(model, 40, 40)
    renderer.update_scene(data, camera)
    for name, value in flags.items():
        renderer.scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{name.upper()}")] = value
    return renderer


def assert_color(pixel, expected):
    np.testing.assert_allclose(pixel, 255 * np.broadcast_to(expected, 3), atol=1.5)


@pytest.mark.parametrize(
    ("geom", "area", "top"),
    [
        ('type="sphere" size="1"', np.pi, 1),
        ('type="ellipsoid" size="1.5 1 .5"', 1.5 * np.pi, 0.5),
        ('type="box" size="1.5 1 .5"', 6, 0.5),
        ('type="cylinder" size="1 .5"', np.pi, 0.5),
        ('type="capsule" size=".5 1" euler="0 90 0"', 2 + np.pi / 4, 0.5),
        ('type="plane" size="1 .5 .1"', 2, 0),
        ('type="mesh" mesh="slab"', 4, 0.3),
        ('type="hfield" hfield="ramp"', 3, 0.8),
    ],
)
def test_each_geom_has_its_area_and_height(geom, area, top):
    vertices = " ".join(f"{x} {y} {z}" for x in (-1, 1) for y in (-1, 1) for z in (0, 0.3))
    assets = f'<mesh name="slab" vertex="{vertices}"/>'
    assets += '<hfield name="ramp" nrow="2" ncol="2" size="1.5 .5 .8 .1" elevation="0 1 0 1"/>'
    rgb, depth, segmentation = prepared(*load(f'<geom {geom} rgba="1 0 0 1"/>', assets)).render_all()
    is_hit = segmentation[..., 0] == 0
    assert rgb[..., 0].sum() / 255 / 100 == pytest.approx(area, rel=0.02)
    assert is_hit.sum() / 100 == pytest.approx(area, rel=0.03)
    assert depth.min() == pytest.approx(5 - top, abs=0.02)
    assert (segmentation[is_hit] == [0, GEOM]).all() and (segmentation[~is_hit] == -1).all()
    assert (depth[~is_hit] == 100).all()


def test_the_picture_is_upright_and_in_perspective():
    box = '<geom type="box" size=".5 .001 .5" pos="1.5 .001 2.5" rgba="1 .6 .2 1"/>'
    rgb, depth, segmentation = prepared(*load(box), "level").render_all()
    assert (segmentation[10:15, 25:30] == [0, GEOM]).all() and (segmentation[..., 0] == 0).sum() == 25
    assert depth[12, 27] == pytest.approx(4)
    assert rgb[12, 27].tolist() == [255, 153, 51]


def test_the_headlight_and_a_spot_light_follow_opengl():
    light = '<light pos="0 0 2" cutoff="30" exponent="4" attenuation="1 0 .1" diffuse=".9 .9 .9" specular="0 0 0"/>'
    floor = '<geom type="plane" size="2 2 .01" rgba=".8 .8 .8 1"/>'
    visual = '<headlight ambient=".1 .1 .1" diffuse=".2 .2 .2" specular="0 0 0"/>'
    rgb = prepared(*load(floor + light, visual=visual)).render()
    squared = 2**2 + 0.65**2 + 0.05**2
    assert_color(rgb[20, 26], 0.8 * (0.3 + 0.9 * (2 / np.sqrt(squared)) ** 5 / (1 + 0.1 * squared)))
    assert_color(rgb[20, 32], 0.8 * 0.3)
    assert_color(prepared(*load(floor, visual='<headlight active="0"/>')).render()[20, 20], 0.8 * 0.3)


def test_a_plane_is_lit_only_at_the_vertices_of_its_grid():
    light = '<light pos="0 0 1" cutoff="10" diffuse="1 1 1" specular="0 0 0"/>'
    floor = '<geom type="plane" size="2 2 5" rgba="1 1 1 1"/>'
    rgb = prepared(*load(floor + light, visual='<headlight active="0"/>')).render()
    assert_color(rgb[19, 29], 1 - (0.95 + 0.05) / 2)


@pytest.mark.parametrize(("flag", "opacity", "expected"), [(1, 1, 0.2), (1, 0.1, 0.2), (0, 1, 0.4)])
def test_shadows(flag, opacity, expected):
    light = '<light directional="true" pos="-2 0 3" dir="1 0 -1" diffuse=".707 .707 .707" specular="0 0 0"/>'
    box = f'<geom type="box" size=".5 .5 .01" pos="-1 0 2" rgba="1 1 1 {opacity}"/>'
    visual = '<headlight ambient=".5 .5 .5" diffuse="0 0 0" specular="0 0 0"/>'
    rgb = prepared(*load(FLOOR + light + box, visual=visual), shadow=flag).render()
    assert_color(rgb[20, 30], expected)
    assert_color(rgb[5, 30], 0.4)


@pytest.mark.parametrize("floor", ['type="plane" size="5 5 1"', 'type="box" size="5 5 .5" pos="0 0 -.5"'])
def test_the_floor_reflects_geoms_but_not_the_sky(floor):
    body = f'<geom {floor} material="mirror"/><geom size=".5" pos="0 0 1" rgba="1 0 0 1"/>'
    state = load(body, SKY + '<material name="mirror" rgba=".2 .2 .2 1" reflectance=".6"/>')
    rgb = prepared(*state, "level").render()
    assert_color(rgb[30, 20], [0.8, 0.2, 0.2])
    assert_color(rgb[30, 5], 0.2)
    assert_color(prepared(*state, "level", reflection=0).render()[30, 20], 0.2)


def test_transparency():
    state = load(FLOOR + '<geom type="box" size="1 1 .1" pos="0 0 1" rgba="1 0 0 .5"/>')
    rgb, depth, _ = prepared(*state).render_all()
    assert_color(rgb[20, 20], [0.85, 0.1, 0.1])
    assert depth[20, 20] == pytest.approx(3.9)
    assert_color(prepared(*state, additive=1).render()[20, 20], [0.9, 0.4, 0.4])
    from_below = load('<geom type="plane" size="1 1 1" euler="180 0 0" rgba="1 1 1 1"/>')
    assert_color(prepared(*from_below).render()[20, 20], 1 - 0.7**2)


def test_the_skybox_haze_and_fog():
    visual = AMBIENT + '<map haze=".9" fogstart="0" fogend="4"/><rgba haze="1 0 0 1" fog="1 1 1 1"/>'
    state = load('<geom type="plane" size="0 0 1" rgba="0 0 0 1"/>', SKY, visual)
    rgb, _, segmentation = prepared(*state, "level").render_all()
    assert_color(rgb[5, 20], [0, 0, 1])
    assert (segmentation[:20] == -1).all() and (segmentation[20:, :, 0] == 0).all()
    assert rgb[20, 20, 0] > 128 and rgb[30, 20, 0] == 0
    assert not prepared(*state, "level", haze=0).render()[..., 0].any()
    assert not prepared(*state, "level", skybox=0).render().any()
    assert_color(prepared(*state, fog=1, haze=0).render()[20, 20], 5 / 8)
    assert_color(prepared(*state, "level", fog=1).render()[5, 20], 1)
    assert_color(prepared(*load("", SKY)).render()[20, 20], [0, 1, 0])


@pytest.mark.parametrize("geom", ['type="plane" size="2 2 1"', 'type="box" size="2 2 .1"'])
@pytest.mark.parametrize(("mapping", "period"), [("", 40), ('texrepeat="0 -3"', 40), ('texuniform="true"', 20)])
def test_a_2d_texture_repeats_and_can_be_updated(geom, mapping, period):
    assets = '<texture name="t" type="2d" builtin="flat" width="16" height="16"/>'
    model, data = load(f'<geom {geom} material="m"/>', assets + f'<material name="m" texture="t" {mapping}/>')
    renderer = prepared(model, data)
    assert_color(renderer.render()[5, 5], 0.8)
    texels = model.tex_data.reshape(16, 16, 3)
    texels[:] = 0
    texels[:8, :, 0] = texels[:, :8, 1] = 200
    renderer.update_texture(0)
    centers = renderer.render()[period // 4 :: period // 2, period // 4 :: period // 2]
    assert (centers == np.tile(texels[::8, ::8], (40 // period, 40 // period, 1))).all()


def test_a_cube_texture_is_projected_from_the_center():
    assets = '<texture name="t" type="cube" builtin="gradient" width="8"/><material name="m" texture="t"/>'
    model, data = load('<geom size="1.9" material="m"/>', assets)
    model.tex_data.reshape(6, -1)[:] = 40 * np.arange(1, 7)[:, None]
    rgb = prepared(model, data).render()
    assert rgb[[20, 20, 3, 36, 20], [36, 3, 20, 20, 20], 0].tolist() == [40, 80, 120, 160, 200]


def test_changes_to_the_model_show_in_the_next_frame():
    body = '<geom type="hfield" hfield="h"/><geom name="ball" size=".3" pos="0 0 2"/><light diffuse="0 0 0"/>'
    model, data = load(body, '<hfield name="h" nrow="3" ncol="3" size="2 2 1 1"/>')
    renderer = prepared(model, data)
    previous = renderer.render_all()
    for array, value in [(model.geom_rgba, 0.3), (model.geom_size[1], 0.9), (model.hfield_data, 0.5)]:
        array[:] = value
        renderer.update_scene(data, "above")
        images = renderer.render_all()
        assert all(map(np.array_equal, images, prepared(model, data).render_all()))
        assert not all(map(np.array_equal, images, previous))
        previous = images
    model.geom_rgba[:] = 1
    model.vis.headlight.ambient[:] = [0.2, 0.4, 0.6]
    model.light_active[:] = 0
    renderer.update_scene(data, "above")
    assert_color(renderer.render()[20, 20], [0.2, 0.4, 0.6])


def test_sites_tendons_skins_and_flexes():
    body = """
        <site name="a" pos="-1.5 1.5 0" size=".2"/><site name="b" pos="1.5 1.5 0" size=".2"/>
        <body name="bone" pos="-1 0 1" mocap="true"/>
        <flexcomp name="f" type="grid" count="3 3 1" spacing=".4 .4 .4" pos="1 0 2" dim="2" radius=".1" rgba="0 0 1 1">
          <edge equality="true"/>
        </flexcomp>"""
    more = """
        <tendon><spatial width=".1" rgba="1 0 0 1"><site site="a"/><site site="b"/></spatial></tendon>
        <deformable><skin vertex="-.5 -.5 0 .5 -.5 0 0 .5 0" face="0 1 2" rgba="0 1 0 1">
          <bone body="bone" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/>
        </skin></deformable>"""
    model, data = load(body, more=more)
    renderer = prepared(model, data)
    rgb, depth, segmentation = renderer.render_all()
    at = [5, 20, 20], [20, 10, 30]
    assert (rgb[at] == 255 * np.eye(3)).all()
    types = [getattr(mujoco.mjtObj, f"mjOBJ_{name}") for name in ("TENDON", "SKIN", "FLEX")]
    assert segmentation[at][:, 1].tolist() == types
    assert depth[at][1:] == pytest.approx([4, 2.9])
    assert segmentation[5, 35].tolist() == [1, SITE]

    data.mocap_pos[0, 2] = 3
    mujoco.mj_forward(model, data)
    option = mujoco.MjvOption()
    option.sitegroup[:] = option.flags[mujoco.mjtVisFlag.mjVIS_FLEXSKIN] = 0
    renderer.update_scene(data, "above", option)
    _, depth, segmentation = renderer.render_all()
    assert depth[20, 10] == pytest.approx(2)
    assert SITE not in segmentation[..., 1]
    # Now the flex's edges are cylinders.
    assert depth[20, 32] == pytest.approx(3 - np.sqrt(0.1**2 - 0.05**2), abs=0.005)


@pytest.mark.parametrize(
    ("kind", "size", "area"),
    [
        ("SPHERE", [1, 1, 1], np.pi),
        ("ARROW", [0.5, 0.5, 3], np.pi * 0.875**2),
        ("ARROW1", [1, 1, 3], np.pi),
        ("ARROW2", [0.5, 0.5, 3], np.pi * 0.875**2),
        ("TRIANGLE", [2, 1, 0], 1),
        ("DISC", [1.5, 1, 0], np.pi * 1.25),
        ("PLANE", [1, 0.5, 1], 2),
        ("LINEBOX", [1, 1, 1], 8 * 0.15),
        ("LABEL", [1, 1, 1], 0),
    ],
)
def test_geoms_that_the_user_adds(kind, size, area):
    renderer = prepared(*load("", visual=AMBIENT + '<global linewidth="1"/>'))
    scene = renderer.scene
    kind = getattr(mujoco.mjtGeom, f"mjGEOM_{kind}")
    mujoco.mjv_initGeom(scene.geoms[0], kind, np.array(size, float), np.zeros(3), np.eye(3).ravel(), np.ones(4))
    scene.ngeom = 1
    assert renderer.render()[..., 0].sum() / 255 / 100 == pytest.approx(area, rel=0.04)


def test_the_segment_and_wireframe_flags():
    box, visual = '<geom type="box" size="1.03 1.03 1"/>', AMBIENT + '<quality numquads="1"/>'
    colors = prepared(*load(FLOOR + box), segment=1, idcolor=1).render().reshape(-1, 3)
    assert np.unique(colors, axis=0).tolist() == [[1, 0, 0], [2, 0, 0]]
    assert_color(prepared(*load(FLOOR), segment=1).render()[0, 0], 0.1 + 0.8 * np.array([5 / 16, 10 / 27, 2 / 25]))
    rgb = prepared(*load(box, visual=visual), wireframe=1).render()
    assert rgb[20, 9].all() and not rgb[20, 14].any()


@pytest.fixture
def moving():
    """A model with most features, and 70 of its states."""
    body = '<geom type="plane" size="0 0 1" material="m"/><light pos="0 0 3"/>'
    body += '<body pos="0 0 1"><freejoint/><geom type="capsule" size=".2 .5"/></body>'
    model, _ = load(body, SKY + '<material name="m" reflectance=".3"/>', visual="")
    states = [mujoco.MjData(model) for _ in range(70)]
    for data, qpos in zip(states, np.random.default_rng(0).uniform(0.2, 1, (70, 7))):
        data.qpos[:] = qpos
        mujoco.mj_forward(model, data)
    return model, states


def test_a_batch_equals_single_frames(moving):
    model, states = moving
    renderer = Renderer(model, 24, 32)
    cameras = ["level", 0, -1, mujoco.MjvCamera()]
    cameras[3].distance = 6

    def single(data, camera):
        renderer.update_scene(data, camera)
        return renderer.render()

    images = renderer.render_all(states, "level")
    modes = [lambda: None, renderer.enable_depth_rendering, renderer.enable_segmentation_rendering]
    for enable, expected in zip(modes, images):
        enable()
        assert np.array_equal([single(data, "level") for data in states], expected)
        assert np.array_equal(renderer.render_batch(states, "level"), expected)
        assert np.array_equal(renderer.render_batch(states[0], cameras), [single(states[0], each) for each in cameras])
        assert np.array_equal(renderer.render_batch(states[:4], cameras), list(map(single, states, cameras)))
        assert renderer.render_batch([]).shape == (0, *expected.shape[1:])

    qpos = np.array([data.qpos for data in states[:3]])
    for array in (qpos, np.hstack([np.zeros((3, 1)), qpos, np.ones((3, 6))])):
        assert np.array_equal(renderer.render_all(array, "level").rgb, images.rgb[:3])
        assert np.array_equal(renderer.render_all(array[1], "level").rgb, images.rgb[1:2])


def test_out_modes_and_close(moving):
    model, states = moving
    with Renderer(model, 24, 700) as renderer:
        assert (renderer.model, renderer.height, renderer.width) == (model, 24, 700)
        assert not renderer.render().any()
        renderer.update_scene(states[0])
        expected = renderer.render()
        for out in (np.zeros_like(expected), np.zeros(expected.shape), np.zeros_like(expected, order="F")):
            assert renderer.render(out=out) is out and np.array_equal(out, expected)
        renderer.enable_depth_rendering()
        renderer.disable_segmentation_rendering()
        assert renderer.render().dtype == np.float32
        renderer.disable_depth_rendering()
        assert renderer.render().dtype == np.uint8
    with pytest.raises(RuntimeError, match="after close"):
        renderer.render()


def test_bad_arguments_are_named(moving):
    model, states = moving
    renderer = Renderer(model, 8, 8, max_geom=5)
    for error, message, call in [
        (TypeError, "model must be", lambda: Renderer(states[0])),
        (ValueError, "width must be", lambda: Renderer(model, 8, 0)),
        (ValueError, '"side" does not exist', lambda: renderer.update_scene(states[0], "side")),
        (ValueError, "out of range", lambda: renderer.update_scene(states[0], 2)),
        (ValueError, "out.shape", lambda: renderer.render(out=np.zeros((8, 8)))),
        (ValueError, "70 states and 2 cameras", lambda: renderer.render_batch(states, [0, 1])),
        (ValueError, r"shape \(5,\)", lambda: renderer.render_batch(np.zeros((2, 5)))),
        (TypeError, "need data", lambda: renderer.render_all(camera=0)),
    ]:
        with pytest.raises(error, match=message):
            call()
    renderer.scene.ngeom = 6
    with pytest.raises(ValueError, match="room for 5"):
        renderer.render()


@pytest.mark.parametrize("value", [np.nan, np.inf, -1, 0, 1e30])
def test_geoms_with_broken_numbers_do_not_spoil_the_frame(moving, value):
    model, states = moving
    renderer = Renderer(model, 16, 16)
    expected = renderer.render_batch(states[:1], "level")[0]
    for field in ("size", "pos", "mat", "rgba"):
        for index in (0, 1):
            renderer.update_scene(states[0], "level")
            getattr(renderer.scene.geoms[index], field)[:] = value
            assert renderer.render_all().rgb.any()
    renderer.update_scene(states[0], "level")
    assert np.array_equal(renderer.render(), expected)


def test_of_two_equal_geoms_the_later_one_shows():
    boxes = "".join(f'<geom type="box" size="1 1 1" rgba="{red} 0 0 1"/>' for red in (1, 0.2))
    rgb, _, segmentation = prepared(*load(boxes)).render_all()
    assert (rgb[20, 20, 0], segmentation[20, 20, 0]) == (51, 1)


def test_a_line_in_the_segmentation_has_its_width_along_an_axis():
    renderer = prepared(*load("", visual='<global linewidth="1"/>'))
    line = renderer.scene.geoms[0]
    mujoco.mjv_initGeom(line, mujoco.mjtGeom.mjGEOM_LINE, np.ones(3), np.zeros(3), np.eye(3).ravel(), np.ones(4))
    mujoco.mjv_connector(line, mujoco.mjtGeom.mjGEOM_LINE, 4, [-1, -0.8, 0], [1, 0.9, 0])
    line.segid, line.objid, renderer.scene.ngeom = 0, 7, 1
    assert (renderer.render_all().segmentation[..., 0] == 7).sum(axis=0).tolist() == [0] * 10 + [4] * 20 + [0] * 10


@pytest.mark.parametrize(("uvs", "expected"), [('texcoord="0 0 1 0 1 1 0 1"', [0, 200, 0, 200]), ("", [100] * 4)])
def test_a_skin_repeats_its_texture_over_its_own_coordinates(uvs, expected):
    assets = """<texture name="t" type="2d" builtin="flat" width="16" height="16"/>
        <material name="m" texture="t" texrepeat="2 2" texuniform="true"/>"""
    skin = f"""<deformable><skin vertex="-2 -2 0 2 -2 0 2 2 0 -2 2 0" face="0 1 2 0 2 3" {uvs} material="m">
          <bone body="world" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2 3" vertweight="1 1 1 1"/>
        </skin></deformable>"""
    model, data = load("", assets, more=skin)
    model.tex_data.reshape(16, 2, -1)[:] = [[0], [200]]
    assert prepared(model, data).render()[20, 5::10, 0].tolist() == expected


def test_uninitialized_memory_changes_nothing(python, environment):
    # With this, glibc fills new memory with 0xa5, which is not UTF-8 and is a negative id.
    environment["MALLOC_PERTURB_"] = str(0xFF - 0xA5)
    script = """
import mujoco, numpy as np, kawara.mujoco
model = mujoco.MjModel.from_xml_string("<mujoco/>")
renderer = kawara.mujoco.Renderer(model, 9, 9, max_geom=2)
renderer.update_scene(mujoco.MjData(model))
mujoco.mjv_initGeom(renderer.scene.geoms[0], 2, np.full(3, 0.1), np.zeros(3), np.eye(3).ravel(), np.ones(4))
renderer.scene.ngeom = 1
print(renderer.render_all().segmentation[4, 4].tolist())
"""
    assert python("-c", script) == "[0, 0]\n"
