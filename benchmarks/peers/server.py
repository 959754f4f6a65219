"""A `winnow serve` process, and plain clients of its JSON and gRPC forms."""

import http.client
import json
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

# The exit code of an ingest that stored all but some files, such as a logo in PDF.
SOME_UNREADABLE = 3


class Server:
    def __init__(self, program: str, data: Path, address: str) -> None:
        self.program, self.data, self.address = program, data, address
        self.http = http.client.HTTPConnection(address)

    def call(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        self.http.request(method, route, None if body is None else json.dumps(body).encode())
        response = self.http.getresponse()
        reply: dict[str, Any] = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"{method} {route}: {reply}")
        return reply

    def ingest(self, collection: str, documents: list[dict[str, str]], *, wait: bool = False) -> dict[str, Any]:
        return self.call("POST", "/v1/ingest", {"collection": collection, "documents": documents, "wait": wait})

    def search(self, collection: str, query: str, limit: int = 10) -> list[str]:
        reply = self.call("POST", "/v1/search", {"collections": [collection], "query": query, "limit": limit})
        if any("without vectors" in note for note in reply["notes"]) or not reply["coverage"]["with_vectors"]:
            raise RuntimeError(f"not a hybrid answer: {reply['notes']}")
        return [hit["document_id"] for hit in reply["hits"]]

    def grpc_search(self, collection: str) -> Callable[[str], list[str]]:
        channel = grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        pool = DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        request: Any = GetMessageClass(pool.FindMessageTypeByName("winnow.v1.SearchRequest"))
        response: Any = GetMessageClass(pool.FindMessageTypeByName("winnow.v1.SearchResponse"))
        call = channel.unary_unary("/winnow.v1.DocumentService/Search", request.SerializeToString, response.FromString)
        return lambda query: [hit.document_id for hit in call(request(collections=[collection], query=query)).hits]

    def command(self, *args: str | Path) -> None:
        """Runs `winnow` as a process, which finds this server by its data folder."""
        done = subprocess.run([self.program, "--data", self.data, *args], check=False, capture_output=True)
        if done.returncode != SOME_UNREADABLE or not re.search(rb"\d (added|unchanged)", done.stdout):
            done.check_returncode()


@contextmanager
def serve(program: str, data: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [program, "serve", "--data", str(data), "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        server = Server(program, data, address)
        try:
            with closing(server.http):
                while not healthy(server):
                    if process.poll() is not None:
                        raise RuntimeError(f"winnow serve ended: {process.communicate()[1]}")
                    time.sleep(0.005)
                yield server
        finally:
            process.terminate()
            process.wait()


def healthy(server: Server) -> bool:
    try:
        return bool(server.call("GET", "/healthz"))
    except ConnectionError:
        server.http.close()
        return False
