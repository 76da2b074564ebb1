"""The commands with which setuptools builds cmd/libadmm into the package. pyproject.toml names them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

# The test of cmd/libadmm builds with the same flags, so that the two share Go's cache.
BUILD = ["go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w"]


class BuildLibrary(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        # ctypes loads it by its path, so one suffix serves every system.
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        if shutil.which("go") is None:
            raise PlatformError("admm_go is built with Go 1.27 or later (https://go.dev/dl), but go is not on PATH")
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as directory:  # Go writes a header beside the library
            built = Path(directory, target.name)
            subprocess.run([*BUILD, "-o", built, "./cmd/libadmm"], env=os.environ | {"CGO_ENABLED": "1"}, check=True)
            shutil.move(built, target)

    def get_source_files(self) -> list[str]:
        """What a source archive needs besides the package."""
        code = (path for pattern in ("*.go", "*.[chs]") for path in Path().rglob(pattern))
        kept = (path for path in code if not path.name.endswith("_test.go") and not path.parts[0].startswith("."))
        return ["go.mod", "go.sum", "python/build_library.py", *map(Path.as_posix, kept)]


class PlatformWheel(bdist_wheel):
    """The library does not link to Python, so one wheel serves every version of it."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]
