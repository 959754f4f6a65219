// A conversation over time: a session, or a history that its caller keeps sending.

import { call, unlessMissing } from "../api.js";
import { callColumns, callRow } from "../calls.js";
import { callCharts } from "../chart.js";
import { h, joined } from "../dom.js";
import { forgetSession, forgetTurn } from "../forget.js";
import { count, dollars, moment, number, percent, sum } from "../format.js";
import { messageText } from "../message.js";
import { empty, heading, lazy, link, notes, pagedRows, section, stats, table, tabs, tag } from "../parts.js";
import { address, promptAddress } from "../route.js";
import { changeRow, sessionTurns, turnRow } from "../turns.js";

// About one call to each pixel of the chart.
const maxCalls = 1000;

export async function sessionView({ user, session, conversation, show, turn }) {
  if (!session && !conversation) throw Object.assign(new Error("The address names no session."), { status: 404 });
  const [page, stored] = await Promise.all([
    call("receipts/list", { user, session, conversation, outcome: "any", limit: maxCalls }),
    // A call may name a session that has no turns yet.
    session && call("sessions/get", { user, session, limit: 1 }).catch(unlessMissing),
  ]);
  // The list also has the calls that name no session and open alike, which are its own only if none names it.
  const naming = page.receipts.filter((receipt) => receipt.session || receipt.recorded_in);
  const calls = (naming.length ? naming : page.receipts).reverse().map((receipt, i) => ({ ...receipt, number: i + 1 }));
  if (session && !stored && calls.length === 0) throw Object.assign(new Error(`The user “${user}” has no session “${session}”.`), { status: 404 });

  const reading = stored && (show ? show === "turns" : Boolean(turn) || calls.length === 0);
  const tab = (name, value, current) => [name, address("session", { user, session, show: value }), current];
  return [
    heading(session || `Conversation ${conversation.slice(1, 7)}`, [
      session ? "Session" : "Calls without a session, whose histories open with the same turn",
      user && link(address("user", { user }), user),
      calls.at(-1)?.model,
    ], stored && forgetSession(user, session, address("user", { user }))),
    stored && tabs("Session", [tab("Calls", "calls", !reading), tab("Transcript", "turns", reading)]),
    reading ? await transcript(user, stored.session, Number(turn)) : await callsOverTime(calls, Boolean(page.next_page_token)),
  ];
}

/** Lists a session's turns as they are stored, from a little ahead of the one that is `wanted`, if any is. */
async function transcript(user, { name: session, length }, wanted) {
  const first = wanted > 20 ? wanted - 2 : 0;
  function row(turn) {
    const element = turnRow(turn, h("span.muted", moment(turn.time)), turn.pinned && tag("pinned"));
    element.append(forgetTurn(user, turn, messageText(turn.message)) || "");
    element.classList.toggle("target", turn.position === wanted);
    return element;
  }
  if (first >= length) return empty("It has no such turns");
  const [list, more] = await sessionTurns({ user, session }, first, length - 1, row);
  list.classList.add("card", "rows", "transcript");
  return [
    first > 0 && h("p.more", link(address("session", { user, session, show: "turns" }), "Read from the start")),
    list.hasChildNodes() ? [list, more] : empty("Its turns have been forgotten"),
  ];
}

async function callsOverTime(calls, partial) {
  if (calls.length === 0) {
    return empty("No calls to show", "No prompt has been assembled for it, or the calls have expired or gone with something that was forgotten.");
  }
  const answered = calls.filter((c) => c.outcome !== "refused");
  return [
    notes(partial ? [`only the last ${number(maxCalls)} calls are shown`] : []),
    answered.length > 0 && [totals(answered, calls.length), callCharts(answered), await compactions(answered)],
    await callTable(calls),
  ];
}

const compacted = (calls) => calls.filter((c) => c.outcome === "compacted");

function totals(calls, asked) {
  const tokens = sum(calls, "tokens");
  const whole = sum(calls, "uncompacted_tokens");
  return h("div.card.padded", stats(
    ["Calls", number(asked), joined([count(compacted(calls).length, "compaction"), asked > calls.length && `${number(asked - calls.length)} refused`], ", ")],
    ["Tokens sent", number(tokens), whole > tokens && `in place of ${number(whole)}`],
    ["Cached", percent(sum(calls, "cached_tokens"), tokens), "expected"],
    ["Cost", dollars(sum(calls, "cost")), "expected, for the prompts"]));
}

async function compactions(calls) {
  const list = h("div.card.rows");
  const more = await pagedRows("compactions", list, compacted(calls), 10, (after) => {
    // A call for another model or budget is not the one that this continued.
    const before = calls.findLast((c) => c.number < after.number && c.model === after.model && c.budget === after.budget);
    const summary = [h("b", `Call ${after.number}`), h("span.muted",
      `${count(after.length, "turn")} in ${count(after.tokens, "token")}`, before && `; call ${before.number} had ${number(before.tokens)}`)];
    return lazy(summary, () => newChanges(before, after));
  });
  return list.hasChildNodes() && section("Compactions", "open one to see what it pruned", list, more);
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
  const more = await pagedRows("calls", body, calls.toReversed(), 20, (c) => callRow(c, [`Call ${c.number}`, moment(c.time)]));
  return section("Calls", "newest first", table(callColumns, body), more);
}
