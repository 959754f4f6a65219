import asyncio
import json
import pickle
import socket
import subprocess
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

import winnow
from conftest import Server
from histories import TASK, anthropic_run, build_log, openai_run


def test_search_returns_plain_dictionaries(client: winnow.Client) -> None:
    documents: list[winnow.types.DocumentParam] = [
        {"id": lang, "text": f"Otters swim ({lang}).", "metadata": {"lang": lang, "legs": 4}} for lang in ("en", "de")
    ]
    assert client.ingest(collection="otters", documents=documents)["added"] == 2
    [hit] = client.search(collections=["otters"], query="otter", filter={"lang": ["de"]})["hits"]
    assert (hit["text"], hit["metadata"], hit["place"]["start"]) == ("Otters swim (de).", {"lang": "de", "legs": 4}, 0)
    assert client.search(collections=["otters"], query="zebra")["hits"] == []
    assert client.status()["model"]["total_bytes"] == 0


def test_files_dates_and_plain_names(client: winnow.Client) -> None:
    page = "<title>Löwe</title><p>Lions <b>roar</b>.</p>".encode()
    client.ingest(collection="lions", documents=[{"id": "a.html", "data": page, "metadata": {"on": date(2024, 3, 1)}}])
    since = {"on": {"$gte": date(2024, 3, 1)}}
    [hit] = client.search(collections=["lions"], query="lion", filter=since, ranking={"mode": "keyword"})["hits"]
    assert (hit["title"], hit["metadata"]) == ("Löwe", {"on": "2024-03-01"})
    with pytest.raises(ValueError, match="one of 'keyword', 'vector', 'hybrid'"):
        client.search(collections=["lions"], query="lion", ranking={"mode": "words"})
    for data in ["<p>Not base64.</p>", "hello", Path("b.html")]:
        with pytest.raises(ValueError, match="data: it must be bytes"):
            client.ingest(collection="lions", documents=[{"id": "b.html", "data": data}])
    for wrong, message in [
        ({"ranking": "keyword"}, "ranking: it takes a dict, not a str"),
        ({"filter": "on=2024"}, "filter: it takes a dict"),
        ({"filter": {"on": {"$in": {1}}}}, r"filter\['on'\]\['\$in'\]: a set cannot"),
    ]:
        with pytest.raises(TypeError, match=message):
            client.search(collections=["lions"], query="lion", **wrong)

    client.remember(user="dated", text="Has a lion.", time="2024-03-01")
    client.remember(user="dated", text="Has a den.", time=date(2024, 3, 1), time_zone="-08:00")
    client.remember(user="dated", text="Is brave.", time=datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=-9))))
    times = {fact["time"] for fact in client.list_facts(user="dated")["facts"]}
    assert times == {f"2024-03-01T0{hour}:00:00Z" for hour in (0, 8, 9)}


def test_a_user_is_exported_and_imported(client: winnow.Client) -> None:
    client.append(user="leaving", session="s", messages=[{"role": "user", "content": "naïve 🦦", "big": 2**70}])
    exported = client.export_user(user="leaving")
    assert client.import_user(**exported)["turns"] == 0
    assert client.import_user(user="arriving", **exported)["turns"] == 1
    assert client.get_session(user="arriving", session="s")["turns"][0]["message"]["big"] == 2**70


def test_messages_come_back_whole(client: winnow.Client) -> None:
    messages = [{"zeta": None, "role": "user", "big": 2**70, "content": "naïve 🦦 <b>" + " extraordinarily" * 300_000}]
    prompt = client.assemble(model="gpt-4o", budget=1_000_000, messages=messages, store=False)
    assert json.dumps(prompt["messages"]) == json.dumps(messages)


def test_pruned_text_can_be_expanded(client: winnow.Client) -> None:
    prompt = client.assemble(model="gpt-4o", budget=3000, messages=openai_run())
    assert prompt["tokens"] <= 3000 < prompt["receipt"]["uncompacted_tokens"]
    assert prompt["messages"][0] == {"role": "user", "content": TASK}
    assert any(build_log(0) in client.expand(handle=c["handle"])["text"] for c in prompt["receipt"]["changes"])


def test_anthropic_form(client: winnow.Client) -> None:
    prompt = client.compact(
        model="claude-sonnet-4-5", format="anthropic", system="Be brief.", messages=anthropic_run(1)
    )
    assert (prompt["system"], prompt["messages"]) == ("Be brief.", anthropic_run(1))


def test_async_memory(server: Server) -> None:
    async def main() -> None:
        async with winnow.AsyncClient(server.url) as w:
            may = datetime(2024, 5, 1, tzinfo=timezone.utc)
            await asyncio.gather(
                w.remember(user="async", text="Lives in Oslo.", time=may),
                w.append(
                    user="async", session="s", messages=[{"role": "user", "content": "Oslo is cold.", "time": may}]
                ),
            )
            memories = (await w.recall(user="async", query="Oslo"))["memories"]
            assert {(m["kind"], m["time"]) for m in memories} == {(k, "2024-05-01T00:00:00Z") for k in ("fact", "turn")}
            await w.forget(user="async", all=True)
            assert (await w.recall(user="async", query="Oslo"))["memories"] == []
            with pytest.raises(winnow.OverBudgetError):
                await w.assemble(model="gpt-4o", budget=3, query="Is Oslo cold?")

    asyncio.run(main())


def test_errors(client: winnow.Client) -> None:
    with pytest.raises(winnow.OverBudgetError) as over:
        client.assemble(model="gpt-4o", budget=3, query="Hello")
    copy = pickle.loads(pickle.dumps(over.value))
    assert (copy.code, copy.budget, copy.required) == ("INVALID_ARGUMENT", 3, 8)
    with pytest.raises(winnow.WinnowError, match="nowhere") as missing:
        client.search(collections=["nowhere"], query="otter")
    assert missing.value.code == "NOT_FOUND"
    with pytest.raises(TypeError, match="collections must be a list"):
        client.search(collections="otters", query="otter")
    with pytest.raises(ValueError, match="Document has no field 'body'"):
        client.ingest(collection="otters", documents=[{"id": "a", "body": "b"}])


def test_no_server() -> None:
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with winnow.Client(address) as w, pytest.raises(winnow.WinnowError, match="cannot reach Winnow"):
            w.status()


def test_generated_code_is_current(server: Server, tmp_path: Path) -> None:
    def outline(path: Path) -> set[object]:
        files = [f for f in FileDescriptorSet.FromString(path.read_bytes()).file if f.package == "winnow.v1"]
        fields = {(m.name, x.name, x.number, x.type) for f in files for m in f.message_type for x in m.field}
        return fields | {(s.name, m.name) for f in files for s in f.service for m in s.method}

    served = tmp_path / "served.binpb"
    subprocess.run(["grpcurl", "-plaintext", "-protoset-out", served, server.address, "describe"], check=True)
    generated = Path(winnow.__file__).parent / "_generated" / "contract.binpb"
    assert outline(generated) == outline(served), "run proto/generate.sh"
