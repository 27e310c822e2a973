#!/usr/bin/env python3
"""Installs the CMake releases and the Ninja that the tests and the demo use, unless they are there.

They come from PyPI and go to the user's cache directory, so root is not needed. Prints the
directory that holds each program, one to a line, in the order of TOOLS.
"""

import fcntl
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

# The package, its version, and where it keeps the program itself rather than a Python wrapper.
TOOLS = [
    ("cmake", "3.25.2", "cmake/data/bin"),
    ("cmake", "4.4.4", "cmake/data/bin"),
    ("ninja", "1.13.2", "bin"),
]


def python_with_pip(scratch):
    if importlib.util.find_spec("pip"):
        return sys.executable
    if not importlib.util.find_spec("ensurepip"):
        sys.exit("error: this Python has neither pip nor ensurepip; install pip and try again")
    venv.create(scratch / "venv", with_pip=True)
    return scratch / "venv/bin/python"


def install(requirement, destination):
    print(f"Installing {requirement} in {destination}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        staged = Path(scratch, "package")
        pip = [python_with_pip(Path(scratch)), "-m", "pip", "--quiet", "--disable-pip-version-check"]
        arguments = ["install", "--only-binary=:all:", "--no-deps", "--target", staged, requirement]
        if subprocess.run(pip + arguments, stdout=sys.stderr).returncode != 0:
            sys.exit(f"error: pip could not install {requirement}")
        shutil.rmtree(destination, ignore_errors=True)
        staged.rename(destination)


def main():
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cmtune-tools")
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, version, programs in TOOLS:
            package = home / f"{name}-{version}"
            program = package / programs / name
            if not program.exists():
                install(f"{name}=={version}", package)
                program.chmod(0o755)
            print(program.parent)


if __name__ == "__main__":
    main()
