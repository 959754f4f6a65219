"""The contract in other people's tools."""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import jsonschema
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from openapi_spec_validator import OpenAPIV31SpecValidator

from conftest import Server
from outside import node_project, run

TURNS = [{"role": "user", "content": "Do herons wade?"}]
CALLS = [
    ("/v1/ingest", {"collection": "herons", "documents": [{"id": "a.csv", "data": "aGVyb24sd2FkZXMKYSxi"}]}),
    ("/v1/search", {"collections": ["herons"], "query": "heron", "ranking": {"mode": "keyword"}}),
    ("/v1/documents/list", {"collection": "herons", "filter": {"year": {"$exists": False}}}),
    ("/v1/remember", {"user": "openapi", "text": "Likes herons.", "time": "2024-03-01"}),
    ("/v1/append", {"user": "openapi", "session": "s", "messages": TURNS}),
    ("/v1/assemble", {"model": "gpt-4o", "user": "openapi", "collections": ["herons"], "messages": TURNS}),
    ("/v1/recall", {"user": "openapi", "query": "herons"}),
    ("/v1/sessions/get", {"user": "openapi", "session": "s"}),
    ("/v1/users/export", {"user": "openapi"}),
    ("/v1/status", None),
]
REFUSED = [
    {"query": "x"},
    {"collections": ["herons"], "query": "x", "limit": 1001},
    {"collections": [""], "query": "x"},
]


def send(url: str, body: object = None) -> Any:
    with urlopen(Request(url, None if body is None else json.dumps(body).encode())) as reply:
        return json.load(reply)


def test_openapi_is_valid_and_describes_the_server(server: Server) -> None:
    document = send(f"{server.url}/openapi.json")
    OpenAPIV31SpecValidator(document).validate()

    def check(value: object, holder: dict[str, Any]) -> None:
        schema = holder["content"]["application/json"]["schema"] | {"components": document["components"]}
        jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker()).validate(value)

    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False  # so that a reply's every field must be described
    for path, body in CALLS:
        [operation] = document["paths"][path].values()
        if body:
            check(body, operation["requestBody"])
        check(send(server.url + path, body), operation["responses"]["200"])
    for body in REFUSED:
        with pytest.raises(jsonschema.ValidationError):
            check(body, document["paths"]["/v1/search"]["post"]["requestBody"])
        with pytest.raises(HTTPError) as refusal:
            send(f"{server.url}/v1/search", body)
        check(json.load(refusal.value), document["components"]["responses"]["Error"])


def test_the_proto_files_load_elsewhere(server: Server, tmp_path: Path) -> None:
    files = json.loads(run(server.binary, "proto", ".", "--json", cwd=tmp_path, env=server.env))["files"]
    outputs = ["--python_out=.", "--grpc_python_out=.", "--descriptor_set_out=set"]
    run(sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *files, cwd=tmp_path)
    assert {file.name for file in FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file} == set(files)
    assert run("node", "grpc.ts", tmp_path, server.address, cwd=node_project()) == "default\n"
