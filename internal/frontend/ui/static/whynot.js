// "Why not this?": what a call searched, and what became of something that the reader names.

import { call } from "./api.js";
import { fill, h, joined } from "./dom.js";
import { count, number, place } from "./format.js";
import { excerpt, link, notes, problem, properties, section, tag } from "./parts.js";
import { address, documentAddress, turnAddress } from "./route.js";
import { kept, unfold } from "./visit.js";

const outcomes = {
  included: "in the prompt",
  left_out: "left out",
  ranked_low: "ranked too low",
  not_embedded: "not yet embedded",
  pruned: "pruned",
  not_searched: "not searched",
  filtered: "filtered out",
  superseded: "did not hold",
  stored_later: "stored later",
  skipped: "skipped",
  not_stored: "not stored",
  unknown: "not known",
};

const changedNote = "What is stored has changed since this call. Each verdict is the call’s own; what would let something in, and a rank beyond the call’s candidates, were worked out just now.";

/** The section for a stored call. */
export function whyNot({ id, user }) {
  const [facts, query] = [h("div"), h("input", { type: "search" })];
  const queryField = h("label.wide", { hidden: true }, "The call’s question, which was not kept", query);
  const asker = askingForm({ user, fields: queryField, request: () => ({ id, user, query: query.value }) });
  unfold(call("explain", { id, user }).then((reply) => {
    queryField.hidden = !reply.searched || Boolean(reply.searched.query);
    fill(facts, reply.searched ? searchedFor(reply.searched) : notes(reply.notes));
  }, (error) => fill(facts, problem(error))));
  unfold(asker.ask());
  return section("Why not this?", "name anything that the model should have seen", h("div.card.padded", facts, asker.form), asker.answer);
}

/**
 * Returns a form, and the place for its answer. `request()` names the call, and `follow`, if given,
 * returns a way to make it again with a remedy's settings. `ask` asks again what was last asked.
 */
export function askingForm({ user, fields, request, follow }) {
  const last = kept("why not");
  const about = h("input", { type: "search", required: true, value: last.get()?.about, placeholder: "A file’s name, a label such as d12, or a few of its words" });
  const owner = h("input", { type: "search", value: last.get()?.other_user, placeholder: "optional" });
  const answer = h("div.findings", { role: "status" });
  let latest = 0;

  /** Takes down the answer, and any that is on its way. */
  function clear() {
    fill(answer);
    return ++latest;
  }
  async function ask() {
    const mine = clear();
    if (!last.get()) return;
    fill(answer, h("p.muted", "Working it out…"));
    const content = await call("explain", { ...request(), ...last.get() }).then(show, problem);
    if (mine === latest) fill(answer, content);
  }
  function askAbout(text) {
    about.value = text;
    last.set({ about: text, other_user: owner.value });
    ask();
  }
  const show = (reply) => [
    notes([reply.changed && changedNote, ...reply.notes].filter(Boolean)),
    reply.findings.map((f) => finding(f, user, follow, f.outcome === "not_stored" && nearNames(reply.near_names, askAbout))),
  ];
  function onsubmit(event) {
    event.preventDefault();
    askAbout(about.value);
  }
  const form = h("form.fields.why", { onsubmit },
    h("label.wide", "A document, passage, fact or turn", about), h("label", "In another user’s memory", owner), fields, h("button", "Explain"));
  return { form, answer, ask, clear, askAbout };
}

function nearNames(names, askAbout) {
  return names.length > 0 && h("p", "Near names: ", joined(names.map((name) => h("button.quiet.name", { onclick: () => askAbout(name) }, name))));
}

function finding({ piece, outcome, rank, ranked, remedy, notes: remarks }, user, follow, more) {
  const verdict = tag(outcomes[outcome] ?? outcome, outcome === "included" ? "good" : "warning");
  const standing = rank > 0 && `ranked ${number(rank)} of ${number(ranked)}, with relevance ${piece.relevance.toFixed(2)}`;
  return h("div.card.piece.finding",
    h("div.source", h("b", outcome === "not_stored" ? "Nothing of the kind" : origin(piece, user, outcome !== "skipped")), verdict),
    h("ul.reasons", [piece.reason, standing, ...remarks].map((text) => text && h("li", text))),
    more,
    remedy && h("p.remedy", h("b", "To let it in: "), remedy.text, ". ", follow?.(remedy.settings)),
    piece.text && excerpt(piece.text));
}

/** Names where a piece is from, with a link if that is stored. `user` is the call's. */
export function origin(piece, user, stored = true) {
  const owner = piece.shared_user || user;
  const within = (name) => [" ", h("span.muted", "in ", name)];
  if (piece.section === "passages") {
    const name = piece.label ? place(piece.path, piece) : piece.path;
    return [stored ? link(documentAddress(piece), name) : name, within(link(address("collection", { collection: piece.collection }), piece.collection))];
  }
  const name = piece.label.startsWith("t")
    ? link(turnAddress(owner, piece), `${piece.session}, turn ${piece.position}`)
    : link(address("user", { user: owner, fact: piece.label }), `Fact ${piece.label}`);
  return [name, within(`the memory of ${owner}`)];
}

/** Lists what a call searched, and for what. */
export function searchedFor({ query, readings, settings, room, limit, coverage }) {
  const { collections = [], user, shared_users: shared = [], session, model, budget, tail_budget: tail, ...narrowing } = settings;
  const sources = [
    ...collections.map((collection) => link(address("collection", { collection }), collection)),
    ...[!settings.without_memories && user, ...shared].filter(Boolean).map((name) => h("span", "the memory of ", link(address("user", { user: name }), name))),
  ];
  const reading = ({ text, before, terms, spelling_corrected: respelt }) => h("li",
    h("q", text), " ", respelt && [tag("spelling corrected", "warning"), " "],
    before.length > 0 && h("span.muted", "after ", joined(before.map((turn) => h("q", turn)), ", "), " "),
    h("span.muted", terms.length ? `by the terms ${terms.join(", ")}` : "with no terms"));
  return properties(
    ["Searched", sources.length ? joined(sources, ", ") : "nothing: the call named no collection and no user"],
    ["For", query && h("div.asked", query)],
    ["Read as", readings.length > 0 && h("ul.readings", readings.map(reading))],
    ["With", Object.keys(narrowing).length > 0 && joined(Object.entries(narrowing).map(([name, value]) => h("code", `${name}: ${JSON.stringify(value)}`)))],
    ["Among", coverage?.items > 0 && `${count(coverage.items, "item")}, ${number(coverage.with_vectors)} with vectors`],
    ["Room", `${count(room, "token")}, set by ${limit}`]);
}
