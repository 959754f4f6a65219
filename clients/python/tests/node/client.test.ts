// Tests winnow-client against the server at $WINNOW_ADDR, for test_typescript.py.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import { OverBudgetError, Winnow } from "winnow-client";
import { expandTool, winnowMiddleware } from "winnow-client/ai";

const winnow = new Winnow();

test("bytes, dates and filters", async () => {
  const page = `<title>Löwe</title><p>Lions <b>roar</b>.</p><!--${"é".repeat(50_000)}-->`;
  const bytes = new TextEncoder().encode(page);
  const forms = [bytes, bytes.buffer, Buffer.from(`..${page}`).subarray(2), Buffer.from(page).toString("base64")];
  await winnow.ingest({
    collection: "ts",
    documents: forms.map((data, i) => ({ id: `${i}.html`, data, metadata: { on: new Date(Date.UTC(2024, i)) } })),
  });
  const filter = { on: { $gte: "2024-02-01" } };
  const { hits } = await winnow.search({ collections: ["ts"], query: "lion", filter, ranking: { mode: "keyword", prefer_newer: "on" } });
  assert.deepEqual(
    hits.map((hit) => `${hit.document_id} ${hit.title}`),
    ["3.html Löwe", "2.html Löwe", "1.html Löwe"],
  );
  assert.equal((await winnow.getDocument({ collection: "ts", id: "0.html" })).document?.title, "Löwe");
  assert.ok((await winnow.status({ counts: true })).documents >= forms.length);
});

test("a user is exported and imported", async () => {
  await winnow.remember({ user: "ts-old", text: "Lives in Porto.", time: "2024-03-01" });
  const imported = await winnow.importUser({ ...(await winnow.exportUser({ user: "ts-old" })), user: "ts-new" });
  assert.equal(imported.facts, 1);
  assert.equal((await winnow.listFacts({ user: "ts-new" })).facts[0].time, "2024-03-01T00:00:00Z");
});

test("errors", async () => {
  await assert.rejects(winnow.assemble({ model: "gpt-4o", budget: 3, query: "Hello" }), (error) => {
    return error instanceof OverBudgetError && error.budget === 3 && error.required === 8;
  });
  await assert.rejects(winnow.search({ collections: ["nowhere"], query: "x" }), { code: "NOT_FOUND", status: 404 });
  // @ts-expect-error: it is not a mode
  await assert.rejects(winnow.search({ collections: ["ts"], query: "x", ranking: { mode: "words" } }), /"keyword"/);
  // @ts-expect-error: it needs collections
  await assert.rejects(winnow.search({ query: "x" }), { code: "INVALID_ARGUMENT" });
  for (const filter of [{ team: undefined }, { $or: [{ team: undefined }] }, new Map([["team", "hr"]])]) {
    await assert.rejects(winnow.search({ collections: ["ts"], query: "x", filter }), { name: "TypeError", message: /^filter/ });
  }
  await assert.rejects(winnow.status({}, { signal: AbortSignal.abort() }), { name: "AbortError" });

  const gateway = createServer((request, reply) => reply.writeHead(502).end(request.headers.authorization));
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  const behind = new Winnow({ address: `127.0.0.1:${(gateway.address() as AddressInfo).port}`, apiKey: "k" });
  await assert.rejects(behind.status(), { code: "UNAVAILABLE", message: "HTTP 502: Bearer k" });
  await once(gateway.close(), "close");
  await assert.rejects(behind.status(), { code: "UNAVAILABLE", message: /cannot reach Winnow/ });
});

const transform = winnowMiddleware(winnow, { model: "gpt-4o", budget: 100_000 }).transformParams!;
type Params = Parameters<typeof transform>[0]["params"];

function fit(params: Params): PromiseLike<Params> {
  return transform({ type: "generate", params, model: {} as never });
}

function richPrompt(log: string): Params["prompt"] {
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  const image = { type: "file", mediaType: "image/png", data: { type: "data", data: new Uint8Array([1, 2, 3]) } } as const;
  const call = (toolCallId: string) => ({ type: "tool-call", toolCallId, toolName: "read", input: { toolCallId } }) as const;
  const result = (toolCallId: string) => ({ type: "tool-result", toolCallId, toolName: "read" }) as const;
  return [
    { role: "system", content: "Be brief.", providerOptions },
    { role: "user", content: [{ type: "text", text: "Read these.", providerOptions }, image] },
    {
      role: "assistant",
      content: [
        { type: "reasoning", text: "First a search." },
        { ...call("web"), providerExecuted: true },
        { ...result("web"), output: { type: "json", value: [{ url: "https://example.com" }] } },
        call("a"),
        { type: "text", text: "And three more." },
        ...["b", "c", "d"].map(call),
      ],
    },
    {
      role: "tool",
      content: [
        { type: "tool-approval-response", approvalId: "1", approved: true },
        { ...result("a"), output: { type: "error-text", value: log } },
        { ...result("b"), output: { type: "json", value: { n: 1 } } },
        { ...result("c"), output: { type: "content", value: [{ type: "text", text: "A chart:" }, image] } },
        { ...result("d"), output: { type: "execution-denied" } },
      ],
      providerOptions,
    },
    { role: "assistant", content: [{ type: "text", text: "Done." }] },
    { role: "user", content: [{ type: "text", text: "Thanks." }] },
  ];
}

test("the middleware leaves alone what fits", async () => {
  assert.deepEqual((await fit({ prompt: richPrompt("No such file.") })).prompt, richPrompt("No such file."));
});

test("a call's undefined setting leaves the middleware's", async () => {
  const middleware = winnowMiddleware(winnow, { model: "gpt-4o", budget: 3 });
  const params = { prompt: richPrompt("No such file."), providerOptions: { winnow: { budget: undefined } } };
  await assert.rejects(async () => middleware.transformParams!({ type: "generate", params, model: {} as never }), OverBudgetError);
});

test("what the middleware prunes can be expanded, by its user only", async () => {
  const log = Array.from({ length: 3000 }, (_, i) => `step ${i} went well`).join("\n");
  const fitted = await fit({ prompt: richPrompt(log), providerOptions: { winnow: { budget: 5000, user: "ts-pruned" } } });
  const text = JSON.stringify(fitted);
  assert.ok(text.length < log.length / 3 && text.includes("error-text") && !text.includes("ts-pruned"));

  const input = { handle: /h\d{10,}/.exec(text)![0], first_line: 1500, last_line: 1500, user: "ts-pruned" };
  const expand = async (user: string) => expandTool(winnow, { user }).execute!(input, {} as never);
  assert.match(String(await expand("ts-pruned")), /step 1499 went well/);
  await assert.rejects(expand("another"), { code: "NOT_FOUND" });
});
