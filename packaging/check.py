#!/usr/bin/env python3
"""Installs this machine's packages from a folder that build.py filled, and uses the command that each gives.
It changes nothing outside a temporary folder."""

import argparse
import filecmp
import os
import platform
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchain import TARGETS

ARCH = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[platform.machine()]
TARGET = TARGETS[f"{sys.platform}-{ARCH}"]


def expect(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(f"check.py: {failure}")


def run(*command: str | Path, code: int = 0, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)
    expect(done.returncode == code, f"{done.args} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    expect(len(found) == 1, f"{folder} has {len(found)} files like {pattern}, not one")
    return found[0]


def has_licenses(folder: Path) -> None:
    expect("Apache License" in (folder / "LICENSE").read_text(), f"{folder} lacks Winnow's licence")
    others = (folder / "THIRD_PARTY_LICENSES").read_text(encoding="utf-8")
    expect("go-tree-sitter" in others, f"{folder} lacks the modules' licences")


def from_archive(packages: Path, to: Path) -> Path:
    run("tar", "-xzf", only(packages, f"winnow-*-{TARGET.os}-{TARGET.arch}.tar.gz"), "-C", to)
    has_licenses(only(to, "winnow-*"))
    return only(to, "winnow-*/winnow")


def from_wheel(packages: Path, to: Path) -> Path:
    run(sys.executable, "-m", "venv", "--without-pip", to)
    install = [sys.executable, "-m", "pip", "--python", str(to / "bin/python"), "install", "--no-deps", "--no-compile"]
    run(*install, "--no-index", "--pre", "--find-links", packages, "winnow-bin")  # pip picks by the tags
    # The wheel adds no module, so it cannot clash with the Python client's.
    has_licenses(only(to, "lib/python*/site-packages/*") / "licenses")
    return to / "bin/winnow"


def from_npm(packages: Path, to: Path) -> Path:
    package = only(packages, f"winnow-bin-{TARGET.os}-{TARGET.npm_cpu}-*.tgz")
    options = ["--offline", "--no-audit", "--ignore-scripts", "--cache", str(to / "cache"), "--prefix", str(to)]
    run("npm", "install", *options, package)
    has_licenses(only(to, "node_modules/winnow-bin-*"))
    return to / "node_modules/.bin/winnow"


def use(winnow: Path, folder: Path) -> str:
    """Tries a command, with nothing else on the path, and returns its version."""
    (folder / "retry.go").write_text("package pay\n\nfunc Retry() {\n" + "\tprintln(4)\n" * 9 + "}\n")
    env = {"WINNOW_DATA": str(folder / "data"), "WINNOW_CONFIG": os.devnull, "WINNOW_EMBEDDING_MODEL": "none"}
    run(winnow, "--no-such-flag", code=2, env=env)
    try:
        run(winnow, "ingest", folder / "retry.go", env=env)
        found = run(winnow, "search", "Retry", env=env)
        expect("Retry" in found.splitlines()[0], f"{winnow} did not parse the code:\n{found}")
        status = run(winnow, "status", env=env)
        expect("background" in status, f"{winnow} left no server:\n{status}")

        with subprocess.Popen(
            [winnow, "mcp"], env=env, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as mcp:
            assert mcp.stdin
            assert mcp.stdout
            mcp.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            mcp.stdin.flush()
            mcp.stdout.readline()
            mcp.send_signal(signal.SIGINT)
            code = mcp.wait(timeout=60)
            expect(code == 130, f"{winnow} did not catch an interrupt: it ended with {code}")
    finally:
        run(winnow, "stop", env=env)
    return run(winnow, "--version", env=env).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    packages = parser.parse_args().folder.resolve()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:

        def new_folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        installers = (from_archive, from_wheel, from_npm)
        commands = list(pool.map(lambda install: install(packages, new_folder()), installers))
        for command in commands:
            expect(filecmp.cmp(command, commands[0], shallow=False), f"{command} is not the binary itself")
        versions = pool.map(lambda command: use(command, new_folder()), commands)
        for install, version in zip(installers, versions, strict=True):
            print(f"{version} works {install.__name__.replace('_', ' ')}")


if __name__ == "__main__":
    main()
