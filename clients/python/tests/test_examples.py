"""Runs the repository's examples as a reader would."""

import runpy
import subprocess
from pathlib import Path

import pytest

from conftest import Server
from upstream import Reply, Upstream

EXAMPLES = Path(__file__).parents[3] / "examples"

# For each: the scripted replies, what it must print, and what must reach the model.
CASES = {
    "curl.sh": ([], '"document_id":"hours"', "opens at nine"),
    "grpcurl.sh": ([], "Known about the user", None),
    "go": ([], "deploys.md:1", "ship undo"),
    "python/support_agent.py": ([], "(given: de/router)", "five working days"),
    "python/through_proxy.py": ([], "Noted.\n(receipt ", "Lisbon"),
    "python/langchain_agent.py": ([Reply(call=("handbook", {"query": "parental leave"}))], "Noted.", "twenty weeks"),
}


@pytest.mark.parametrize("name", CASES)
def test_example(
    name: str, server: Server, upstream: Upstream, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    script, printed, sent = CASES[name]
    upstream.script += script
    monkeypatch.setenv("WINNOW_ADDR", server.address)
    if name.endswith(".py"):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")  # a new process would spend seconds on imports
    else:
        subprocess.run([f"./{name}"] if name.endswith(".sh") else ["go", "run", f"./{name}"], cwd=EXAMPLES, check=True)
    assert printed in capfd.readouterr().out
    assert sent is None or sent in upstream.requests[-1].text


def test_every_example_is_run() -> None:
    found = {str(path.relative_to(EXAMPLES)) for glob in ("**/*.py", "**/*.sh") for path in EXAMPLES.glob(glob)}
    assert found | {str(path.parent.relative_to(EXAMPLES)) for path in EXAMPLES.glob("**/*.go")} == set(CASES)
