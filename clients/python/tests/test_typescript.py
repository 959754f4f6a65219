"""Runs the TypeScript client's tests, from its installed package."""

import os

from conftest import Server
from outside import check_types, node_project, run


def test_the_client(server: Server) -> None:
    run("node", "client.test.ts", cwd=node_project(), env=os.environ | {"WINNOW_ADDR": server.address})


def test_its_types() -> None:
    check_types("client.test.ts", "loop.ts")
