// One prompt: where its budget went, what got in, and what did not.

import { call } from "../api.js";
import { barWithLegend, meter, swatch } from "../bar.js";
import { h } from "../dom.js";
import { count, dollars, moment, number, percent, place, turnRange } from "../format.js";
import { empty, excerpt, heading, lazy, link, notes, pagedRows, section, stats, tag } from "../parts.js";
import { address } from "../route.js";
import { messageText, originals, changeRow, changeRanges } from "../turns.js";
import { ownerLinks } from "./prompts.js";

export async function promptView({ id, user }) {
  const { receipt } = await call("receipts/get", { id, user, with_text: true });
  const { included, omitted, tokens } = receipt;
  const question = await lastQuestion(receipt);
  const search = address("search", { q: question, collection: [...included, ...omitted].find((p) => p.collection)?.collection });
  return [
    heading(question ? `“${question}”` : "Prompt", [...ownerLinks(receipt), receipt.model, moment(receipt.time)]),
    h("div.card.padded",
      stats(
        ["Tokens", number(tokens), `of a budget of ${number(receipt.budget)}`],
        ["Whole history", number(receipt.uncompacted_tokens), receipt.compactions ? `tokens, before ${count(receipt.compactions, "compaction")}` : "tokens, not compacted"],
        ["Cached", percent(receipt.cached_tokens, tokens), "expected"],
        ["Cost", dollars(receipt.cost), receipt.cost ? "expected" : "price not known"]),
      barWithLegend(receipt)),
    notes([...receipt.notes, ...coverageNotes(receipt.coverage)]),
    included.length + omitted.length > 0 && h("div.halves",
      section("In the prompt", "the most relevant first",
        included.length ? [await pieces(receipt, included, 10), recalled(receipt)] : empty("Nothing was added to the conversation")),
      section("Left out", ["the nearest misses · ", link(search, "search for more")],
        omitted.length ? await pieces(receipt, omitted, 5) : empty("Nothing that was found was left out"))),
    await conversation(receipt),
  ];
}

export function coverageNotes(coverage) {
  if (!coverage || coverage.with_vectors === coverage.items) return [];
  return [`${number(coverage.with_vectors)} of ${count(coverage.items, "item")} had vectors; the rest could be found by keyword only`];
}

/** Returns the start of the user's message that the prompt ends with, if the session holds it. */
async function lastQuestion({ user, session, length, session_length: stored }) {
  if (stored === 0 || stored < length) return "";
  const { turns } = await call("sessions/get", { user, session, position: length - 1, limit: 1 });
  const message = turns.find((t) => t.position === length - 1)?.message;
  if (message?.role !== "user" || message.content?.[0]?.type === "tool_result") return "";
  return messageText(message).trim().replace(/^(.{200}).+/su, "$1…");
}

async function pieces(receipt, all, pageSize) {
  const list = h("ol.pieces");
  const rank = (p) => (p.section === "profile" ? 1 : p.relevance);
  const ranked = all.filter((p) => p.section !== "recalled").sort((a, b) => rank(b) - rank(a));
  const more = await pagedRows(`pieces ${pageSize}`, list, ranked, pageSize, (p) => piece(receipt, p));
  return [list, more];
}

function piece(receipt, p) {
  return h("li.card.piece",
    h("div.source", swatch(p.section), h("b", source(receipt, p)),
      p.section !== "profile" && [h("span.muted", count(p.tokens, "token")), meter("relevance", p.relevance)]),
    p.text ? excerpt(p.text) : h("p.muted", "Its source has changed since, and this text is no longer stored."),
    p.reason && tag(p.reason, "warning"));
}

function source({ user }, p) {
  if (p.section === "passages") return h("span", { title: `[${p.label}] in ${p.collection}` }, place(p.path, p));
  if (p.label.startsWith("f")) return link(address("user", { user }), p.section === "profile" ? "Pinned fact" : "Fact");
  return [link(address("session", { user, session: p.session }), p.session), `, turn ${p.position}`];
}

/** Lists the pruned turns from which lines were brought back. A receipt does not say which lines. */
function recalled(receipt) {
  const turns = receipt.included.filter((p) => p.section === "recalled").map(({ position }) => {
    const change = receipt.changes.find((c) => c.handle && c.first_position <= position && position <= c.last_position);
    return lazy(turnRange(position, position), () => originals(receipt, change, position, position));
  });
  const tokens = receipt.sections.find((s) => s.name === "recalled")?.tokens;
  return tokens && h("div.card.piece",
    h("div.source", swatch("recalled"), h("b", "Lines recalled from pruned turns"), h("span.muted", count(tokens, "token"))),
    h("div.wrapped", turns));
}

async function conversation(receipt) {
  const all = changeRanges(receipt);
  const list = h("div.rows");
  const more = await pagedRows("changes", list, all, 30, (change) => changeRow(receipt, change));
  const segment = ({ kind, first_position: first, last_position: last }) =>
    h("i", { "data-kind": kind, title: `${turnRange(first, last)}: ${kind}`, style: { "flex-grow": last - first + 1 } });
  return section("The conversation", count(receipt.length, "turn"),
    h("div.card", all.length > 1 && h("div.bar.strip", { "aria-hidden": "true" }, all.filter((c) => c.kind !== "mended").map(segment)), list),
    more,
    receipt.session_length < receipt.length && h("p.muted", "Turns that come with a request, and not from a session, are stored only once they are pruned."));
}
