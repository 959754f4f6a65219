// One call: where its budget went, the prompt that it returned, and what got in and what did not.

import { call } from "../api.js";
import { barWithLegend } from "../bar.js";
import { outcomeTag, ownerLinks } from "../calls.js";
import { h } from "../dom.js";
import { count, dollars, moment, number, percent, shortened } from "../format.js";
import { empty, heading, link, notes, pagedRows, problem, section, stats } from "../parts.js";
import { pieceSections } from "../pieces.js";
import { promptAddress } from "../route.js";
import { sentSection } from "../sent.js";
import { changeRow } from "../turns.js";
import { whyNot } from "../whynot.js";

export async function promptView({ id, user }) {
  const [{ receipt, ...neighbours }, prompt] = await Promise.all([
    call("receipts/get", { id, user, with_text: true, with_neighbors: true }),
    call("receipts/prompt", { id, user }).catch((error) => error),
  ]);
  const title = [
    steps(neighbours),
    heading(receipt.question ? `“${shortened(receipt.question)}”` : `Call ${id}`,
      [...ownerLinks(receipt), receipt.model, moment(receipt.time), outcomeTag(receipt)]),
  ];
  if (receipt.outcome === "refused") {
    return [title, problem({ message: receipt.refusal }), h("p.muted", "Winnow returned this error in place of a prompt.")];
  }
  const sent = prompt instanceof Error ? await unkept(receipt, prompt) : await sentSection(receipt, prompt);
  const parts = h("div.parts", sent, await pieceSections(receipt), whyNot(receipt));
  return [
    title,
    h("div.card.padded", figuresOf(receipt), barWithLegend(receipt)),
    notes([...receipt.notes, ...coverageNotes(receipt.coverage)]),
    shortcuts(parts), parts,
  ];
}

/** Buttons that scroll to each section, and stay in sight. */
function shortcuts(parts) {
  const buttons = [...parts.querySelectorAll("section > h2")].map((title) =>
    h("button.quiet", { onclick: () => title.scrollIntoView() }, title.firstChild.textContent));
  return buttons.length > 1 && h("nav.shortcuts", { "aria-label": "Sections" }, buttons);
}

/** Leads to the calls on either side: in the conversation, and among all. */
function steps({ previous, next, previous_in_conversation: before, next_in_conversation: after }) {
  const step = (to, text) => (to ? link(promptAddress(to), text) : h("span.absent", text));
  return h("nav.steps", { "aria-label": "Other calls" },
    h("span", step(previous, "‹ Previous call"), step(next, "Next call ›")),
    (before || after) && h("span", step(before, "‹ Earlier"), h("span.muted", "in this conversation"), step(after, "Later ›")));
}

function figuresOf({ tokens, budget, uncompacted_tokens: whole, compactions, cached_tokens: cached, cost }) {
  return stats(
    ["Tokens", number(tokens), `of a budget of ${number(budget)}`],
    ["Whole history", number(whole), compactions ? `tokens, before ${count(compactions, "compaction")}` : "tokens, not compacted"],
    ["Cached", percent(cached, tokens), "expected"],
    ["Cost", dollars(cost), cost ? "expected" : "price not known"]);
}

function coverageNotes(coverage) {
  if (!coverage || coverage.with_vectors === coverage.items) return [];
  return [`${number(coverage.with_vectors)} of ${count(coverage.items, "item")} had vectors; the rest could be found by keyword only`];
}

/** Stands in for a prompt that cannot be had, with what the receipt knows of its turns. */
async function unkept(receipt, error) {
  const list = h("div.card.rows");
  const more = await pagedRows("changes", list, receipt.changes, 30, (change) => changeRow(receipt, change));
  return section("As it was sent", "", error.status === 404 ? empty("The prompt is not stored", error.message) : problem(error),
    receipt.changes.length > 0 && [list, more]);
}
