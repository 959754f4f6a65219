#!/usr/bin/env python3
"""Builds Winnow as an archive, a Python wheel and an npm package for each platform. It publishes nothing."""

import argparse
import hashlib
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from containers import VERSION, Contents, write_archive, write_npm_package, write_wheel
from licenses import third_party_licenses
from toolchain import ROOT, TARGETS, Target, build_info, compile_for, install_zig


def parse_version(text: str) -> str:
    version = text.removeprefix("v")
    if not VERSION.fullmatch(version):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 1.2.3 or 1.2.3-rc.1 (or alpha, beta, dev)")
    return version


def git(*args: str) -> str:
    try:
        return subprocess.check_output(["git", *args], cwd=ROOT, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def default_version() -> str:
    """Returns the commit's tag, or else a version that no other code gets: a background server is
    replaced only when its version differs from the command's."""
    clean = not git("status", "--porcelain")
    tag = git("describe", "--tags", "--exact-match").removeprefix("v")
    if clean and VERSION.fullmatch(tag):
        return tag
    committed = git("log", "-1", "--format=%ct") if clean else ""
    return time.strftime("0.0.0-dev.%Y%m%d%H%M%S", time.gmtime(int(committed or time.time())))


def target_of(binary: Path) -> Target:
    """Returns the target of a binary that was built here. Its wheel promises no other system."""
    settings = {s["Key"]: s.get("Value") for s in build_info(binary)["Settings"]}
    target = TARGETS[f"{settings['GOOS']}-{settings['GOARCH']}"]
    return replace(target, wheel_platforms=(re.sub(r"[-.]", "_", sysconfig.get_platform()),))


def package(contents: Contents, out: Path) -> list[Path]:
    with ThreadPoolExecutor() as pool:
        writing = [pool.submit(write, contents, out) for write in (write_archive, write_wheel, write_npm_package)]
    paths = [w.result() for w in writing]
    for path in paths:
        print(f"{path} ({path.stat().st_size / 1e6:.0f} MB)", flush=True)
    return paths


def write_checksums(out: Path) -> None:
    """Covers all the packages in the folder, since targets may be built one run at a time."""
    paths = sorted(p for p in out.glob("winnow*") if p.suffix in (".gz", ".tgz", ".whl"))
    (out / "SHA256SUMS").write_text("".join(f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.name}\n" for p in paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--target", action="append", choices=TARGETS, help="repeatable (default: all)")
    source.add_argument("--binary", type=Path, help="package this binary for this machine, as it is")
    parser.add_argument("--version", type=parse_version, help="default: the commit's tag, or 0.0.0-dev.TIME")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    parser.add_argument("--compression", type=int, choices=range(10), default=6, metavar="0-9", help="default: 6")
    args = parser.parse_args()

    version = args.version or default_version()
    if not args.out.exists():
        args.out.mkdir(parents=True)
        (args.out / ".gitignore").write_text("*\n")
    if args.binary:
        binary = args.binary.resolve(strict=True)
        licenses = third_party_licenses(binary, [])
        package(Contents(target_of(binary), version, binary.read_bytes(), licenses, args.compression), args.out)
    else:
        zig = install_zig()
        for name in args.target or TARGETS:
            print(f"Compiling {version} for {name}", flush=True)
            target = TARGETS[name]
            with tempfile.TemporaryDirectory() as scratch:
                binary = compile_for(target, version, zig, Path(scratch))
                licenses = third_party_licenses(binary, target.runtime_licenses(zig))
                package(Contents(target, version, binary.read_bytes(), licenses, args.compression), args.out)
    write_checksums(args.out)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"build.py: {error}")
