// What the lists of calls have in common.

import { bar } from "./bar.js";
import { h, joined } from "./dom.js";
import { count, dollars, number, percent } from "./format.js";
import { figures, link, tag } from "./parts.js";
import { address, promptAddress, sessionAddress } from "./route.js";

const outcomeTones = { shortened: "plain", compacted: "warning", refused: "danger" };

export const outcomeTag = ({ outcome }) => outcome in outcomeTones && tag(outcome, outcomeTones[outcome]);

/** Links to the user and the conversation that a receipt belongs to. */
export function ownerLinks(receipt) {
  const { user, conversation, length } = receipt;
  const session = receipt.session || receipt.recorded_in;
  return [
    user && link(address("user", { user }), user),
    (session || (conversation && length > 1)) && link(sessionAddress(receipt), session || `conversation ${conversation.slice(1, 7)}`),
  ].filter(Boolean);
}

export const callColumns = ["Question", "Budget", "#Tokens", "#Cached", "#Cost"];

/** A call's question over some `facts` about it, and its size or why it was refused. */
export function callRow(receipt, facts) {
  const { id, question, tokens } = receipt;
  return h("tr",
    h("td.call",
      h("div", h("a.clipped", { href: promptAddress(receipt) }, question || h("i", `Call ${id}`)), outcomeTag(receipt)),
      h("small", joined([...facts, ...madeFrom(receipt)]))),
    receipt.outcome === "refused" ? h("td.loss.broken", { colspan: callColumns.length - 1 }, h("small", receipt.refusal))
      : [h("td.gauged", bar(receipt)), figures(number(tokens), percent(receipt.cached_tokens, tokens), dollars(receipt.cost))]);
}

function madeFrom({ length, included }) {
  const having = (section) => included.filter((piece) => piece.section === section).length;
  return [
    length > 1 && count(length, "turn"),
    having("memories") > 0 && count(having("memories"), "memory", "memories"),
    having("passages") > 0 && count(having("passages"), "passage"),
  ];
}
