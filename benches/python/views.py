#!/usr/bin/env python3
"""Times many small views of one scene in one call, on one thread and on several.

It needs a release build of the package, and trimesh.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np
from common import generated_models, seconds

import kawara


def best_times(model: Path, views: int, side: int, threads: int, rounds: int) -> dict[int, float]:
    """Return the best time of a call in seconds, for each number of threads."""
    scene = kawara.Scene()
    scene.add(kawara.load(model))
    directions = np.random.default_rng(0).normal(size=(views, 3))
    cameras = [scene.framed_camera(size=(side, side), direction=direction) for direction in directions]

    best = {1: math.inf, threads: math.inf}
    # The rounds alternate, so that a slow period of the machine affects both counts.
    for _ in range(rounds):
        for count in (1, threads):
            kawara.set_num_threads(count)
            times = [seconds(lambda: scene.render(cameras, ("rgb", "depth"))) for _ in range(5)]
            best[count] = min(best[count], *times)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="by default, three that are generated")
    parser.add_argument("--views", type=int, default=64)
    parser.add_argument("--side", type=int, default=84)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()

    print(f"| Model | 1 thread, ms | {arguments.threads} threads, ms | Speedup |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for model in arguments.models or generated_models(Path(folder)):
            best = best_times(model, arguments.views, arguments.side, arguments.threads, arguments.rounds)
            one, many = best[1], best[arguments.threads]
            print(f"| {model.stem} | {1000 * one:.1f} | {1000 * many:.1f} | {one / many:.2f} |", flush=True)


if __name__ == "__main__":
    main()
