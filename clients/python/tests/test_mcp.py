"""The official MCP client against "winnow mcp"."""

import asyncio
import subprocess
from pathlib import Path
from typing import Any

import mcp

from conftest import Server


def editor(server: Server, cwd: Path, **env: str) -> mcp.StdioServerParameters:
    return mcp.StdioServerParameters(command=server.binary, args=["mcp"], cwd=cwd, env=server.env | env)


async def call(client: mcp.Client, tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text


def repository(path: Path, text: str) -> Path:
    (path / ".git").mkdir(parents=True)
    (path / "src").mkdir()
    (path / "src" / "retry.py").write_text(text)
    return path


def test_two_repositories_at_once(server: Server, tmp_path: Path) -> None:
    shop, blog = repository(tmp_path / "shop", "RETRY_DELAY = 4\n"), repository(tmp_path / "blog", "RETRY_DELAY = 60\n")
    # Neither finds a server, so they start one between them.
    own = {"WINNOW_DATA": str(tmp_path / "data")}

    async def main() -> None:
        async with (
            mcp.Client(editor(server, shop / "src", **own)) as a,
            mcp.Client(editor(server, blog, **own), mode="legacy") as b,
        ):
            tools = {tool.name for tool in (await a.list_tools()).tools}
            assert tools == {"search", "ingest", "list_collections", "remember", "recall", "forget", "expand"}
            in_shop, in_blog = await asyncio.gather(*(call(c, "search", query="retry delay") for c in (a, b)))
            assert (f"{shop}/src/retry.py:1-1" in in_shop, "= 4" in in_shop, "= 60" in in_shop) == (True, True, False)
            assert ("= 4" in in_blog, "= 60" in in_blog) == (False, True)

            (shop / "src" / "retry.py").write_text("RETRY_DELAY = 9\n")
            assert "= 9" in await call(a, "search", query="retry delay")

            await call(a, "remember", text="Deploys happen on Tuesdays.")
            subprocess.run([server.binary, "stop"], env=server.env | own, check=True)  # noqa: ASYNC221
            assert "Tuesdays" in await call(a, "recall", query="deploys")
            assert "Tuesdays" not in await call(b, "recall", query="deploys")

    try:
        asyncio.run(main())
    finally:
        subprocess.run([server.binary, "stop"], env=server.env | own, check=True)


def test_started_in_the_home_folder(server: Server, tmp_path: Path) -> None:
    home = repository(tmp_path / "home", "WALRUS = 'private'\n")
    (tmp_path / "note.md").write_text("A walrus has two tusks.")
    subprocess.run([server.binary, "ingest", tmp_path / "note.md", "-c", "notes"], env=server.env, check=True)

    async def main() -> None:
        async with mcp.Client(editor(server, home, HOME=str(home))) as client:
            for arguments in ({}, {"collections": ["notes"]}):
                found = await call(client, "search", query="walrus", **arguments)
                assert ("two tusks" in found, "private" in found) == (True, False)

    asyncio.run(main())


def test_streamable_http(server: Server, tmp_path: Path) -> None:
    async def main(url: str) -> None:
        for mode in ("auto", "legacy"):
            async with mcp.Client(url, mode=mode) as client:
                assert "= 4" in await call(client, "search", query="retry delay")

    command = [server.binary, "mcp", "--project", repository(tmp_path, "RETRY_DELAY = 4\n"), "--listen"]
    with subprocess.Popen([*command, "127.0.0.1:0"], env=server.env, stderr=subprocess.PIPE, text=True) as process:
        try:
            asyncio.run(main(process.stderr.readline().split()[-1]))
        finally:
            process.terminate()
    assert process.returncode == 0

    refused = subprocess.run([*command, ":0"], env=server.env, capture_output=True, text=True, timeout=60)
    assert (refused.returncode, "loopback" in refused.stderr) == (2, True)
