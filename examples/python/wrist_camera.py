"""Moves a robot arm over a table, and locates a cube with the depth camera on its wrist.

    python wrist_camera.py out

It writes the images of the wrist camera and of a fixed camera, side by side, and the wrist camera's depth.
"""

import argparse
from pathlib import Path

import numpy as np

import kawara

CUBE_SIDE = 0.05
CUBE_POSITION = (0.42, 0.06, CUBE_SIDE / 2)
START = {"waist": -0.1, "shoulder": 0.2, "elbow": 1.2, "wrist": 1.5, "grip": 0.01}
END = {"waist": 0.14, "shoulder": 0.65, "elbow": 1.4, "wrist": 1.09, "grip": 0.045}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=8)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    scene = kawara.Scene(up="z")
    squares = np.indices((16, 16)).sum(axis=0) % 2
    checkerboard = kawara.Texture(0.6 + 0.15 * squares, filter="nearest")
    scene.add(kawara.Mesh.plane(1.6), material=kawara.Material(texture=checkerboard))
    cube = scene.add(kawara.Mesh.box(CUBE_SIDE), position=CUBE_POSITION, color="crimson")
    arm = scene.add(kawara.load(Path(__file__).with_name("arm.urdf")))
    scene.add(kawara.Light.directional((-0.3, 0.5, -1), 2.2, shadows=True))
    scene.add(kawara.Light.ambient(0.3))

    # The wrist camera's pose is relative to the hand. It is beside the fingers, and looks past their tips.
    mounted = kawara.Camera.look_at((-0.06, 0, 0.02), (0, 0, 0.3), up=(-1, 0, 0), size=(320, 240), fov_degrees=70)
    wrist = scene.add(mounted, parent=arm.link("hand"))
    fixed = kawara.Camera.look_at((0.9, -0.9, 0.6), (0.2, 0, 0.22), up="z", size=(320, 240), fov_degrees=35)

    for step, fraction in enumerate(np.linspace(0, 1, arguments.steps)):
        arm.joints = {name: START[name] + fraction * (END[name] - START[name]) for name in START}
        frames = scene.render([wrist, fixed], outputs=("rgb", "depth", "ids"), background="lightsteelblue")
        kawara.save_image(arguments.output / f"{step:03}.png", np.hstack(list(frames.rgb)))
        frames[0].save(arguments.output / f"{step:03}.depth.png", "depth")

        # Unproject the cube's pixels to the world, as with a real camera.
        camera = wrist.camera
        assert camera is not None
        v, u = np.nonzero(frames[0].ids == cube.id)
        in_camera = frames[0].depth[v, u] * np.linalg.solve(camera.K, [u, v, np.ones_like(u)])
        points = camera.pose[:3, :3] @ in_camera + camera.pose[:3, 3:]
        x, y, _ = (points.min(axis=1) + points.max(axis=1)) / 2
        print(f"step {step}: the cube is at x = {x:.3f}, y = {y:.3f}, and covers {len(u)} pixels")


if __name__ == "__main__":
    main()
