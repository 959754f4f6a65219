"""Runs the code of docs/tutorial.md as it stands there, from packages installed outside the checkout."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest

import winnow
from conftest import Server
from outside import ROOT, check_types, node_project, python_with, run
from upstream import Reply, Upstream

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def blocks(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)


def label_of(page: str, prompt: str) -> str:
    found = re.search(rf"(\[d\d+\]) {page}", prompt)
    return found[1] if found else "[not in the prompt]"


def citing(answer: str, page: str) -> Callable[[str], Reply]:
    """A model that cites a page by the label that it has in the prompt."""
    return lambda prompt: Reply(f"{answer} {label_of(page, prompt)}.")


@pytest.mark.parametrize("language", ["python", "ts"])
def test_tutorial(language: str, server: Server, client: winnow.Client, upstream: Upstream, tmp_path: Path) -> None:
    folder = tmp_path if language == "python" else node_project()
    [files] = [block for block in blocks("sh") if block.startswith("mkdir")]
    run("sh", "-ec", files, cwd=folder)
    script = folder / f"assistant.{language[:2]}"
    script.write_text("\n\n".join(blocks(language)))
    if language == "ts":
        check_types(script.name)
    else:
        run("ruff", "check", "--config", ROOT / "ruff.toml", "--ignore", "E402,I", script)

    upstream.script += [
        citing("Yes, in full, within 30 days", "Refunds"),
        citing("We do, since Lisbon is in the EU", "public/shipping.md"),
        Reply("The Aurora."),
    ]
    program = python_with("openai") if language == "python" else "node"
    printed = run(program, script, cwd=folder, env=os.environ | {"WINNOW_ADDR": server.address})

    first, follow_up, later = (request.text for request in upstream.requests)
    assert ("30 days" in first, "Lisbon" in first) == (True, True)
    assert first[:-1] in follow_up
    assert "Aurora" in later
    assert "goodwill" not in first + follow_up + later
    [shown] = blocks("text")
    assert re.sub(r"\d+", "0", printed) == re.sub(r"\d+", "0", shown)
    assert "ada" not in [user["name"] for user in client.list_users()["users"]]
