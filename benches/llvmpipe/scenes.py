"""Benchmark scenes as glTF files, each with its own lights and four cameras."""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

Rng = np.random.Generator
Json = dict[str, Any]
Floats = Sequence[float] | np.ndarray
Surface = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
CAMERAS = 4


class Gltf:
    """A glTF document under construction."""

    def __init__(self, document: Json | None = None, blob: bytes = b"") -> None:
        self.document = document or {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.document.setdefault("scene", 0)
        self.blob = bytearray(blob)

    def add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def use(self, extension: str) -> None:
        used = self.document.setdefault("extensionsUsed", [])
        used += [extension] * (extension not in used)

    def view(self, data: bytes) -> int:
        index = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.blob), "byteLength": len(data)})
        self.blob += data + bytes(-len(data) % 4)
        return index

    def mesh(self, surface: Surface, material: int) -> int:
        *arrays, indices = surface
        attributes = {}
        for name, array in zip(("POSITION", "NORMAL", "TEXCOORD_0"), arrays):
            array = array.astype("<f4")
            accessor: Json = {"bufferView": self.view(array.tobytes()), "componentType": 5126, "count": len(array)}
            accessor |= {"type": f"VEC{array.shape[1]}", "min": array.min(0).tolist(), "max": array.max(0).tolist()}
            attributes[name] = self.add("accessors", accessor)
        accessor = {"bufferView": self.view(indices.astype("<u4").tobytes()), "componentType": 5125}
        index = self.add("accessors", accessor | {"count": indices.size, "type": "SCALAR"})
        return self.add("meshes", {"primitives": [{"attributes": attributes, "indices": index, "material": material}]})

    def material(self, colour: Floats, texels: np.ndarray | None = None, unlit: bool = False, **more: Any) -> int:
        pbr: Json = {"baseColorFactor": list(colour), "metallicFactor": 0.0, "roughnessFactor": 0.5}
        if texels is not None:
            png = io.BytesIO()
            Image.fromarray((texels.clip(0, 1) * 255).round().astype("u1")).save(png, "PNG", compress_level=1)
            image = self.add("images", {"bufferView": self.view(png.getvalue()), "mimeType": "image/png"})
            sampler = self.add("samplers", {"magFilter": 9729, "minFilter": 9987})
            pbr["baseColorTexture"] = {"index": self.add("textures", {"source": image, "sampler": sampler})}
        if unlit:
            self.use("KHR_materials_unlit")
            more["extensions"] = {"KHR_materials_unlit": {}}
        return self.add("materials", {"pbrMetallicRoughness": pbr} | more)

    def node(self, **node: Any) -> None:
        self.document["scenes"][self.document["scene"]]["nodes"].append(self.add("nodes", node))

    def place(self, mesh: int, at: Floats, scale: float = 1, turn: float = 0, axis: int = 1) -> None:
        rotation = [0.0, 0.0, 0.0, float(np.cos(turn / 2))]
        rotation[axis] = float(np.sin(turn / 2))
        self.node(mesh=mesh, translation=[float(x) for x in at], scale=[float(scale)] * 3, rotation=rotation)

    def camera(self, eye: Floats, target: Floats, near: float = 0.1, far: float = 500) -> None:
        lens = {"type": "perspective", "perspective": {"yfov": 0.9, "znear": near, "zfar": far}}
        self.node(camera=self.add("cameras", lens), matrix=looking(eye, target))

    def orbit(self, rng: Rng, radius: float, height: float, target: Floats = (0, 0, 0), **lens: float) -> None:
        for turn in rng.uniform(0, 1) + np.arange(CAMERAS) * 2 * np.pi / CAMERAS:
            self.camera(np.add(target, [radius * np.sin(turn), height, radius * np.cos(turn)]), target, **lens)

    def light(self, kind: str, at: Floats, intensity: float, colour: Floats = (1, 1, 1)) -> None:
        self.use("KHR_lights_punctual")
        lights = self.document.setdefault("extensions", {}).setdefault("KHR_lights_punctual", {"lights": []})["lights"]
        lights.append({"type": kind, "intensity": intensity, "color": list(colour)})
        self.node(matrix=looking(at, (0, 0, 0)), extensions={"KHR_lights_punctual": {"light": len(lights) - 1}})

    def sun(self) -> None:
        self.light("directional", (1, 2, 0.7), 3.0)

    def save(self, path: Path) -> None:
        chunks = b""
        if self.blob:
            self.document.setdefault("buffers", [{}])[0]["byteLength"] = len(self.blob)
            chunks = struct.pack("<I4s", len(self.blob), b"BIN\0") + self.blob
        text = json.dumps(self.document).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + chunks
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def looking(eye: Floats, target: Floats) -> list[float]:
    """The matrix of a glTF node at `eye` whose -z axis points at `target`."""
    back = unit(np.subtract(eye, target))
    right = unit(np.cross((0, 1, 0), back))
    return [float(x) for x in (*right, 0, *np.cross(back, right), 0, *back, 0, *eye, 1)]


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def surface(shape: Callable[..., tuple[np.ndarray, ...]], columns: int, rows: int, repeat: float = 1) -> Surface:
    """Tessellates shape(u, v) over the unit square, in bands narrow enough for a vertex cache."""
    u, v = (a.ravel() for a in np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)))

    def at(du: float, dv: float) -> np.ndarray:
        return np.stack(np.broadcast_arrays(*shape(u + du, v + dv)), 1)

    normals = unit(np.cross(at(1e-5, 0) - at(-1e-5, 0), at(0, 1e-5) - at(0, -1e-5)))
    cells = np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)
    corner = np.concatenate([cells[:, band : band + 12].ravel() for band in range(0, columns, 12)])
    indices = corner[:, None] + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return at(0, 0), normals, np.stack([u, v], 1) * repeat, indices


def torus(columns: int, rows: int, ripple: float = 0) -> Surface:
    def shape(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, ...]:
        a, b = 2 * np.pi * u, 2 * np.pi * v
        tube = 0.42 + ripple * np.sin(23 * a + 3 * np.sin(5 * b)) * np.sin(11 * b)
        return (1 + tube * np.cos(b)) * np.sin(a), tube * np.sin(b), (1 + tube * np.cos(b)) * np.cos(a)

    return surface(shape, columns, rows, 2)


def card() -> Surface:
    return surface(lambda u, v: (u - 0.5, v - 0.5, 0 * u), 1, 1)


def ground(size: float, repeat: float) -> Surface:
    return surface(lambda u, v: ((u - 0.5) * size, 0 * u, (0.5 - v) * size), 4, 4, repeat)


def marble(rng: Rng, size: int) -> np.ndarray:
    """A tiling colour texture with detail at every scale."""
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size))) + 2 / size
    noise = np.fft.ifft2(np.fft.fft2(rng.normal(size=(3, size, size))) / frequency**1.4).real.transpose(1, 2, 0)
    return np.asarray(0.6 + 0.16 * (noise - noise.mean((0, 1))) / noise.std())


def blot(rng: Rng, size: int, lobes: int) -> np.ndarray:
    """A soft disc (lobes = 0) or a star of leaves, with alpha."""
    x, y = np.meshgrid(np.linspace(-1, 1, size), np.linspace(-1, 1, size))
    reach = 0.62 + 0.36 * np.cos(lobes * np.arctan2(y, x))
    return np.dstack([marble(rng, size) + 0.25, (1 - np.hypot(x, y) / reach) * (6 if lobes else 0.7)])


def tint(rng: Rng, alpha: float = 1) -> list[float]:
    return [*rng.uniform(0.15, 1, 3), alpha]


def fill(g: Gltf, rng: Rng) -> None:
    """A few huge unlit trilinear triangles that cross the near plane; every pixel drawn once."""
    g.place(g.mesh(ground(400, 40), g.material((1, 1, 1, 1), marble(rng, 1024), unlit=True)), (0, 0, 0))
    g.orbit(rng, 7, 4.5)


def dense(g: Gltf, rng: Rng) -> None:
    """One lit mesh of two million triangles, most smaller than a pixel."""
    g.place(g.mesh(torus(1600, 640, 0.04), g.material(tint(rng))), (0, 0, 0))
    g.sun()
    g.orbit(rng, 2.2, 1.7)


def crowd(g: Gltf, rng: Rng) -> None:
    """5,000 lit, textured instances of 576 triangles that hide one another."""
    meshes = [g.mesh(torus(24, 12), g.material(tint(rng), marble(rng, 256))) for _ in range(4)]
    for _ in range(5000):
        g.place(meshes[rng.integers(4)], rng.uniform(-1, 1, 3) * (40, 6, 40), rng.uniform(0.6, 1.2), rng.uniform(0, 6))
    g.sun()
    g.orbit(rng, 48, 16)


def lamps(g: Gltf, rng: Rng) -> None:
    """Textured objects on a floor under a sun and seven point lights: shading cost."""
    g.place(g.mesh(ground(200, 30), g.material((1, 1, 1, 1), marble(rng, 1024))), (0, -0.5, 0))
    mesh = g.mesh(torus(48, 24), g.material((1, 1, 1, 1), marble(rng, 512)))
    for _ in range(40):
        g.place(mesh, rng.uniform((-7, 0, -7), (7, 2, 7)), rng.uniform(0.5, 1), rng.uniform(0, 6))
    g.light("directional", (1, 2, 0.7), 0.6)
    for _ in range(7):
        g.light("point", rng.uniform((-7, 3, -7), (7, 4, 7)), 25, tint(rng)[:3])
    g.orbit(rng, 9, 6)


def foliage(g: Gltf, rng: Rng) -> None:
    """6,000 lit, two-sided, alpha-tested cards."""
    leaves = g.material((0.3, 0.8, 0.2, 1), blot(rng, 256, 7), alphaMode="MASK", doubleSided=True)
    mesh = g.mesh(card(), leaves)
    for _ in range(6000):
        g.place(mesh, rng.uniform((-14, 0, -14), (14, 4, 14)), rng.uniform(0.7, 1.5), rng.uniform(0, 6))
    g.place(g.mesh(ground(200, 30), g.material((0.6, 0.4, 0.2, 1), marble(rng, 512))), (0, -0.5, 0))
    g.sun()
    g.orbit(rng, 17, 7)


def glass(g: Gltf, rng: Rng) -> None:
    """343 lit translucent tiles that never intersect, so sorting by centre is exact enough."""
    pane = surface(lambda u, v: (u - 0.5, 0.1 * np.sin(np.pi * u) * np.sin(np.pi * v), 0.5 - v), 8, 8)
    meshes = [g.mesh(pane, g.material(tint(rng, 0.35), alphaMode="BLEND", doubleSided=True)) for _ in range(6)]
    for cell in np.ndindex(7, 7, 7):
        g.place(meshes[rng.integers(6)], (np.array(cell) - 3 + rng.uniform(-0.02, 0.02, 3)) * 1.4, 1.05)
    g.sun()
    g.orbit(rng, 6, 10)


def smoke(g: Gltf, rng: Rng) -> None:
    """20,000 sorted, blended, textured sprites."""
    texels = blot(rng, 64, 0)
    texels[:, :32, :3] *= (1, 0.4, 0.1)  # two-coloured and turned at random, so that a wrong order shows
    texels[:, 32:, :3] *= (0.1, 0.4, 1)
    mesh = g.mesh(card(), g.material((1, 1, 1, 1), texels, unlit=True, alphaMode="BLEND"))
    for _ in range(20000):
        g.place(mesh, rng.uniform(-1, 1, 3) * (11, 6, 3), rng.uniform(0.2, 0.7), rng.uniform(0, 6), axis=2)
    for step in range(CAMERAS):
        g.camera((step * 0.5 - 0.7, 0.3 * step, 14), (step * 0.5 - 0.7, 0.3 * step, 0))


def textures(g: Gltf, rng: Rng) -> None:
    """Eight noisy 2048x2048 PNG textures on a few triangles: for cold starts, where decoding counts."""
    texels = marble(rng, 2048)
    for index in range(8):
        material = g.material((1, 1, 1, 1), np.roll(texels, 37 * index, 0))
        g.place(g.mesh(torus(48, 24), material), (index % 3 * 3 - 3, 0, index // 3 * 3 - 3))
    g.sun()
    g.orbit(rng, 7, 6)


def generate(build: Callable[[Gltf, Rng], None], seed: int, path: Path) -> None:
    gltf = Gltf()
    build(gltf, np.random.default_rng(seed))
    gltf.save(path)


def stage(model: Path, path: Path, aim: Callable[[Gltf], None]) -> None:
    """Packs a .gltf model that has one buffer into `path`, with a sun and the cameras that `aim` adds."""
    document = json.loads(model.read_bytes())
    (buffer,) = document["buffers"]
    blob = (model.parent / buffer.pop("uri")).read_bytes()
    gltf = Gltf(document, blob + bytes(-len(blob) % 4))
    for image in document.get("images", []):
        data = (model.parent / image.pop("uri")).read_bytes()
        image |= {"bufferView": gltf.view(data), "mimeType": "image/png" if data[1:4] == b"PNG" else "image/jpeg"}
    for primitive in (p for mesh in document["meshes"] for p in mesh["primitives"] if "material" not in p):
        primitive["material"] = gltf.add("materials", {})
    gltf.document.pop("cameras", None)
    for node in gltf.document["nodes"]:
        node.pop("camera", None)
    gltf.sun()
    aim(gltf)
    gltf.save(path)


GENERATED = [fill, dense, crowd, lamps, foliage, glass, smoke]


def nave(g: Gltf, rng: Rng) -> None:
    for x, y, z in [(14, 6.9, -1.2), (-12, 1.8, 0.5), (9, 1.7, 5), (-10, 8, -1.5)]:
        g.camera(np.add((x, y, z), rng.uniform(-0.3, 0.3, 3)), (-x, 3.5, -z))


# Public models, which are not part of this project, and where each is seen from.
STAGED: dict[str, tuple[str, Callable[[Gltf, Rng], None]]] = {
    "sponza": ("SponzaDabrovic/sponza.gltf", nave),
    "helmet": ("FlightHelmet/FlightHelmet.gltf", lambda g, rng: g.orbit(rng, 0.55, 0.1, (0, 0.45, 0), far=5)),
    "spheres": (
        "MetalRoughSpheresNoTextures/MetalRoughSpheresNoTextures.gltf",
        lambda g, rng: g.orbit(rng, 0.008, 0.002, (0.003, 0.003, -0.0015), near=0.001, far=0.05),
    ),
}
