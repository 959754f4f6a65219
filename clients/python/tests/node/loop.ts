// Holds a conversation through Vercel's AI SDK, for test_sdks.py. It reads a Job as JSON,
// and prints the answers and Winnow's notes.

import { json } from "node:stream/consumers";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { type LanguageModel, type ModelMessage, ToolLoopAgent, tool, wrapLanguageModel } from "ai";
import { Winnow } from "winnow-client";
import { type WinnowMetadata, winnowMiddleware } from "winnow-client/ai";
import { z } from "zod";

interface Job {
  form: "responses" | "responses-unstored" | "chat" | "messages";
  url: string;
  headers: Record<string, string>;
  stream: boolean;
  /** Goes straight to the provider, with the headers' settings given to Winnow's middleware. */
  middleware: boolean;
  instructions: string;
  questions: string[];
  logs: string[];
}

function model(job: Job): LanguageModel {
  if (!job.middleware) {
    return providerModel(job, { baseURL: `${job.url}/v1`, headers: job.headers });
  }
  const middleware = winnowMiddleware(new Winnow(job.url), {
    budget: Number(job.headers["Winnow-Budget"]),
    user: job.headers["Winnow-User"],
    collections: [job.headers["Winnow-Collections"]],
  });
  return wrapLanguageModel({ model: providerModel(job, { baseURL: process.env.OPENAI_BASE_URL }), middleware });
}

function providerModel(job: Job, settings: object): Parameters<typeof wrapLanguageModel>[0]["model"] {
  switch (job.form) {
    case "messages":
      return createAnthropic(settings)("claude-opus-5-5");
    case "chat":
      return createOpenAI(settings).chat("gpt-4o");
    default:
      return createOpenAI(settings)("gpt-5.6");
  }
}

const job = (await json(process.stdin)) as Job;
const agent = new ToolLoopAgent({
  model: model(job),
  instructions: job.instructions,
  tools: {
    build: tool({
      description: "Builds one batch.",
      inputSchema: z.object({ batch: z.number() }),
      execute: ({ batch }: { batch: number }): string => job.logs[batch],
    }),
  },
  providerOptions: job.form === "responses-unstored" ? { openai: { store: false } } : undefined,
});

const messages: ModelMessage[] = [];
const answers: string[] = [];
const notes: string[] = [];
for (const content of job.questions) {
  messages.push({ role: "user", content });
  const result = await (job.stream ? agent.stream({ messages }) : agent.generate({ messages }));
  answers.push(await result.text);
  messages.push(...(await result.responseMessages));
  for (const step of await result.steps) {
    const added = step.providerMetadata?.winnow as WinnowMetadata | undefined;
    notes.push(added?.receipt.id ?? step.response.headers?.["winnow-note"] ?? "");
  }
}
console.log(JSON.stringify({ answers, notes }));
