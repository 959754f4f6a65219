"""Compiles Winnow for any target from any machine, with Go, and with Zig as cgo's C compiler."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ZIG_VERSION = "0.17.1"


@dataclass(frozen=True)
class Target:
    """A platform, by the name that each tool has for it."""

    os: str
    arch: str
    zig: str
    npm_cpu: str
    wheel_platforms: tuple[str, ...]

    def runtime_licenses(self, zig: Path) -> list[tuple[str, Path]]:
        """Returns the licences of what Zig links into the binary."""
        musl = [("musl", zig / "lib/libc/musl/COPYRIGHT")] if self.os == "linux" else []
        return [("Zig", zig / "LICENSE"), *musl]


def linux(arch: str, machine: str, npm_cpu: str) -> Target:
    # The binary is static, so it asks for no C library. These are the oldest tags that both machines have.
    tags = tuple(f"{tag}_{machine}" for tag in ("manylinux2014", "manylinux_2_17", "musllinux_1_1"))
    return Target("linux", arch, f"{machine}-linux-musl", npm_cpu, tags)


# macOS 12 is the oldest that Go 1.26 runs on.
TARGETS = {
    "linux-amd64": linux("amd64", "x86_64", "x64"),
    "linux-arm64": linux("arm64", "aarch64", "arm64"),
    "darwin-amd64": Target("darwin", "amd64", "x86_64-macos.12.0", "x64", ("macosx_12_0_x86_64",)),
    "darwin-arm64": Target("darwin", "arm64", "aarch64-macos.12.0", "arm64", ("macosx_12_0_arm64",)),
}


def go(*args: str) -> str:
    return subprocess.check_output(["go", *args], cwd=ROOT, text=True).strip()


def build_info(binary: Path) -> Any:
    """Returns what Go wrote into a binary of its modules and settings."""
    return json.loads(go("version", "-m", "-json", str(binary)))


def install_zig() -> Path:
    """Returns the folder of Zig, which its makers publish on PyPI."""
    folder = ROOT / ".tools" / f"zig-{ZIG_VERSION}"
    if not (folder / "ziglang" / "zig").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--target", str(folder), f"ziglang=={ZIG_VERSION}"], check=True)
    return folder / "ziglang"


def compile_for(target: Target, version: str, zig: Path, scratch: Path) -> Path:
    """Returns a stripped binary, which it leaves in scratch."""
    # Zig obeys the last of -g and -s, and cgo passes -g.
    linker = ["-s"]
    if target.os == "darwin":
        write_library_stubs(scratch)
        linker += [f"-F{scratch}", f"-L{scratch}"]
    stamp = f"{go('list', '-m')}/internal/frontend/owner.release=v{version}"
    flags = f"-s -w -X {stamp} -linkmode=external '-extldflags={' '.join(linker)}'"
    env = os.environ | {
        "GOOS": target.os,
        "GOARCH": target.arch,
        "CGO_ENABLED": "1",
        "CGO_CFLAGS": "-O2",
        "CC": f"zig cc -target {target.zig}",
        "PATH": f"{zig}{os.pathsep}{os.environ['PATH']}",
    }
    if target.os == "darwin":
        env["CGO_CPPFLAGS"] = f"'-I{ROOT}/packaging/include'"
    binary = scratch / "winnow"
    command = ["go", "build", "-trimpath", f"-ldflags={flags}", "-o", str(binary), "./cmd/winnow"]
    subprocess.run(command, cwd=ROOT, env=env, check=True)
    return binary


def write_library_stubs(folder: Path) -> None:
    """Stands in for Apple's SDK. Zig knows libSystem; of the other libraries that Go's standard library
    calls, the linker needs only the paths and the symbols, and Go's source names both."""
    source = Path(go("env", "GOROOT"), "src")
    symbols: dict[str, set[str]] = defaultdict(set)
    for file in [*source.glob("crypto/x509/internal/macos/*.go"), *source.glob("internal/syscall/unix/*_darwin.go")]:
        for symbol, library in re.findall(r'^//go:cgo_import_dynamic \S+ (\S+) "(.+)"', file.read_text(), re.MULTILINE):
            if "libSystem" not in library:
                symbols[library].add("_" + symbol)

    for library, names in symbols.items():
        name = Path(library).name.partition(".")[0]
        stub = folder / (f"{name}.framework" if ".framework/" in library else "") / f"{name}.tbd"
        stub.parent.mkdir(exist_ok=True)
        stub.write_text(f"""\
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '{library}'
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ {", ".join(sorted(names))} ]
...
""")
