"""What every part of a run is given."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Setting:
    winnow: str
    data: Path
    checkouts: Path
    scratch: Path
    rounds: int
    # Cuts the data short for a trial, whose figures mean nothing.
    limit: int | None

    def bench(self, *args: str | Path) -> dict[str, Any]:
        """Runs a suite of `winnow bench`, and returns its report."""
        limit = ["--limit", str(self.limit)] if self.limit else []
        return dict(json.loads(subprocess.check_output([self.winnow, "bench", *map(str, args), *limit, "--json"])))
