#!/usr/bin/env python3
"""Times the inner loop of render-and-compare beside pyrender on llvmpipe: set a pose, then get color and depth.

It needs a release build of the package, pyrender, trimesh and micromamba. Both sides use 4 samples in each pixel.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
from common import generated_models, seconds
from llvmpipe import restart_with_llvmpipe
from numpy.typing import NDArray

import kawara

Matrix = NDArray[np.float64]
LIGHT_INTENSITY = 3.0
# pyrender takes depth from one of its samples, and Kawara from the pixel's center, so they differ along edges.
DEPTH_TOLERANCE = 0.02
MIN_AGREEMENT = 0.9


class Kawara:
    def __init__(self, model: Path, camera: kawara.Camera) -> None:
        self.camera = camera
        self.scene = kawara.Scene()
        self.node = self.scene.add(kawara.load(model))
        self.scene.add(kawara.Light.directional((0, 0, 1), LIGHT_INTENSITY))

    def depths(self, poses: list[Matrix]) -> Iterator[NDArray[np.float32]]:
        for pose in poses:
            self.node.pose = pose
            yield self.scene.render(self.camera, ("rgb", "depth")).depth


class Pyrender:
    def __init__(self, model: Path, camera: kawara.Camera) -> None:
        vars(np).setdefault("infty", np.inf)  # NumPy 2 removed this name, which pyrender uses.
        import pyrender

        self.scene = pyrender.Scene()
        self.node = pyrender.Node()
        self.scene.add_node(self.node)
        for part in trimesh.load_scene(model).dump():
            self.scene.add(pyrender.Mesh.from_trimesh(part), parent_node=self.node)
        # OpenGL's camera looks along -z with y up, and its pixel centers are at half-integers.
        gl_pose = camera.pose * (1, -1, -1, 1)
        (fx, _, cx), (_, fy, cy), _ = camera.K
        self.scene.add(pyrender.IntrinsicsCamera(fx, fy, cx + 0.5, cy + 0.5, camera.near, camera.far), pose=gl_pose)
        self.scene.add(pyrender.DirectionalLight(intensity=LIGHT_INTENSITY), pose=gl_pose)
        self.renderer = pyrender.OffscreenRenderer(*camera.size)

    def depths(self, poses: list[Matrix]) -> Iterator[NDArray[np.float32]]:
        for pose in poses:
            self.scene.set_pose(self.node, pose)
            yield self.renderer.render(self.scene)[1]


def compare(model: Path, size: tuple[int, int], seed: int, rounds: int) -> tuple[float, float, float]:
    """Return pyrender's and Kawara's milliseconds for a frame, and the fraction of pixels whose depths agree."""
    bounds = kawara.load(model).bounds
    if bounds is None:
        raise SystemExit(f"{model} has nothing to draw")
    diagonal = float(np.linalg.norm(bounds[1] - bounds[0]))
    width, height = size
    K = np.array([[1.2 * height, 0, 0.48 * width], [0, 1.2 * height, 0.51 * height], [0, 0, 1]])
    camera = kawara.Camera.opencv(K, t=(0, 0, 1.1 * diagonal), size=size, near=0.1 * diagonal, far=3 * diagonal)
    centering = trimesh.transformations.translation_matrix(-bounds.mean(axis=0))
    uniform = np.random.default_rng(seed).random((16, 3))
    poses = [trimesh.transformations.random_rotation_matrix(numbers) @ centering for numbers in uniform]

    def measure(side: Kawara | Pyrender) -> tuple[float, NDArray[np.float32]]:
        depths = np.array(list(side.depths(poses)))
        best = min(seconds(lambda: sum(1 for _ in side.depths(poses))) for _ in range(rounds))
        return 1000 * best / len(poses), depths

    their_ms, theirs = measure(Pyrender(model, camera))
    our_ms, ours = measure(Kawara(model, camera))
    farther = np.maximum(ours, theirs)
    return their_ms, our_ms, float(np.mean((np.abs(ours - theirs) <= DEPTH_TOLERANCE * farther)[farther > 0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="by default, three that are generated")
    parser.add_argument("--size", type=int, nargs=2, default=(128, 128), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3, help="each side's best round counts")
    arguments = parser.parse_args()
    restart_with_llvmpipe()

    speedups = []
    print("| Model | pyrender, ms | Kawara, ms | Times as fast | Depths that agree |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for model in arguments.models or generated_models(Path(folder)):
            their_ms, our_ms, agreement = compare(model, arguments.size, arguments.seed, arguments.rounds)
            speedups.append(their_ms / our_ms)
            print(
                f"| {model.stem} | {their_ms:.1f} | {our_ms:.2f} | {speedups[-1]:.1f} | {agreement:.1%} |", flush=True
            )
            if not agreement >= MIN_AGREEMENT:
                sys.exit("the depths differ, so the times cannot be compared")
    print(f"| **Geometric mean** | | | **{statistics.geometric_mean(speedups):.1f}** | |")


if __name__ == "__main__":
    main()
