"""Keys and TLS, against a server of their own."""

import asyncio
import re
import subprocess
from pathlib import Path

import pytest

import winnow
from conftest import Server

ADMIN = "0123" * 8


def test_a_key_and_a_private_ca(server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    names = "-subj /CN=winnow -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *names.split()], cwd=tmp_path, check=True, capture_output=True)
    serve = [server.binary, "serve", "--listen", "127.0.0.1:0", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    env = server.env | {"WINNOW_DATA": "data", "WINNOW_FIRST_KEY": ADMIN}
    with subprocess.Popen(serve, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            address = "https://" + next(m[1] for line in process.stderr if (m := re.search(r"listen=(\S+)", line)))
            ca = tmp_path / "cert.pem"
            for code, client in {
                "UNAVAILABLE": winnow.Client(address, api_key=ADMIN),
                "UNAUTHENTICATED": winnow.Client(address, ca=ca),
            }.items():
                with client, pytest.raises(winnow.WinnowError) as refusal:
                    client.list_collections()
                assert refusal.value.code == code
            with winnow.Client(address, api_key=ADMIN, ca=ca) as client:
                monkeypatch.setenv("WINNOW_API_KEY", client.create_key(role="read")["secret"])

            async def role() -> str:
                async with winnow.AsyncClient(address, ca=ca) as client:
                    return (await client.get_caller())["role"]

            assert asyncio.run(role()) == "read"
        finally:
            process.terminate()
