"""Refines an object's pose by render-and-compare, from a noisy depth image and a rough first guess.

    python refine_pose.py [MODEL]

Each iteration renders the object at the current pose, pairs each rendered point with the observed point in the same
pixel, and solves for the small motion that best aligns them (point-to-plane ICP with projective association).
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

import kawara

Array = NDArray[np.float64]
ITERATIONS = 30


def built_in_model() -> kawara.Scene:
    """A drill, which has no symmetry."""
    drill = kawara.Scene()
    drill.add(kawara.Mesh.cylinder(0.03, 0.16, axis="x"), position=(0, 0.05, 0))
    drill.add(kawara.Mesh.cone(0.025, 0.06, axis="x"), position=(0.11, 0.05, 0))
    drill.add(kawara.Mesh.box((0.04, 0.12, 0.035)), position=(-0.03, -0.02, 0))
    drill.add(kawara.Mesh.box((0.09, 0.03, 0.06)), position=(-0.02, -0.09, 0))
    return drill


def motion(rotation_vector: ArrayLike, translation: ArrayLike, pivot: Array) -> Array:
    """The 4x4 matrix that rotates about `pivot`, by Rodrigues' formula, and then translates."""
    angle = float(np.linalg.norm(np.asarray(rotation_vector)))
    cross = np.cross(np.eye(3), np.asarray(rotation_vector) / (angle or 1))
    matrix = np.eye(4)
    matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    matrix[:3, 3] = pivot - matrix[:3, :3] @ pivot + np.asarray(translation)
    return matrix


def refine(scene: kawara.Scene, node: kawara.Node, camera: kawara.Camera, observed: Array, tolerance: float) -> None:
    """Move `node` until it matches the observed depth. The camera is at the origin."""
    for _ in range(ITERATIONS):
        frame = scene.render(camera, outputs=("depth", "positions", "normals"))
        # Pixels that differ by more than the tolerance show different surfaces.
        paired = (frame.depth > 0) & (observed > 0) & (np.abs(frame.depth - observed) < tolerance)
        points, normals = frame.positions[paired], frame.normals[paired]
        targets = points * (observed[paired] / frame.depth[paired])[:, None]

        # Minimize the sum of (n . (p + w x (p - pivot) + t - target))^2 over the rotation w and the translation t.
        pivot = points.mean(axis=0)
        jacobian = np.hstack([np.cross(points - pivot, normals), normals])
        distances = np.sum((targets - points) * normals, axis=1)
        weights = 1 / np.hypot(distances, 3 * np.median(np.abs(distances)))
        step = np.linalg.lstsq(jacobian * weights[:, None], distances * weights, rcond=None)[0]
        node.pose = motion(step[:3], step[3:], pivot) @ node.pose


def errors(pose: Array, truth: Array, center: Array) -> str:
    cosine = (np.trace(pose[:3, :3] @ truth[:3, :3].T) - 1) / 2
    distance = np.linalg.norm((pose - truth) @ [*center, 1])
    return f"{np.degrees(np.arccos(min(cosine, 1))):.2f} degrees, {1000 * distance:.2f} mm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, nargs="?", help="by default, a built-in drill")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)

    scene = kawara.Scene()
    node = scene.add(kawara.load(arguments.model) if arguments.model else built_in_model())
    if node.bounds is None:
        raise SystemExit("the model has nothing to draw")
    center, extent = node.bounds.mean(axis=0), float(np.linalg.norm(node.bounds[1] - node.bounds[0]))
    camera = kawara.Camera.opencv(np.array([[200, 0, 79.5], [0, 200, 59.5], [0, 0, 1]]), size=(160, 120))

    # A simulated depth sensor makes the observation.
    position = np.array([0, 0, 1.8 * extent])
    node.pose = truth = motion((2.6, 0.3, 0.8), position - center, center)
    depth = scene.render(camera, outputs="depth").depth
    observed = depth * rng.normal(1, 0.001, depth.shape)

    node.pose = motion(rng.normal(0, 0.1, 3), rng.normal(0, 0.03 * extent, 3), position) @ truth
    print("first guess:", errors(node.pose, truth, center))
    refine(scene, node, camera, observed, tolerance=0.2 * extent)
    print("refined:    ", errors(node.pose, truth, center))


if __name__ == "__main__":
    main()
