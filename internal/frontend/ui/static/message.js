// Reading a message of any wire form as blocks of text.

const json = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Keeps a file's bytes out of what is shown. */
const withoutData = (_, value) => (typeof value === "string" && value.length > 400 && !/\s/.test(value) ? `${value.slice(0, 40)}… (${value.length} characters)` : value);

/** Returns a message's content as blocks, each {text, label}. Plain text has no label. */
export function blocksOf(part, label) {
  if (part === null || part === undefined) return [];
  if (typeof part === "string") return [{ text: part, label }];
  if (Array.isArray(part)) return part.flatMap((each) => blocksOf(each, label));
  if (part.role && !part.tools) {
    return [...blocksOf(part.reasoning_content, "thinking"), ...blocksOf([part.content, part.refusal, part.tool_calls])];
  }
  const called = part.function ?? part.custom ?? part;
  const input = called.arguments ?? called.input;
  if (called.name && input !== undefined) return [{ text: json(input), label: `calls ${called.name}` }];
  if (typeof part.text === "string") return [{ text: part.text, label }];
  if (typeof part.thinking === "string") return [{ text: part.thinking, label: "thinking" }];
  if (part.type === "reasoning" && part.summary?.length) return blocksOf(part.summary, "thinking");
  if (part.type === "tool_result") return blocksOf(part.content ?? "", part.is_error ? "tool error" : "tool result");
  if (part.output !== undefined) return blocksOf(part.output, label);
  return [{ text: JSON.stringify(part, withoutData), label: json(part.type) ?? label }];
}

export const messageText = (message) => blocksOf(message).map(({ text, label }) => (label ? `${label}: ${text}` : text)).filter(Boolean).join("\n");

/** Says who speaks in a message or, for an item without a role, what it is. */
export const speaker = (message) => json(message.role ?? message.type ?? "item").replaceAll("_", " ");
