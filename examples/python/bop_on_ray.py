"""Renders the dataset of bop_dataset.py on a running Ray cluster. The files are the same, byte for byte.

    python bop_on_ray.py out --scenes 1000 --address HOST:6379

Each node needs Kawara installed, and any background images at the same paths. The models are pickled and sent once,
and the files come back to this process, so no shared file system is needed. If a worker dies, Ray runs its scene again.
"""

import tempfile
from pathlib import Path

import bop_dataset
import ray

import kawara


def render_scene(dataset: bop_dataset.Dataset, number: int) -> dict[Path, bytes]:
    """Return the contents of one scene's files."""
    kawara.set_num_threads(1)  # Ray runs one task on each core.
    with tempfile.TemporaryDirectory() as folder:
        bop_dataset.write_scene(dataset, number, Path(folder))
        return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def main() -> None:
    parser = bop_dataset.argument_parser(__doc__)
    parser.add_argument("--address", default="auto", help="the cluster's; by default, the one that runs here")
    arguments = parser.parse_args()
    dataset = bop_dataset.dataset_of(arguments)
    bop_dataset.write_models(dataset, arguments.output)

    # The workers have no copy of that script, so its code is sent with the tasks.
    ray.cloudpickle.register_pickle_by_value(bop_dataset)
    ray.init(arguments.address)
    shared_dataset = ray.put(dataset)
    task = ray.remote(num_cpus=1, max_retries=5)(render_scene)
    pending = [task.remote(shared_dataset, number) for number in range(arguments.scenes)]
    while pending:
        (finished,), pending = ray.wait(pending)
        for name, contents in ray.get(finished).items():
            (arguments.output / name).parent.mkdir(parents=True, exist_ok=True)
            (arguments.output / name).write_bytes(contents)
    print(f"wrote {arguments.scenes * arguments.images} images to {arguments.output}")


if __name__ == "__main__":
    main()
