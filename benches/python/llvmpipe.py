"""Makes OpenGL programs in this process draw with Mesa's llvmpipe."""

import os
import subprocess
import sys
from pathlib import Path

MESA = Path(os.environ.get("MESA_PREFIX") or Path(__file__).resolve().parents[2] / "target/llvmpipe/mesa")


def restart_with_llvmpipe() -> None:
    """Install Mesa if it is missing. The dynamic loader reads its path only at the start, so run the script again."""
    environment = {
        "LD_LIBRARY_PATH": str(MESA / "lib"),
        "__EGL_VENDOR_LIBRARY_DIRS": str(MESA / "share/glvnd/egl_vendor.d"),
        "EGL_PLATFORM": "surfaceless",
        "GALLIUM_DRIVER": "llvmpipe",
        "PYOPENGL_PLATFORM": "egl",
        "MUJOCO_GL": "egl",
    }
    if environment.items() <= os.environ.items():
        return
    if not (MESA / "lib/libEGL.so.1").exists():
        packages = ["mesalib=26.2", "mesa-llvmpipe", "libegl"]
        subprocess.run(["micromamba", "create", "-yq", "-p", MESA, "-c", "conda-forge", *packages], check=True)
    os.execve(sys.executable, sys.orig_argv, os.environ | environment)
