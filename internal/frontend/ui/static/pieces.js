// The passages and memories that got into a prompt, and the nearest that did not.

import { meter, swatch } from "./bar.js";
import { h } from "./dom.js";
import { count, place, turnRange } from "./format.js";
import { empty, excerpt, lazy, link, pagedRows, section, tag } from "./parts.js";
import { address, documentAddress, turnAddress } from "./route.js";
import { originals } from "./turns.js";

export async function pieceSections(receipt) {
  const { included, omitted, question } = receipt;
  const all = [...included, ...omitted];
  const collection = all.find((p) => p.collection)?.collection;
  const search = address("search", { q: question, ...(collection ? { collection } : { user: receipt.user }) });
  return all.length > 0 && h("div.halves",
    section("In the prompt", "the most relevant first",
      included.length ? [await pieces("included", receipt, included), recalled(receipt)] : empty("Nothing was added to the conversation")),
    section("Left out", ["the nearest misses · ", link(search, "search for more")],
      omitted.length ? await pieces("omitted", receipt, omitted) : empty("Nothing that was found was left out")));
}

async function pieces(name, receipt, all) {
  const list = h("ol.pieces");
  // A relevance from an earlier call was to another question.
  const rank = (p) => (p.section === "profile" ? 1 : p.relevance - Number(p.earlier));
  const ranked = all.filter((p) => p.section !== "recalled").sort((a, b) => rank(b) - rank(a));
  const more = await pagedRows(name, list, ranked, 5, (p) => piece(receipt, p));
  return [list, more];
}

function piece(receipt, p) {
  return h("li.card.piece",
    h("div.source", swatch(p.section), h("b", source(p.shared_user || receipt.user, p)),
      p.section !== "profile" && [h("span.muted", count(p.tokens, "token")), meter("relevance", p.relevance)]),
    p.text ? excerpt(p.text) : h("p.muted", "Its source has changed since, and this text is no longer stored."),
    h("p.tags",
      p.reason && tag(p.reason, "warning"),
      p.earlier && tag("added for an earlier call, and still in its place"),
      p.shared_user && tag(`shared by ${p.shared_user}`)));
}

function source(user, p) {
  if (p.section === "passages") return [link(documentAddress(p), place(p.path, p)), h("span.muted", ` in ${p.collection}`)];
  if (p.label.startsWith("f")) return link(address("user", { user, fact: p.label }), p.section === "profile" ? "Pinned fact" : "Fact");
  return link(turnAddress(user, p), `${p.session}, turn ${p.position}`);
}

/** Lists the pruned turns from which lines were brought back. The prompt has the lines. */
function recalled(receipt) {
  const positions = new Set(receipt.included.filter((p) => p.section === "recalled").map((p) => p.position));
  const turns = [...positions].map((position) => {
    const change = receipt.changes.find((c) => c.handle && c.first_position <= position && position <= c.last_position);
    const name = turnRange(position, position);
    return change ? lazy(name, async () => h("div.unsent", h("p", tag("not sent whole", "danger")), await originals(receipt, change, position))) : name;
  });
  const tokens = receipt.sections.find((s) => s.name === "recalled")?.tokens;
  return tokens && h("div.card.piece",
    h("div.source", swatch("recalled"), h("b", "Lines recalled from pruned turns"), h("span.muted", count(tokens, "token"))),
    h("div.wrapped", turns));
}
