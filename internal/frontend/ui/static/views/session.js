// A conversation over time: a session, or a history that its caller keeps sending.

import { call } from "../api.js";
import { bar } from "../bar.js";
import { callCharts } from "../chart.js";
import { h } from "../dom.js";
import { count, dollars, moment, number, percent, sum } from "../format.js";
import { empty, heading, lazy, link, notes, pagedRows, section, stats, table, tag } from "../parts.js";
import { address, promptAddress } from "../route.js";
import { sessionTurns, changeRow } from "../turns.js";

// About one call to each pixel of the chart.
const maxCalls = 1000;

export async function sessionView({ user, session, conversation }) {
  if (!session && !conversation) throw Object.assign(new Error("The address names no session."), { status: 404 });
  const page = await call("receipts/list", { user, session, conversation, limit: maxCalls });
  const calls = page.receipts.reverse().map((receipt, i, all) => (
    { ...receipt, number: i + 1, compacted: receipt.compactions > (all[i - 1]?.compactions ?? 0) }));
  const length = session && (await lengthOf(user, session, calls.length > 0));
  return [
    heading(session || `Conversation ${conversation.slice(1, 7)}`, [
      session ? "Session" : "Calls without a session, whose histories open with the same turn",
      user && link(address("user", { user }), user),
      calls.at(-1)?.model,
    ]),
    notes(page.next_page_token ? [`only the last ${number(maxCalls)} calls are shown`] : []),
    calls.length
      ? [totals(calls), callCharts(calls), await compactions(calls), await callTable(calls)]
      : empty("No calls to show", "No prompt has been assembled for it, or the receipts have expired or gone with something that was forgotten."),
    length > 0 && section("Transcript", "as it is stored",
      h("div.card.rows", lazy(h("b", count(length, "turn")), () => sessionTurns({ user, session }, 0, length - 1)))),
  ];
}

/** A call may name a session that has no turns yet, so one that was called need not exist. */
async function lengthOf(user, session, called) {
  try {
    return (await call("sessions/get", { user, session, limit: 1 })).session.length;
  } catch (error) {
    if (called && error.status === 404) return 0;
    throw error;
  }
}

function totals(calls) {
  const tokens = sum(calls, "tokens");
  const whole = sum(calls, "uncompacted_tokens");
  return h("div.card.padded", stats(
    ["Calls", number(calls.length), count(calls.at(-1).compactions, "compaction")],
    ["Tokens sent", number(tokens), whole > tokens && `in place of ${number(whole)}`],
    ["Cached", percent(sum(calls, "cached_tokens"), tokens), "expected"],
    ["Cost", dollars(sum(calls, "cost")), "expected, for the prompts"]));
}

async function compactions(calls) {
  const compacted = calls.filter((c) => c.compacted);
  const list = h("div.card.rows");
  const more = await pagedRows("compactions", list, compacted, 10, (after) => {
    const before = calls[after.number - 2];
    const summary = [h("b", `Call ${after.number}`), h("span.muted",
      `${count(after.length, "turn")} in ${count(after.tokens, "token")}`, before && `; the call before had ${number(before.tokens)}`)];
    return lazy(summary, () => newChanges(before, after));
  });
  return compacted.length > 0 && section("Compactions", "open one to see what it pruned", list, more);
}

/** Lists the changes that one call has and the call before it had not. */
async function newChanges(before, after) {
  const whole = async ({ id, user }) => (await call("receipts/get", { id, user })).receipt;
  const [earlier, receipt] = await Promise.all([before && whole(before), whole(after)]);
  const name = (c) => `${c.kind} ${c.first_position} ${c.last_position} ${c.handle}`;
  const known = new Set(earlier?.changes.map(name));
  return [
    h("div.rows", receipt.changes.filter((c) => !known.has(name(c))).map((c) => changeRow(receipt, c))),
    h("p", link(promptAddress(receipt), "Open this prompt")),
  ];
}

async function callTable(calls) {
  const body = h("tbody");
  const more = await pagedRows("calls", body, calls.toReversed(), 20, (c) => h("tr",
    h("td.unbroken", link(promptAddress(c), `Call ${c.number}`), " ", c.compacted && tag("compacted")),
    h("td.unbroken.muted", moment(c.time)),
    h("td.gauged", bar(c)),
    [number(c.length), number(c.tokens), percent(c.cached_tokens, c.tokens), dollars(c.cost)].map((figure) => h("td.figure", figure))));
  return section("Calls", "newest first", table(["Call", "When", "Budget", "#Turns", "#Tokens", "#Cached", "#Cost"], body), more);
}
