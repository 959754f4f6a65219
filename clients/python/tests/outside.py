"""Builds the clients' packages and installs them outside the checkout, as a user would."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

TESTS = Path(__file__).parent
ROOT = TESTS.parents[2]


def run(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Return what a command prints, and fail with that if it does."""
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _folder() -> Path:
    folder = tempfile.mkdtemp(prefix="winnow-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


@cache
def node_project() -> Path:
    """Return a copy of the folder "node", with its dependencies and winnow-client."""
    project = shutil.copytree(TESTS / "node", _folder() / "node", ignore=shutil.ignore_patterns("node_modules"))
    run("npm", "pack", "--pack-destination", project, cwd=ROOT / "clients/typescript")
    quietly = ["--ignore-scripts", "--no-audit", "--prefer-offline"]
    run("npm", "install", *quietly, *project.glob("*.tgz"), cwd=project)  # the lock file holds the rest
    return project


def check_types(*files: str) -> None:
    """Compile files of the Node project against the installed package's declarations."""
    tsc = ROOT / "clients/typescript/node_modules/.bin/tsc"
    options = "--noEmit --strict --skipLibCheck --module nodenext --types node"
    run(tsc, *options.split(), *files, cwd=node_project())


def python_with(*packages: str) -> Path:
    """Return a new environment's Python, which has winnow-client's wheel and some packages."""
    folder = _folder()
    python = folder / "venv/bin/python"
    run("uv", "build", "--wheel", "--out-dir", folder, ROOT / "clients/python")
    run("uv", "venv", "--no-project", "--python", sys.executable, folder / "venv")
    pinned = ["--constraints", TESTS / "requirements.txt"]
    run("uv", "pip", "install", "--python", python, *pinned, *folder.glob("*.whl"), *packages)
    return python
