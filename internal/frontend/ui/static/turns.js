// A conversation's turns, and what a prompt made of them.

import { call } from "./api.js";
import { swatch } from "./bar.js";
import { h } from "./dom.js";
import { turnRange } from "./format.js";
import { excerpt, lazy, paged, pagedRows } from "./parts.js";

const pageSize = 40;

const changeLabels = {
  whole: "word for word",
  repeated: "dropped, since later output repeats or replaces it",
  folded: "reduced to its most useful lines",
  summarized: "summarised",
  cut: "cut in the middle",
  mended: "mended",
};

/** Returns the text of a message's content, in any wire form. */
function textOf(content) {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join("\n");
  if (!content) return "";
  if (content.function) return `→ ${content.function.name} ${content.function.arguments}`;
  if (content.type === "tool_use") return `→ ${content.name} ${JSON.stringify(content.input)}`;
  if (content.call_id && content.name && !content.output) return `→ ${content.name} ${content.arguments ?? content.input}`;
  return textOf(content.text ?? content.thinking ?? content.content ?? content.output ?? content.stdout ?? `[${content.type}]`);
}

export const messageText = (message) => textOf(message.role && !message.tools ? [message.content, message.tool_calls] : message);

function turn({ position, message }) {
  return h("li.turn", h("div.muted", h("b", String(message.role ? message.name || message.role : message.type)), ` #${position}`), h("div", excerpt(messageText(message))));
}

/** Lists a session's turns from one position to another, both included. */
export async function sessionTurns({ user, session }, first, last) {
  const list = h("ol.turns");
  const more = await paged(`turns ${first}`, list, async (position = first) => {
    const page = await call("sessions/get", { user, session, position, limit: Math.min(pageSize, last - position + 1) });
    const turns = page.turns.filter((t) => t.position <= last);
    return { rows: turns.map(turn), next: turns.at(-1)?.position < last && turns.at(-1).position + 1 };
  });
  return [list, more];
}

/** Lists, as they were given, the turns of a change from one position to another. */
export async function originals(receipt, change, first = change.first_position, last = change.last_position) {
  if (last < receipt.session_length) return sessionTurns(receipt, first, last);
  const { messages } = await call("expand", { handle: change.handle, user: receipt.user });
  const turns = messages.map((message, i) => ({ message, position: change.last_position - (messages.length - 1 - i) }));
  const list = h("ol.turns");
  return [list, await pagedRows(change.handle, list, turns.filter((t) => first <= t.position && t.position <= last), pageSize, turn)];
}

/** Says what became of some turns, and opens on the originals if they are stored. */
export function changeRow(receipt, change) {
  const stored = change.handle || change.last_position < receipt.session_length;
  const summary = [
    swatch(change.kind), h("b", turnRange(change.first_position, change.last_position)),
    h("span.muted", changeLabels[change.kind] ?? change.kind, change.detail && `: ${change.detail}`, !stored && " (not stored)"),
  ];
  return stored ? lazy(summary, () => originals(receipt, change)) : h("div.undisclosed", summary);
}

/** Returns a receipt's changes, with the turns between them as changes of the kind "whole". */
export function changeRanges({ changes, length, session_length: stored }) {
  const all = [];
  let next = 0;
  function wholeUpTo(end) {
    if (next < stored && stored < end) wholeUpTo(stored);
    if (next < end) all.push({ kind: "whole", first_position: next, last_position: end - 1 });
    next = Math.max(next, end);
  }
  for (const change of changes) {
    wholeUpTo(change.first_position);
    all.push(change);
    next = Math.max(next, change.last_position + 1);
  }
  wholeUpTo(length);
  return all;
}
