"""Renders a pose-estimation dataset in the BOP format, with random poses, lights and backgrounds.

    python bop_dataset.py out
    python bop_dataset.py out --models duck.glb mug.obj --backgrounds photos/*.jpg --scenes 100

The camera is at the origin, so an object's pose in the world is also its pose in the camera. BOP uses millimeters.
"""

import argparse
import dataclasses
import json
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import kawara

MILLIMETERS = 1000
INSTANCES = 6


@dataclasses.dataclass
class Dataset:
    """All that a scene depends on, apart from its number."""

    models: list[kawara.Scene]
    camera: kawara.Camera
    backgrounds: list[Path]
    images: int
    seed: int


def built_in_models() -> list[kawara.Scene]:
    box, mug, cone = kawara.Scene("z"), kawara.Scene("z"), kawara.Scene("z")
    box.add(kawara.Mesh.box((0.12, 0.08, 0.05)), color="tomato")
    glaze = kawara.Material("steelblue", roughness=0.3)
    mug.add(kawara.Mesh.cylinder(0.04, 0.1), material=glaze)
    mug.add(kawara.Mesh.torus(0.03, 0.008, axis="y"), material=glaze, position=(0.045, 0, 0))
    cone.add(kawara.Mesh.cone(0.045, 0.12), color="gold")
    return [box, mug, cone]


def centered(model: kawara.Scene, scale: float) -> kawara.Scene:
    """In BOP, a model's origin is the center of its bounding box."""
    if model.bounds is None:
        raise SystemExit("a model has nothing to draw")
    scene = kawara.Scene()
    scene.add(model, pose=np.diag([scale, scale, scale, 1]), position=-scale * model.bounds.mean(axis=0))
    return scene


def random_rotation(rng: np.random.Generator) -> NDArray[np.float64]:
    """Four normal deviates give a uniformly distributed quaternion."""
    w, x, y, z = rng.normal(size=4)
    rows = [
        [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ]
    return np.array(rows, np.float64) / float(w * w + x * x + y * y + z * z)


def random_background(dataset: Dataset, rng: np.random.Generator) -> NDArray[np.uint8]:
    width, height = dataset.camera.size
    if dataset.backgrounds:
        return kawara.read_image(dataset.backgrounds[rng.integers(len(dataset.backgrounds))], size=(width, height))
    blocks = rng.integers(40, 200, (6, 8, 3), dtype=np.uint8)
    return blocks[np.arange(height) * 6 // height][:, np.arange(width) * 8 // width]


def write_scene(dataset: Dataset, number: int, output: Path) -> None:
    """Write one BOP scene. Its random numbers depend only on the seed and its number."""
    rng = np.random.default_rng([dataset.seed, number])
    folder = output / "train" / f"{number:06}"
    for kind in ("rgb", "depth", "mask", "mask_visib"):
        (folder / kind).mkdir(parents=True, exist_ok=True)

    scene = kawara.Scene()
    model_indices = rng.integers(len(dataset.models), size=INSTANCES).tolist()
    objects = [scene.add(dataset.models[index]) for index in model_indices]
    extent = max(math.hypot(*(bounds[1] - bounds[0])) for node in objects if (bounds := node.bounds) is not None)
    sun, sky = scene.add(), scene.add()

    cameras, poses, statistics = {}, {}, {}
    for image in range(dataset.images):
        for node in objects:
            pose = np.eye(4)
            pose[:3, :3] = random_rotation(rng)
            pose[:3, 3] = extent * rng.uniform((-1.5, -1.1, 3), (1.5, 1.1, 5))
            node.pose = pose
        direction = rng.uniform((-1, -1, 0.3), 1)
        sun.light = kawara.Light.directional(direction, rng.uniform(1.5, 3), color=rng.uniform(0.8, 1, 3), shadows=True)
        sky.light = kawara.Light.ambient(rng.uniform(0.1, 0.4))

        frame = scene.render(dataset.camera, ("rgb", "depth", "ids"), background=random_background(dataset, rng))
        frame.save(folder / "rgb" / f"{image:06}.png")
        frame.save(folder / "depth" / f"{image:06}.png", "depth")
        statistics[image] = write_masks(scene, dataset.camera, frame, objects, folder, image)
        cameras[image] = {"cam_K": dataset.camera.K.ravel().tolist(), "depth_scale": 1.0}
        poses[image] = [
            {
                "obj_id": index + 1,
                "cam_R_m2c": node.pose[:3, :3].ravel().tolist(),
                "cam_t_m2c": (node.position * MILLIMETERS).tolist(),
            }
            for index, node in zip(model_indices, objects)
        ]
    write_json(folder / "scene_camera.json", cameras)
    write_json(folder / "scene_gt.json", poses)
    write_json(folder / "scene_gt_info.json", statistics)


def write_masks(
    scene: kawara.Scene,
    camera: kawara.Camera,
    frame: kawara.Frame,
    objects: list[kawara.Node],
    folder: Path,
    image: int,
) -> list[dict[str, object]]:
    """Write each object's two masks, and return its entry of scene_gt_info.json."""
    # A silhouette includes what lies outside the image, so it is measured in an image three times as large.
    width, height = camera.size
    wide_camera = kawara.Camera.opencv(
        camera.K + [[0, 0, width], [0, 0, height], [0, 0, 0]], size=(3 * width, 3 * height)
    )
    silhouettes = scene.amodal_masks(wide_camera, objects)
    masks = scene.amodal_masks(camera, objects)

    entries: list[dict[str, object]] = []
    for instance, (silhouette, mask, visible) in enumerate(zip(silhouettes, masks, frame.masks(objects))):
        name = f"{image:06}_{instance:06}.png"
        kawara.save_image(folder / "mask" / name, mask)
        kawara.save_image(folder / "mask_visib" / name, visible)
        count_all, count_visible = int(np.count_nonzero(silhouette)), int(np.count_nonzero(visible))
        whole_box = kawara.bounding_boxes(silhouette) - (width, height, 0, 0)
        entries.append(
            {
                "bbox_obj": whole_box.tolist() if count_visible else [-1] * 4,
                "bbox_visib": kawara.bounding_boxes(visible).tolist(),
                "px_count_all": count_all,
                "px_count_valid": int(np.count_nonzero(frame.depth[mask])),
                "px_count_visib": count_visible,
                "visib_fract": min(count_visible / max(count_all, 1), 1.0),
            }
        )
    return entries


def write_models(dataset: Dataset, output: Path) -> None:
    """Write each model's triangles as PLY, models_info.json and camera.json."""
    (output / "models").mkdir(parents=True, exist_ok=True)
    infos = {}
    for obj_id, model in enumerate(dataset.models, start=1):
        whole = kawara.Scene().add(model)
        vertices, faces = whole.triangles()
        points = vertices.astype(np.float64) * MILLIMETERS
        with (output / "models" / f"obj_{obj_id:06}.ply").open("w") as file:
            file.write(f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n")
            file.write("property float x\nproperty float y\nproperty float z\n")
            file.write(f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n")
            np.savetxt(file, points, "%.4f")
            np.savetxt(file, faces, "3 %d %d %d")
        corner = {f"min_{axis}": value for axis, value in zip("xyz", points.min(axis=0))}
        size = {f"size_{axis}": value for axis, value in zip("xyz", np.ptp(points, axis=0))}
        infos[obj_id] = {"diameter": diameter(points), **corner, **size}
    write_json(output / "models" / "models_info.json", infos)

    (fx, _, cx), (_, fy, cy), _ = dataset.camera.K
    width, height = dataset.camera.size
    camera = {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "width": width, "height": height, "depth_scale": 1.0}
    write_json(output / "camera.json", camera)


def diameter(points: NDArray[np.float64]) -> float:
    """The largest distance between two points, among those that are farthest in each of 2000 directions."""
    directions = np.random.default_rng(0).normal(size=(2000, 3))
    extremes = points[np.unique([np.argmax(points @ direction) for direction in directions])]
    return float(np.linalg.norm(extremes[:, None] - extremes, axis=-1).max())


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n")


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--models", type=Path, nargs="+", default=[], help="by default, three built-in shapes")
    parser.add_argument("--scale", type=float, default=1.0, help="0.001 for models that are in millimeters")
    parser.add_argument("--backgrounds", type=Path, nargs="+", default=[], help="by default, random colors")
    parser.add_argument("--scenes", type=int, default=2)
    parser.add_argument("--images", type=int, default=10, help="in each scene")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--seed", type=int, default=0)
    return parser


def dataset_of(arguments: argparse.Namespace) -> Dataset:
    models = [centered(model, arguments.scale) for model in map(kawara.load, arguments.models)]
    width, height = arguments.size
    K = [[0.9 * width, 0, (width - 1) / 2], [0, 0.9 * width, (height - 1) / 2], [0, 0, 1]]
    return Dataset(
        models=models or [centered(model, 1) for model in built_in_models()],
        camera=kawara.Camera.opencv(K, size=(width, height)),
        backgrounds=[path.resolve() for path in arguments.backgrounds],
        images=arguments.images,
        seed=arguments.seed,
    )


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    dataset = dataset_of(arguments)
    write_models(dataset, arguments.output)
    for number in range(arguments.scenes):
        write_scene(dataset, number, arguments.output)
    print(f"wrote {arguments.scenes * arguments.images} images to {arguments.output}")


if __name__ == "__main__":
    main()
