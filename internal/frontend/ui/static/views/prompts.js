// Recent prompts: everyone's, or one user's.

import { call } from "../api.js";
import { bar } from "../bar.js";
import { h, joined } from "../dom.js";
import { count, dollars, moment, number, percent } from "../format.js";
import { empty, heading, link, paged, table } from "../parts.js";
import { address, promptAddress, sessionAddress } from "../route.js";

export async function promptsView({ user }, reload) {
  const body = h("tbody");
  const more = await paged("calls", body, async (token) => {
    const page = await call("receipts/list", { user, limit: 50, page_token: token });
    return { rows: page.receipts.map(row), next: page.next_page_token };
  });
  return [
    heading("Recent prompts",
      user ? [["For ", link(address("user", { user }), user)], link(address("prompts"), "Show everyone's")]
        : ["Open one to see what the model was shown, and what it was not."],
      h("button", { onclick: reload }, "Refresh")),
    body.hasChildNodes()
      ? [table(["When", "For", "Made from", "Budget", "#Tokens", "#Cached", "#Cost"], body), more]
      : empty("No prompts yet", "Each call to assemble, compact or the proxy leaves a receipt here, unless it asks that nothing be stored. Try:",
        'winnow assemble "how does this work?" --from . --budget 2000'),
  ];
}

/** Links to the user and the conversation that a receipt belongs to. */
export function ownerLinks(receipt) {
  const { user, session, conversation, length } = receipt;
  return [
    user && link(address("user", { user }), user),
    (session || length > 1) && link(sessionAddress(receipt), session || `conversation ${conversation.slice(1, 7)}`),
  ].filter(Boolean);
}

function row(receipt) {
  const owners = ownerLinks(receipt);
  return h("tr",
    h("td.unbroken", link(promptAddress(receipt), moment(receipt.time))),
    h("td", owners.length ? joined(owners, " / ") : h("span.muted", "no user")),
    h("td.muted", madeFrom(receipt)),
    h("td.gauged", bar(receipt)),
    h("td.figure", number(receipt.tokens)),
    h("td.figure", percent(receipt.cached_tokens, receipt.tokens)),
    h("td.figure", dollars(receipt.cost)));
}

function madeFrom({ length, included }) {
  const [path, ...otherPaths] = new Set(included.map((piece) => piece.path).filter(Boolean));
  const memories = included.filter((piece) => piece.section === "memories").length;
  return joined([
    count(length, "turn"),
    memories > 0 && (memories === 1 ? "1 memory" : `${memories} memories`),
    path && (otherPaths.length ? `${path} and ${otherPaths.length} more` : path),
  ]);
}
