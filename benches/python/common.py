"""The models and the timer that the benchmarks share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def generated_models(folder: Path) -> list[Path]:
    """Write a small and a large textured model, and one of many parts."""
    rng = np.random.default_rng(0)

    def textured(mesh: Any, texels: int) -> Any:
        noise = Image.fromarray(rng.integers(60, 255, (32, 32, 3), dtype=np.uint8)).resize((texels, texels))
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=noise, metallicFactor=0, roughnessFactor=0.5)
        mesh.visual = trimesh.visual.TextureVisuals(uv=mesh.vertices[:, :2] / 3 + 0.5, material=material)
        return mesh

    def ring(sections: int) -> Any:
        return trimesh.creation.torus(1, 0.4, major_sections=2 * sections, minor_sections=sections)

    beads = [
        textured(trimesh.creation.icosphere(3, 0.3), 256).apply_translation(at) for at in rng.normal(0, 0.5, (12, 3))
    ]
    models = {"ring-4k": [textured(ring(32), 512)], "ring-40k": [textured(ring(100), 2048)], "beads": beads}
    for name, meshes in models.items():
        trimesh.Scene(meshes).export(folder / f"{name}.glb", include_normals=True)
    return [folder / f"{name}.glb" for name in models]
