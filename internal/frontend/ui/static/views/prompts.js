// Recent calls, and finding one.

import { call } from "../api.js";
import { callColumns, callRow, ownerLinks } from "../calls.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { empty, finder, heading, link, paged, searchField, table } from "../parts.js";
import { address, reload } from "../route.js";

const outcomes = [
  ["any", "Any outcome"], ["whole", "Sent whole"], ["compacted", "Compacted"], ["shortened", "Shortened earlier"], ["refused", "Refused"],
];

export async function promptsView({ user, q, outcome = "any" }) {
  const body = h("tbody");
  const more = await paged("calls", body, async (token) => {
    const page = await call("receipts/list", { user, query: q, outcome, limit: 50, page_token: token });
    return { rows: page.receipts.map(row), next: page.next_page_token };
  });
  const title = heading("Recent calls",
    user ? [["For ", link(address("user", { user }), user)], link(address("prompts", { q, outcome }), "Show everyone's")]
      : ["Open one to see what the model was shown, and what it was not."],
    h("button", { onclick: reload }, "Refresh"));
  if (!body.hasChildNodes() && !user && !q && outcome === "any") {
    return [title, empty("No calls yet", "Each call to assemble, compact or the proxy is listed here, unless it asks that nothing be stored. Try:",
      'winnow assemble "how does this work?" --from . --budget 2000')];
  }
  return [
    title,
    finder("prompts", { user }, searchField("q", q, "A word of the question, a user or a session"),
      h("select", { name: "outcome", "aria-label": "Outcome" }, outcomes.map(([value, name]) => h("option", { value, selected: value === outcome }, name)))),
    body.hasChildNodes() ? [table(callColumns, body), more] : empty("No call matches", "A question can be found only if its text was kept."),
  ];
}

const row = (receipt) => callRow(receipt, [moment(receipt.time), ...ownerLinks(receipt)]);
