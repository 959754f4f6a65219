"""The peers that search documents. Each indexes whole texts, as its own guide does, and returns a search."""

from collections.abc import Callable
from pathlib import Path

import bm25s
import chromadb
import lancedb
import Stemmer

from encoder import Encoder, Vector

Search = Callable[[str], list[str]]
LIMIT = 10


def index_bm25s(ids: list[str], texts: list[str]) -> Search:
    stemmer, index = Stemmer.Stemmer("english"), bm25s.BM25()
    index.index(bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False), show_progress=False)

    def search(query: str) -> list[str]:
        terms = bm25s.tokenize(query, stopwords="en", stemmer=stemmer, show_progress=False)
        return [ids[i] for i in index.retrieve(terms, k=LIMIT, show_progress=False).documents[0]]

    return search


def index_lancedb(folder: Path, ids: list[str], texts: list[str], vectors: Vector, encoder: Encoder) -> Search:
    rows = [{"id": i, "text": text, "vector": vector} for i, text, vector in zip(ids, texts, vectors, strict=True)]
    table = lancedb.connect(folder).create_table("documents", rows)
    table.create_fts_index("text")

    def search(query: str) -> list[str]:
        hybrid = table.search(query_type="hybrid").vector(encoder.embed(query)).text(query)
        return list(hybrid.limit(LIMIT).to_arrow()["id"].to_pylist())

    return search


def index_chroma(folder: Path, ids: list[str], texts: list[str], vectors: Vector, encoder: Encoder) -> Search:
    client = chromadb.PersistentClient(folder, chromadb.config.Settings(anonymized_telemetry=False))
    collection = client.create_collection(
        "documents", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
    )
    step = client.get_max_batch_size()
    for part in (slice(start, start + step) for start in range(0, len(ids), step)):
        collection.add(ids[part], embeddings=vectors[part], documents=texts[part])
    return lambda query: collection.query(encoder.embed(query), n_results=LIMIT)["ids"][0]
