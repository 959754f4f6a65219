"""Writes a binary into an archive, a wheel and an npm package.

The installers put the binary itself on the path. No Python or Node runs before it, so the terminal, signals
and exit code are its own.
"""

import base64
import gzip
import hashlib
import io
import json
import re
import stat
import tarfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

from toolchain import ROOT, Target

# The versions that Go, npm and Python all have a spelling for.
NUMBER = r"(?:0|[1-9]\d*)"
VERSION = re.compile(rf"({NUMBER}\.{NUMBER}\.{NUMBER})(?:-(alpha|beta|rc|dev)\.({NUMBER}))?")

SUMMARY = "The winnow command, which decides what a language model gets to see"
LICENSE = "Apache-2.0"

# Every file has one time, so that the same binary gives the same bytes.
FILE_TIME = 946684800


@dataclass(frozen=True)
class File:
    data: bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Contents:
    target: Target
    version: str
    binary: bytes
    third_party_licenses: str
    compression: int

    def program(self) -> File:
        return File(self.binary, 0o755)

    def licenses(self) -> dict[str, File]:
        return {
            "LICENSE": File((ROOT / "LICENSE").read_bytes()),
            "THIRD_PARTY_LICENSES": File(self.third_party_licenses.encode()),
        }


def write_archive(contents: Contents, out: Path) -> Path:
    name = f"winnow-{contents.version}-{contents.target.os}-{contents.target.arch}"
    files = {"winnow": contents.program()} | contents.licenses()
    return write_tar(out / f"{name}.tar.gz", name, files, contents.compression)


def write_npm_package(contents: Contents, out: Path) -> Path:
    target = contents.target
    name = f"winnow-bin-{target.os}-{target.npm_cpu}"
    manifest = {
        "name": name,
        "version": contents.version,
        "description": SUMMARY,
        "license": LICENSE,
        "bin": {"winnow": "bin/winnow"},
        "os": [target.os],
        "cpu": [target.npm_cpu],
        "preferUnplugged": True,  # Yarn would leave it in a zip, where it cannot run
    }
    files = {"package.json": File(json.dumps(manifest, indent=2).encode() + b"\n"), "bin/winnow": contents.program()}
    return write_tar(
        out / f"{name}-{contents.version}.tgz", "package", files | contents.licenses(), contents.compression
    )


def write_tar(path: Path, folder: str, files: dict[str, File], compression: int) -> Path:
    with gzip.GzipFile(path, "wb", compression, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, file in files.items():
            info = tarfile.TarInfo(f"{folder}/{name}")
            info.size, info.mode, info.mtime = len(file.data), file.mode, FILE_TIME
            tar.addfile(info, io.BytesIO(file.data))
    return path


def python_version(version: str) -> str:
    """Spells a version as PEP 440 does."""
    spelling = {"alpha": "a", "beta": "b", "rc": "rc", "dev": ".dev"}
    return VERSION.sub(lambda m: m[1] + (spelling[m[2]] + m[3] if m[2] else ""), version)


def write_wheel(contents: Contents, out: Path) -> Path:
    """Writes a wheel with no module, since the name winnow is the Python client's."""
    version = python_version(contents.version)
    name = f"winnow_bin-{version}"
    platforms = contents.target.wheel_platforms
    metadata = [
        "Metadata-Version: 2.4",
        "Name: winnow-bin",
        f"Version: {version}",
        f"Summary: {SUMMARY}",
        f"License-Expression: {LICENSE}",
        *(f"License-File: {license}" for license in contents.licenses()),
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: winnow", "Root-Is-Purelib: false"]
    files = {
        f"{name}.data/scripts/winnow": contents.program(),
        **{f"{name}.dist-info/licenses/{license}": file for license, file in contents.licenses().items()},
        f"{name}.dist-info/METADATA": lines(metadata),
        f"{name}.dist-info/WHEEL": lines(wheel + [f"Tag: py3-none-{platform}" for platform in platforms]),
    }
    record = f"{name}.dist-info/RECORD"
    files[record] = lines([f"{n},sha256={digest(f.data)},{len(f.data)}" for n, f in files.items()] + [f"{record},,"])

    path = out / f"{name}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(path, "w") as packed:
        for member, file in files.items():
            info = zipfile.ZipInfo(member, time.gmtime(FILE_TIME)[:6])
            info.external_attr = (stat.S_IFREG | file.mode) << 16
            packed.writestr(info, file.data, zipfile.ZIP_DEFLATED, contents.compression)
    return path


def lines(texts: list[str]) -> File:
    return File("".join(text + "\n" for text in texts).encode())


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
