"""Gathers the licences of all that is compiled into a binary."""

import re
from pathlib import Path

from toolchain import build_info, go

LICENSE_FILE = re.compile(r"licen[cs]e|copying|notice|patents", re.IGNORECASE)


def third_party_licenses(binary: Path, more: list[tuple[str, Path]]) -> str:
    """Returns the licence files of Go and of the modules that the binary names, and more, as one text."""
    info = build_info(binary)
    root = Path(go("env", "GOROOT"))
    # Some distributions of Go keep its licence beside its folder.
    files = [(info["GoVersion"], root / "LICENSE" if (root / "LICENSE").exists() else root.parent / "LICENSE"), *more]
    modules = [module["Path"] for module in info["Deps"]]
    for line in go("list", "-m", "-f", "{{.Path}}@{{.Version}} {{.Dir}}", *modules).splitlines():
        module, _, folder = line.partition(" ")
        found = sorted(p for p in Path(folder).iterdir() if LICENSE_FILE.match(p.name) and p.is_file())
        if not folder or not found:
            raise FileNotFoundError(f"{module} has no licence file in the module cache")
        files += [(module, path) for path in found]
    rule = "=" * 79
    return "\n".join(
        f"{rule}\n{owner}: {path.name}\n{rule}\n\n{path.read_text(encoding='utf-8', errors='replace')}"
        for owner, path in files
    )
