"""Qdrant's gRPC messages as the types of its in-process engine, and back.

Only what Winnow sends is known here. Anything else is refused, never passed over.
"""

from typing import Any

import qdrant_edge as edge
from google.protobuf.message import Message
from qdrant_client.grpc import collections_pb2 as collections
from qdrant_client.grpc import json_with_int_pb2 as values
from qdrant_client.grpc import points_pb2 as points
from qdrant_client.grpc import qdrant_common_pb2 as common


def only(message: Message, *known: str) -> None:
    for field, _ in message.ListFields():
        if field.name not in known:
            raise NotImplementedError(f"the stand-in does not know {field.full_name}")


def config(request: collections.CreateCollection) -> edge.EdgeConfig:
    """Leaves out graphs and quantization: the stand-in never optimizes, so it searches exactly."""
    dense = {
        name: edge.EdgeVectorParams(
            params.size,
            getattr(edge.Distance, collections.Distance.Name(params.distance)),
            datatype=getattr(edge.VectorStorageDatatype, collections.Datatype.Name(params.datatype)),
        )
        for name, params in request.vectors_config.params_map.map.items()
    }
    sparse = {}
    for name, params in request.sparse_vectors_config.map.items():
        only(params, "index")
        sparse[name] = edge.EdgeSparseVectorParams()
    return edge.EdgeConfig(vectors=dense, sparse_vectors=sparse, wal_enabled=False, max_search_threads=1)


def field_index(request: points.CreateFieldIndexCollection) -> edge.KeywordIndexParams | edge.IntegerIndexParams:
    params = request.field_index_params
    only(params, "keyword_index_params", "integer_index_params")
    if params.HasField("keyword_index_params"):
        return edge.KeywordIndexParams(is_tenant=params.keyword_index_params.is_tenant)
    return edge.IntegerIndexParams(lookup=params.integer_index_params.lookup, range=params.integer_index_params.range)


def value(message: values.Value) -> Any:
    kind = message.WhichOneof("kind")
    if kind == "list_value":
        return [value(item) for item in message.list_value.values]
    if kind in ("integer_value", "string_value"):
        return getattr(message, kind)
    raise NotImplementedError(f"the stand-in does not know a payload's {kind}")


def payload(message: points.PointStruct | points.SetPayloadPoints) -> dict[str, Any]:
    return {key: value(item) for key, item in message.payload.items()}


def vector(message: points.Vector | points.VectorInput) -> list[float] | edge.SparseVector:
    only(message, "dense", "sparse")
    if message.HasField("sparse"):
        return edge.SparseVector(list(message.sparse.indices), list(message.sparse.values))
    return list(message.dense.data)


def point(message: points.PointStruct) -> edge.Point:
    vectors: dict[str, Any] = {name: vector(item) for name, item in message.vectors.vectors.vectors.items()}
    return edge.Point(message.id.uuid, vectors, payload(message))


def condition(message: common.Condition) -> Any:
    only(message, "filter", "has_id", "field")
    if message.HasField("filter"):
        return where(message.filter)
    if message.HasField("has_id"):
        return edge.HasIdCondition({item.uuid for item in message.has_id.has_id})
    field, match = message.field, message.field.match
    only(field, "key", "match", "range")
    if field.HasField("range"):
        bounds = {bound.name: number for bound, number in field.range.ListFields()}
        return edge.FieldCondition(field.key, range=edge.RangeFloat(**bounds))
    only(match, "integer", "integers", "keywords")
    if match.HasField("integer"):
        return edge.FieldCondition(field.key, edge.MatchValue(match.integer))
    if match.HasField("integers"):
        return edge.FieldCondition(field.key, edge.MatchAny(list(match.integers.integers)))
    return edge.FieldCondition(field.key, edge.MatchAny(list(match.keywords.strings)))


def where(message: common.Filter) -> edge.Filter:
    only(message, "must", "should", "must_not")
    clauses: dict[str, Any] = {clause.name: [condition(c) for c in items] for clause, items in message.ListFields()}
    return edge.Filter(**clauses)


def query(message: points.QueryPoints) -> edge.QueryRequest:
    only(message, "collection_name", "query", "using", "filter", "limit", "params")
    only(message.query, "nearest")
    nearest = edge.Query.Nearest(vector(message.query.nearest), message.using)
    return edge.QueryRequest(message.limit, query=nearest, filter=where(message.filter))


def point_id(found: object) -> common.PointId:
    return common.PointId(uuid=str(found))


def retrieved(record: edge.Record) -> points.RetrievedPoint:
    numbers = {key: values.Value(integer_value=number) for key, number in (record.payload or {}).items()}
    return points.RetrievedPoint(id=point_id(record.id), payload=numbers)


def scored(found: list[edge.ScoredPoint]) -> points.BatchResult:
    return points.BatchResult(result=[points.ScoredPoint(id=point_id(hit.id), score=hit.score) for hit in found])
