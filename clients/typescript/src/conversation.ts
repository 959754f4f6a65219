/** The AI SDK's prompts to OpenAI's chat form, which Winnow reads, and back. */

import type { LanguageModelMiddleware } from "ai";

import { toBase64 } from "./base64.ts";

export type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Message = Params["prompt"][number];
type Part = Exclude<Message["content"], string>[number];
type Result = Extract<Part, { type: "tool-result" }>;
type Output = Result["output"];
/** What a message or a tool's output may hold. */
type Piece = Part | Extract<Output, { type: "content" }>["value"][number];

/** Winnow hands back the fields that it does not know. This one leads to the original. */
interface Tagged {
  ai_sdk?: number;
}

interface Block extends Tagged {
  type: string;
  text?: string;
  [field: string]: unknown;
}

interface Call extends Tagged {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface ChatMessage extends Tagged {
  role: string;
  content: string | Block[] | null;
  tool_calls?: Call[];
  tool_call_id?: string;
}

/**
 * A prompt on its way through Winnow. Whatever comes back unchanged is restored as the very
 * object that it was, with all that its provider put in it.
 */
export class Conversation {
  readonly messages: ChatMessage[];
  readonly #prompt: Message[];
  readonly #pieces: Piece[] = [];

  constructor(prompt: Message[]) {
    this.#prompt = prompt;
    this.messages = prompt.flatMap((message, i) => this.#toChat(message).map((chat) => ({ ...chat, ai_sdk: i })));
  }

  #tag(piece: Piece): number {
    return this.#pieces.push(piece) - 1;
  }

  #toChat(message: Message): ChatMessage[] {
    if (message.role === "system") {
      return [{ role: "system", content: message.content }];
    }
    if (message.role === "tool") {
      return message.content
        .filter((part) => part.type === "tool-result")
        .map(({ toolCallId, output }) => ({
          role: "tool",
          tool_call_id: toolCallId,
          content: output.type === "content" ? output.value.map((piece) => this.#toBlock(piece)) : textOf(output),
        }));
    }
    const blocks: Block[] = [];
    const calls: Call[] = [];
    for (const part of message.content) {
      if (part.type === "tool-call" && !part.providerExecuted) {
        const call = { name: part.toolName, arguments: JSON.stringify(part.input ?? {}) };
        calls.push({ id: part.toolCallId, type: "function", function: call, ai_sdk: this.#tag(part) });
      } else {
        blocks.push(this.#toBlock(part));
      }
    }
    return [{ role: message.role, content: blocks.length > 0 ? blocks : calls.length > 0 ? null : "", ...(calls.length > 0 && { tool_calls: calls }) }];
  }

  #toBlock(piece: Piece): Block {
    const ai_sdk = this.#tag(piece);
    switch (piece.type) {
      case "text":
        return { type: "text", text: piece.text, ai_sdk };
      case "reasoning": {
        const { anthropic, openai } = piece.providerOptions ?? {};
        const sealed = anthropic?.signature ?? anthropic?.redactedData ?? openai?.reasoningEncryptedContent;
        return { type: "thinking", thinking: piece.text, signature: sealed ?? "", ai_sdk };
      }
      case "file":
      case "reasoning-file":
        return { ...fileBlock(piece), ai_sdk };
      default: // such as a call that the provider ran itself, which is counted as its JSON
        return { type: "other", part: piece, ai_sdk };
    }
  }

  /** Returns the prompt that Winnow's messages stand for. */
  restore(messages: ChatMessage[]): Message[] {
    const prompt: Message[] = [];
    for (const chat of messages) {
      const original = this.#prompt[chat.ai_sdk ?? -1];
      const last = prompt.at(-1);
      if (chat.role === "system") {
        prompt.push({ ...original, role: "system", content: joinText(chat.content) });
      } else if (chat.role !== "tool") {
        prompt.push(this.#restoreTurn(chat, original), ...this.#approvalsAfter(chat.ai_sdk));
      } else if (last?.role === "tool") {
        prompt[prompt.length - 1] = { ...original, ...last, content: [...last.content, this.#restoreResult(chat, original)] };
      } else {
        prompt.push({ ...original, role: "tool", content: [this.#restoreResult(chat, original)] });
      }
    }
    return prompt;
  }

  /** An approval has no place in the chat form, and stays for as long as the reply that asked for it. */
  #approvalsAfter(reply: number | undefined): Message[] {
    const next = reply === undefined ? undefined : this.#prompt[reply + 1];
    const content = next?.role === "tool" ? next.content.filter((part) => part.type !== "tool-result") : [];
    return content.length > 0 ? [{ role: "tool", content }] : [];
  }

  #restoreTurn(chat: ChatMessage, original: Message | undefined): Message {
    const parts = [...this.#restoreBlocks(chat.content), ...(chat.tool_calls ?? []).map((call) => this.#restoreCall(call))];
    const before: readonly Piece[] = original && original.role !== "system" ? original.content : [];
    if (original && parts.length === before.length && parts.every((part) => before.includes(part))) {
      return original;
    }
    return { ...original, role: chat.role, content: parts.flatMap(unstored) } as Message;
  }

  #restoreBlocks(content: ChatMessage["content"]): Piece[] {
    if (!Array.isArray(content)) {
      return content ? [{ type: "text", text: content }] : [];
    }
    return content.map((block) => {
      const piece = this.#pieces[block.ai_sdk ?? -1];
      const same = piece && (block.type !== "text" || (piece.type === "text" && piece.text === block.text));
      return same ? piece : { type: "text", text: block.text ?? "" };
    });
  }

  #restoreCall(call: Call): Piece {
    const part = this.#pieces[call.ai_sdk ?? -1];
    const { name, arguments: input } = call.function;
    if (part?.type === "tool-call" && JSON.stringify(part.input ?? {}) === input) {
      return part;
    }
    return { ...part, type: "tool-call", toolCallId: call.id, toolName: name, input: JSON.parse(input) };
  }

  #restoreResult(chat: ChatMessage, original: Message | undefined): Result {
    const toolCallId = chat.tool_call_id ?? "";
    const isIt = (piece: Piece): boolean => "toolCallId" in piece && piece.toolCallId === toolCallId;
    // Winnow answers a call that has no result. Then only the call has the tool's name.
    const part = (original?.role === "tool" ? original.content : this.#pieces).find(isIt);
    const result: Result =
      part?.type === "tool-result"
        ? part
        : { type: "tool-result", toolCallId, toolName: part?.type === "tool-call" ? part.toolName : "", output: { type: "text", value: "" } };
    const { output } = result;
    if (output.type === "content" && Array.isArray(chat.content)) {
      return { ...result, output: { ...output, value: this.#restoreBlocks(chat.content) as typeof output.value } };
    }
    const value = joinText(chat.content);
    if (output.type !== "content" && value === textOf(output)) {
      return result;
    }
    return { ...result, output: { type: output.type.startsWith("error") ? "error-text" : "text", value } };
  }
}

function textOf(output: Exclude<Output, { type: "content" }>): string {
  switch (output.type) {
    case "text":
    case "error-text":
      return output.value;
    case "execution-denied":
      return output.reason ?? "The call was denied.";
    default:
      return JSON.stringify(output.value);
  }
}

function joinText(content: ChatMessage["content"]): string {
  return Array.isArray(content) ? content.map((block) => block.text ?? "").join("\n\n") : (content ?? "");
}

/** Winnow reads a file's bytes to know its size or its pages, and so its tokens. */
function fileBlock({ data, mediaType }: Extract<Piece, { type: "file" | "reasoning-file" }>): Block {
  if (data.type === "text") {
    return { type: "document", source: { type: "text", data: data.text } };
  }
  const inline = data.type === "data" ? { data: typeof data.data === "string" ? data.data : toBase64(data.data) } : {};
  return { type: "file", media_type: mediaType === "image" ? "image/*" : mediaType, ...inline, ...(data.type === "url" && { url: String(data.url) }) };
}

/**
 * Makes a part of a changed message stand for itself. Given its id, OpenAI would use the
 * copy that it stored, and it takes stored reasoning only with the items that followed it.
 */
function unstored(piece: Piece): Piece[] {
  const options = Object.entries(piece.providerOptions ?? {});
  if (!options.some(([, ofProvider]) => "itemId" in ofProvider)) {
    return [piece];
  }
  const providerOptions = Object.fromEntries(options.map(([provider, { itemId: _, ...rest }]) => [provider, rest]));
  return piece.type === "reasoning" ? [] : [{ ...piece, providerOptions }];
}
