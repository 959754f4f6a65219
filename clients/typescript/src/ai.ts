/** Middleware and a tool for Vercel's AI SDK. */

import { jsonSchema, type LanguageModelMiddleware, type Tool, tool } from "ai";

import type { Winnow } from "./client.ts";
import { Conversation, type Params } from "./conversation.ts";
import type { AssembleRequest, AssembleResponse, Citation, ExpandRequest, Receipt } from "./generated/types.ts";

/** The fields of `assemble` that the model call does not supply. `model` defaults to the model's id. */
export type Settings = Partial<
  Omit<
    AssembleRequest,
    "messages" | "tools" | "tool_choice" | "format" | "system" | "cache_control" | "session" | "expand_tool" | "write_summaries"
  >
>;

/** The settings of every call. A call's `providerOptions.winnow` replaces some of them. */
export interface MiddlewareOptions extends Settings {
  /** Is given each prompt, before the model is. */
  onPrompt?: (prompt: AssembleResponse) => void;
}

/** What a result has as `providerMetadata.winnow`. */
export interface WinnowMetadata {
  citations: Citation[];
  receipt: Receipt;
}

/**
 * Fits each model call to a budget, and adds memories and passages. The caller's own messages
 * stay whole. Put it last among middleware, so that it sees the final request.
 */
export function winnowMiddleware(client: Winnow, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { onPrompt, ...settings } = options;
  const added = new WeakMap<Params, { winnow: Record<string, any> }>();
  return {
    specificationVersion: "v4",

    async transformParams({ params, model }): Promise<Params> {
      const { winnow: ofCall, ...providerOptions } = params.providerOptions ?? {};
      const conversation = new Conversation(params.prompt);
      const request: AssembleRequest = {
        model: model.modelId,
        ...settings,
        // One that is undefined must not take away the middleware's filter or user.
        ...Object.fromEntries(Object.entries(ofCall ?? {}).filter(([, value]) => value !== undefined)),
        messages: conversation.messages,
        tools: params.tools?.map(toTool),
        tool_choice: params.tools?.length ? toToolChoice(params.toolChoice) : undefined,
      };
      const prompt = await client.assemble(request, { signal: params.abortSignal });
      onPrompt?.(prompt);
      const fitted = { ...params, providerOptions, prompt: conversation.restore(prompt.messages) };
      added.set(fitted, { winnow: { citations: prompt.citations, receipt: prompt.receipt } });
      return fitted;
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      return { ...result, providerMetadata: { ...result.providerMetadata, ...added.get(params) } };
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, out): void {
            out.enqueue(part.type === "finish" ? { ...part, providerMetadata: { ...part.providerMetadata, ...added.get(params) } } : part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

function toTool(t: NonNullable<Params["tools"]>[number]): object {
  if (t.type === "provider") {
    return { ...t.args, type: t.id, name: t.name };
  }
  return { type: "function", function: { name: t.name, description: t.description, parameters: t.inputSchema } };
}

function toToolChoice(choice: Params["toolChoice"]): unknown {
  return choice?.type === "tool" ? { type: "function", function: { name: choice.toolName } } : choice?.type;
}

type Range = Omit<ExpandRequest, "user">;

/** Lets the model ask for what was pruned. Name it "expand", and give it the user that the middleware has. */
export function expandTool(client: Winnow, { user }: { user?: string } = {}): Tool<Range, string> {
  const number = { type: "integer" } as const;
  return tool({
    description: "Return the original text behind a handle in this conversation: all of it, or some turns or lines.",
    inputSchema: jsonSchema<Range>({
      type: "object",
      properties: { handle: { type: "string" }, first_turn: number, last_turn: number, first_line: number, last_line: number },
      required: ["handle"],
    }),
    // The user comes last, so that the model cannot name another.
    execute: async (range, { abortSignal }): Promise<string> => (await client.expand({ ...range, user }, { signal: abortSignal })).text,
  });
}
