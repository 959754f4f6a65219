// A conversation's turns, and the originals of those that a prompt pruned.

import { call } from "./api.js";
import { swatch } from "./bar.js";
import { h } from "./dom.js";
import { turnRange } from "./format.js";
import { blocksOf, speaker } from "./message.js";
import { excerpt, lazy, paged, pagedRows, tag } from "./parts.js";

const pageSize = 40;

const changeLabels = {
  repeated: "dropped, since later output repeats or replaces it",
  folded: "reduced to its most useful lines",
  summarized: "summarised",
  cut: "cut in the middle",
  mended: "mended",
};

export function block({ text, label, height }, wanted) {
  return text !== "" && h("div.block", label && h("span.muted", label), excerpt(text, wanted, height));
}

/** One turn, with anything else that goes beside its number. */
export function turnRow({ position, message }, ...extra) {
  return h("li.turn",
    h("div.speaker", h("span.muted", h("b", speaker(message)), position !== undefined && ` #${position}`), message.name && h("span.muted", String(message.name)), extra),
    h("div.blocks", blocksOf(message).map((b) => block(b))));
}

/** Lists a session's turns from one position to another, both included. */
export async function sessionTurns({ user, session }, first, last, render = (turn) => turnRow(turn)) {
  const list = h("ol.turns");
  const more = await paged(`turns ${first} ${last}`, list, async (position = first) => {
    const page = await call("sessions/get", { user, session, position, limit: Math.min(pageSize, last - position + 1) });
    const turns = page.turns.filter((t) => t.position <= last);
    return { rows: turns.map(render), next: turns.at(-1)?.position < last && turns.at(-1).position + 1 };
  });
  return [list, more];
}

/** Lists, as they were given, the turns of a change, or the one at a position. */
export async function originals(receipt, change, only) {
  const { handle, first_turn, last_turn, first_position: first, last_position: last } = change;
  if ((only ?? last) < receipt.session_length) return sessionTurns(receipt, only ?? first, only ?? last);
  const { messages } = await call("expand", { handle, user: receipt.user, first_turn, last_turn });
  // Where the handle holds other turns than the change's, their positions are not known.
  const numbered = messages.length === last - first + 1;
  const turns = messages.map((message, i) => ({ message, position: numbered ? first + i : undefined }));
  const wanted = turns.filter((turn) => only === undefined || !numbered || turn.position === only);
  const list = h("ol.turns");
  return [list, await pagedRows(`${handle} ${first}`, list, wanted, pageSize, (turn) => turnRow(turn))];
}

/** Says what became of some turns, and opens on the originals if they are stored. */
export function changeRow(receipt, change) {
  const stored = change.handle || change.last_position < receipt.session_length;
  // A summary counts only the turns that could be compacted.
  const renumbered = change.first_turn !== undefined && change.first_turn !== change.first_position;
  const summary = [
    swatch(change.kind), h("b", turnRange(change.first_position, change.last_position)),
    h("span.muted", changeLabels[change.kind] ?? change.kind, change.detail && `: ${change.detail}`,
      renumbered && ` as #${change.first_turn} to #${change.last_turn}`, stored ? " · see the original" : " · the original is not stored"),
  ];
  const load = async () => h("div.unsent", h("p.tags", tag("not sent", "danger"), h("span.muted", "The model saw only as much of this as Winnow's own text quotes.")),
    await originals(receipt, change));
  return stored ? lazy(summary, load, receipt.id) : h("div.undisclosed", summary);
}
