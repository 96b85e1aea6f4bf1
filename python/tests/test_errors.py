"""Wrong arguments raise the usual exceptions, which name the argument."""

import contextlib
import pickle
import random

import numpy as np
import pytest

import kawara
from kawara import Camera, Light, Material, Mesh, Scene, Texture

K = np.array([[100, 0, 4], [0, 100, 3], [0, 0, 1]])
CAMERA = Camera.opencv(K, size=(8, 6))
VERTICES = np.eye(3)


def node():
    return Scene().add(Mesh.box())


WRONG = [
    (ValueError, "up", lambda: Scene("w")),
    (TypeError, "item.*kawara.load", lambda: Scene().add("duck.glb")),
    (ValueError, "parent", lambda: Scene().add(parent=node())),
    (TypeError, "material", lambda: Scene().add(Mesh.box(), material="red")),
    (ValueError, "id", lambda: Scene().add(Mesh.box(), id=-1)),
    (TypeError, "id", lambda: Scene().add(Mesh.box(), id=1.5)),
    (ValueError, r"pose.*\(4, 4\).*\(3, 3\)", lambda: setattr(node(), "pose", np.eye(3))),
    (ValueError, "pose.*finite", lambda: setattr(node(), "pose", np.full((4, 4), np.nan))),
    (ValueError, "pose.*last row", lambda: setattr(node(), "pose", np.eye(4) + np.eye(4, k=-3))),
    (TypeError, "pose", lambda: setattr(node(), "pose", None)),
    (ValueError, "pose", lambda: setattr(node(), "pose", [[1], [1, 2]])),
    (ValueError, "vertices", lambda: setattr(node(), "vertices", VERTICES)),
    (ValueError, "color.*uint8", lambda: setattr(node(), "color", (255, 0, 0))),
    (ValueError, "robot", lambda: node().joints),
    (AttributeError, "poze", lambda: setattr(node(), "poze", np.eye(4))),
    (ValueError, "time", lambda: setattr(Scene(), "time", np.inf)),
    (KeyError, "duck", lambda: Scene().find("duck")),
    (IndexError, "-1", lambda: Scene().node(-1)),
    (ValueError, "faces.*3", lambda: Mesh(VERTICES, [[0, 1, 3]])),
    (ValueError, "faces.*-1", lambda: Mesh(VERTICES, [[0, 1, -1]])),
    (TypeError, "faces", lambda: Mesh(VERTICES, [[0, 1, 1.5]])),
    (ValueError, "uvs", lambda: Mesh(VERTICES, [[0, 1, 2]], uvs=np.zeros((4, 2)))),
    (TypeError, "vertices", lambda: Mesh(VERTICES * 1j)),
    (ValueError, "radius", lambda: Mesh.sphere(-1)),
    (ValueError, "segments", lambda: Mesh.sphere(segments=10**9)),
    (ValueError, "image", lambda: Texture(np.zeros((3, 8, 8)))),
    (ValueError, "texture", lambda: Material(texture=np.full((2, 2), 200.0))),
    (ValueError, "roughness", lambda: Material(roughness=2)),
    (ValueError, "color", lambda: Material("reddish")),
    (TypeError, "colour", lambda: Material(colour="red")),
    (ValueError, "direction", lambda: Light.directional((0, 0, 0))),
    (TypeError, "intensity", lambda: Light.point((0, 0, 1))),
    (ValueError, "shadows", lambda: Light.point().replace(shadows=True)),
    (ValueError, "K", lambda: Camera.opencv(K.T, size=(8, 6))),
    (ValueError, "K.*skew", lambda: Camera.opencv(K + np.eye(3, k=1), size=(8, 6))),
    (ValueError, "R.*scale", lambda: Camera.opencv(K, 2 * np.eye(3), size=(8, 6))),
    (ValueError, "R.*mirror", lambda: Camera.opencv(K, -np.eye(3), size=(8, 6))),
    (ValueError, "size", lambda: Camera.opencv(K, size=(0, 6))),
    (ValueError, "near", lambda: CAMERA.replace(near=2, far=1)),
    (ValueError, "target", lambda: Camera.look_at((1, 1, 1), (1, 1, 1), "z")),
    (TypeError, "camera", lambda: Scene().render("front")),
    (ValueError, "camera.*size", lambda: Scene().render([CAMERA, CAMERA.replace(size=(9, 9))])),
    (ValueError, "outputs.*'color'", lambda: Scene().render(CAMERA, ["color"])),
    (ValueError, "outputs", lambda: Scene().render(CAMERA, [])),
    (TypeError, "outputs", lambda: Scene().render(CAMERA, 3)),
    (ValueError, "samples", lambda: Scene().render(CAMERA, samples=2)),
    (ValueError, "shading.*'unlit'", lambda: Scene().render(CAMERA, shading="flat")),
    (ValueError, "region", lambda: Scene().render(CAMERA, region=(5, 0, 5, 5))),
    (ValueError, r"background.*\(6, 8, 3\)", lambda: Scene().render(CAMERA, background=np.zeros((8, 6, 3)))),
    (TypeError, "shadow", lambda: Scene().render(CAMERA, shadow=True)),
    (MemoryError, "allocate", lambda: Scene().render([CAMERA] * 20_000, "positions", size=(32_000, 32_000))),
    (FileNotFoundError, "missing.glb", lambda: kawara.load("missing.glb")),
    (TypeError, "path", lambda: kawara.load(3)),
    (kawara.LoadError, "a.glb", lambda: kawara.load("a.glb", files={"a.glb": b"not a model"})),
    (ValueError, "limits", lambda: kawara.load("a.obj", limits={"size": 1})),
    (FileNotFoundError, "missing.png", lambda: kawara.read_image("missing.png")),
    (ValueError, "test_errors.py", lambda: kawara.read_image(__file__)),
    (FileNotFoundError, "missing", lambda: Scene().render(CAMERA).save("missing/a.png")),
    (ValueError, "path", lambda: Scene().render(CAMERA, "ids").save("missing/a.png")),
    (ValueError, "count", lambda: kawara.set_num_threads(0)),
]


@pytest.mark.parametrize(("kind", "message", "call"), WRONG, ids=[message for _, message, _ in WRONG])
def test_a_wrong_argument(kind, message, call):
    with pytest.raises(kind, match=message) as caught:
        call()
    # A worker process must be able to send it to its parent.
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)


def test_a_failed_add_leaves_the_scene_unchanged(scene):
    before = scene.nodes
    with pytest.raises(ValueError, match="pose"):
        scene.add(scene, pose=np.zeros((4, 4)))
    assert scene.nodes == before


@pytest.mark.filterwarnings("ignore")
def test_random_arguments_never_panic():
    """A Rust panic becomes a `BaseException`, which the usual handlers do not catch."""
    rng = random.Random(0)
    numbers = [0, 1, -1, 3, 0.5, 1e-40, 1e30, 1e300, 2**31, 2**70, np.nan, np.inf]
    shapes = [(), (0,), (2,), (3,), (4,), (0, 3), (3, 3), (4, 4), (3, 2), (6, 8, 3)]

    def value():
        if rng.random() < 0.4:
            return rng.choice([*numbers, None, "", "z", "red", "\ud800", b"", True, {}, [], K, np.eye(4), CAMERA])
        shape = rng.choice(shapes)
        return np.array(rng.choices(rng.choice([numbers[:5], numbers]), k=int(np.prod(shape))), float).reshape(shape)

    def use(item):
        scene = Scene()
        scene.add(Mesh.box(), position=(0, 0, 3))
        if isinstance(item, Material):
            scene.children[0].material = item
        else:
            scene.add(item)
        scene.render(item if isinstance(item, Camera) else CAMERA, ("rgb", "depth", "normals"), size=(8, 6))
        scene.framed_camera()

    def assign():
        target = node()
        setattr(target, rng.choice(["pose", "position", "color", "id", "name", "vertices", "joints"]), value())
        use(target.scene)

    calls = [
        assign,
        lambda: use(Mesh(value(), rng.choice([None, [[0, 1, 2]], value()]))),
        lambda: use(Mesh(VERTICES, [[0, 1, 2]], **{rng.choice(["normals", "uvs", "colors"]): value()})),
        lambda: use(rng.choice([Mesh.box, Mesh.plane, Mesh.sphere, Mesh.torus])(value())),
        lambda: use(Material(**{rng.choice(["color", "texture", "normal_texture", "roughness", "emissive"]): value()})),
        lambda: use(Light.spot(value(), shadows=True)),
        lambda: use(Light.spot((0, 0, 1)).replace(**{rng.choice(["intensity", "attenuation", "range"]): value()})),
        lambda: use(Camera.opencv(K, value(), size=(8, 6))),
        lambda: use(Camera.look_at(value(), (0, 0, 3), rng.choice(["y", value()]))),
        lambda: node().scene.render(CAMERA, **{rng.choice(["background", "region", "ambient", "samples"]): value()}),
    ]
    accepted = 0
    for _ in range(5000):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            rng.choice(calls)()
            accepted += 1
    assert 200 < accepted < 2500
