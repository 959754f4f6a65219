"""A stand-in for Qdrant in tests: the few gRPC calls that Winnow makes, served by Qdrant Edge.

Edge is Qdrant's engine as a library, so filters and scores are the real ones. There is no
cluster, optimizer, API key or TLS, and nothing outlasts the process.
"""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, get_type_hints

import convert
import grpc
import qdrant_edge as edge
from qdrant_client.grpc import collections_pb2 as collections
from qdrant_client.grpc import points_pb2 as points

Update = edge.UpdateOperation


class StandIn:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.shards: dict[str, edge.EdgeShard] = {}

    def shard(self, name: str) -> edge.EdgeShard:
        if name not in self.shards:
            raise FileNotFoundError(f"there is no collection {name}")
        return self.shards[name]

    def create(self, request: collections.CreateCollection) -> collections.CollectionOperationResponse:
        path = self.folder / request.collection_name
        config = convert.config(request)
        path.mkdir()
        self.shards[request.collection_name] = edge.EdgeShard.create(str(path), config)
        return collections.CollectionOperationResponse(result=True)

    def drop(self, request: collections.DeleteCollection) -> collections.CollectionOperationResponse:
        shard = self.shards.pop(request.collection_name, None)
        if shard is not None:
            shard.close()
            shutil.rmtree(self.folder / request.collection_name)
        return collections.CollectionOperationResponse(result=shard is not None)

    def names(self, request: collections.ListCollectionsRequest) -> collections.ListCollectionsResponse:
        found = [collections.CollectionDescription(name=name) for name in self.shards]
        return collections.ListCollectionsResponse(collections=found)

    def exists(self, request: collections.CollectionExistsRequest) -> collections.CollectionExistsResponse:
        found = collections.CollectionExists(exists=request.collection_name in self.shards)
        return collections.CollectionExistsResponse(result=found)

    def shards_of(self, request: collections.CollectionClusterInfoRequest) -> collections.CollectionClusterInfoResponse:
        self.shard(request.collection_name)
        only = collections.LocalShardInfo(state=collections.Active)
        return collections.CollectionClusterInfoResponse(shard_count=1, local_shards=[only])

    def write(self, request: Any, update: edge.UpdateOperation) -> points.PointsOperationResponse:
        self.shard(request.collection_name).update(update)
        status = points.Completed if request.wait else points.Acknowledged
        return points.PointsOperationResponse(result=points.UpdateResult(status=status))

    def index(self, request: points.CreateFieldIndexCollection) -> points.PointsOperationResponse:
        return self.write(request, Update.create_field_index(request.field_name, convert.field_index(request)))

    def upsert(self, request: points.UpsertPoints) -> points.PointsOperationResponse:
        convert.only(request, "collection_name", "wait", "points")
        return self.write(request, Update.upsert_points([convert.point(point) for point in request.points]))

    def delete(self, request: points.DeletePoints) -> points.PointsOperationResponse:
        convert.only(request.points, "filter")
        return self.write(request, Update.delete_points_by_filter(convert.where(request.points.filter)))

    def set_payload(self, request: points.SetPayloadPoints) -> points.PointsOperationResponse:
        convert.only(request.points_selector, "points")
        ids: list[Any] = [point.uuid for point in request.points_selector.points.ids]
        if len(self.shard(request.collection_name).retrieve(ids, False, False)) < len(ids):
            raise FileNotFoundError("there is no such point")
        return self.write(request, Update.set_payload(ids, convert.payload(request)))

    def get(self, request: points.GetPoints) -> points.GetResponse:
        shard = self.shard(request.collection_name)
        found = shard.retrieve([point.uuid for point in request.ids], request.with_payload.enable, False)
        return points.GetResponse(result=map(convert.retrieved, found))

    def scroll(self, request: points.ScrollPoints) -> points.ScrollResponse:
        offset, where = request.offset.uuid or None, convert.where(request.filter)
        page = edge.ScrollRequest(offset, request.limit, where, request.with_payload.enable)
        found, after = self.shard(request.collection_name).scroll(page)
        following = None if after is None else convert.point_id(after)
        return points.ScrollResponse(result=map(convert.retrieved, found), next_page_offset=following)

    def count(self, request: points.CountPoints) -> points.CountResponse:
        n = self.shard(request.collection_name).count(edge.CountRequest(request.exact, convert.where(request.filter)))
        return points.CountResponse(result=points.CountResult(count=n))

    def query(self, request: points.QueryBatchPoints) -> points.QueryBatchResponse:
        shard = self.shard(request.collection_name)
        found = [shard.query(convert.query(query)) for query in request.query_points]
        return points.QueryBatchResponse(result=map(convert.scored, found))


def handler(method: Callable[[Any], Any]) -> "grpc.RpcMethodHandler[Any, Any]":
    def call(request: Any, context: grpc.ServicerContext) -> Any:
        try:
            return method(request)
        except FileNotFoundError as error:
            context.abort(grpc.StatusCode.NOT_FOUND, str(error))
        except FileExistsError:
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "the collection exists")
        except NotImplementedError as error:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, str(error))
        except Exception as error:  # the engine raises nothing narrower
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))

    types = get_type_hints(method)
    return grpc.unary_unary_rpc_method_handler(call, types["request"].FromString, types["return"].SerializeToString)


def serve(port: int, s: StandIn) -> None:
    services: dict[str, dict[str, Callable[[Any], Any]]] = {
        "qdrant.Collections": {
            "Create": s.create,
            "Delete": s.drop,
            "List": s.names,
            "CollectionExists": s.exists,
            "CollectionClusterInfo": s.shards_of,
        },
        "qdrant.Points": {
            "CreateFieldIndex": s.index,
            "Upsert": s.upsert,
            "Delete": s.delete,
            "SetPayload": s.set_payload,
            "Get": s.get,
            "Scroll": s.scroll,
            "Count": s.count,
            "QueryBatch": s.query,
        },
    }
    # One worker makes each call atomic. Like Qdrant, it takes any message and any number of pings.
    options = [("grpc.max_receive_message_length", -1), ("grpc.http2.max_ping_strikes", 0), ("grpc.so_reuseport", 0)]
    server = grpc.server(ThreadPoolExecutor(1), options=options)
    for name, methods in services.items():
        handlers = {call: handler(method) for call, method in methods.items()}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    port = server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: server.stop(1))
    print(f"Qdrant's stand-in is at http://127.0.0.1:{port}", flush=True)
    server.wait_for_termination()
    for shard in s.shards.values():
        shard.close()


def memory() -> Path | None:
    """The engine syncs its files all the time, so tests take a third as long in memory, if there is room."""
    path = Path("/dev/shm")
    return path if path.is_dir() and shutil.disk_usage(path).free > 4 << 30 else None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="qdrant-stand-in-", dir=memory()) as folder:
        serve(int(sys.argv[1]), StandIn(Path(folder)))
