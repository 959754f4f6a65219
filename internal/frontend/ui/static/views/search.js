// A search with its scores, and what of it a budget would let into a prompt.

import { call } from "../api.js";
import { barWithLegend, meter } from "../bar.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { messageText } from "../message.js";
import { empty, excerpt, heading, notes, pagedRows, problem, section, table, tag } from "../parts.js";
import { address, go, rename } from "../route.js";
import { askingForm, origin, searchedFor } from "../whynot.js";

const pageSize = 20;
// The most that one search takes.
const maxCollections = 64;
// Tokens are counted as the command line counts them unless told otherwise.
const model = "gpt-4o";
// The slider's scale is in powers of ten. Any budget can be typed beside it.
const [leastPower, mostPower, maxBudget] = [2, 5, 2 ** 31 - 1];

export async function searchView(params) {
  const [{ collections }, { users }] = await Promise.all([call("collections/list"), call("users/list")]);
  const title = heading("Search", ["See how each hit scores, and whether it would get into a prompt. Nothing is stored."]);
  if (collections.length + users.length === 0) {
    return [title, empty("There is nothing to search yet", "Store some documents first:", "winnow ingest ~/notes --collection notes")];
  }
  if (params.user && !users.some((u) => u.name === params.user)) {
    // A user who is not on the first page can be searched from their own view.
    const { users: alike } = await call("users/list", { name_contains: params.user, limit: 1000 });
    if (!alike.some((u) => u.name === params.user)) {
      return [title, form(params, collections, users), problem(new Error(`There is no user “${params.user}”.`))];
    }
    users.push({ name: params.user });
  }
  // With no documents, there are only memories to search.
  if (!params.collection && collections.length === 0) params.user ??= users[0].name;
  const names = params.collection ? [params.collection] : collections.slice(0, maxCollections).map((c) => c.name);
  const scope = params.user ? { user: params.user } : { collections: names };
  return [title, form(params, collections, users), params.q && (await results(params, scope))];
}

function form(params, collections, users) {
  const options = (label, kind, rows) => rows.length > 0 && h("optgroup", { label },
    rows.map(({ name }) => h("option", { value: JSON.stringify({ [kind]: name }), selected: params[kind] === name }, name)));
  const query = h("input", { type: "search", value: params.q, required: true, "data-focus": true, placeholder: "What should the model have known?" });
  const within = h("select",
    collections.length > 0 && h("option", { value: "{}" }, collections.length > maxCollections ? `The first ${maxCollections} collections` : "All collections"),
    options("A collection", "collection", collections), options("A user's memory", "user", users));
  function onsubmit(event) {
    event.preventDefault();
    go(address("search", { q: query.value, ...JSON.parse(within.value), budget: params.budget }));
  }
  return h("form.fields", { role: "search", onsubmit }, h("label.wide", "Query", query), h("label", "In", within), h("button.primary", "Search"));
}

/** The hits and their verdicts come from one call, so they cannot disagree with the prompt. */
async function results(params, scope) {
  let budget = Math.min(Math.max(Math.round(params.budget) || 1000, 1), maxBudget);
  const request = () => ({ request: { ...scope, model, budget, query: params.q } });
  const [outcome, searched, text, hits] = [h("div"), h("div.disclosed"), h("pre"), h("div.hits")];
  const control = budgetControl(budget, setBudget);
  const follow = ({ budget: enough, ...others }) =>
    enough && Object.keys(others).length === 0 && h("button", { onclick: () => control.set(enough) }, "Try it");
  const asker = askingForm({ user: scope.user, request, follow });
  let pending;

  function explain(piece) {
    // The parts of a long turn share a label, so one is named by its words.
    asker.askAbout(piece.label.startsWith("t") ? [...piece.text].slice(0, 1000).join("") : piece.label);
    asker.form.scrollIntoView({ block: "start" });
  }
  /** Takes down all that was said of another budget. The rows stay, so that the page does not jump. */
  function withdraw() {
    pending?.abort();
    pending = new AbortController();
    for (const row of hits.querySelectorAll(".hit")) {
      row.classList.remove("chosen");
      fill(row.lastChild, h("span.muted", "not known yet"));
    }
    outcome.ariaBusy = hits.ariaBusy = "true";
    fill(text);
    fill(searched);
    asker.clear();
    return pending.signal;
  }
  async function update(signal) {
    try {
      const { prompt, findings, searched: what } = await call("explain", request(), AbortSignal.any([signal, AbortSignal.timeout(30_000)]));
      const rows = await hitRows(findings, scope.user, explain);
      if (signal.aborted) return;
      fill(outcome, barWithLegend(prompt.receipt));
      fill(searched, searchedFor(what));
      fill(text, prompt.messages.map(messageText).join("\n\n"));
      fill(hits, notes([...prompt.receipt.notes, ...vectorNotes(what.coverage)]), rows);
      asker.ask();
    } catch (error) {
      if (signal.aborted) return;
      fill(outcome, problem(error), h("p", h("button", { onclick: () => update(withdraw()) }, "Try again")));
      fill(hits);
    }
    outcome.ariaBusy = hits.ariaBusy = null;
  }
  function setBudget(tokens) {
    params.budget = budget = tokens;
    rename(address("search", params));
    // A drag is many budgets, of which only the last is wanted.
    const signal = withdraw();
    setTimeout(() => signal.aborted || update(signal), 120);
  }

  await update(withdraw());
  const disclosure = (title, body) => h("details", h("summary", h("span.muted", title)), body);
  return [
    h("div.card.padded", control.element, outcome, disclosure("What was searched, and for what", searched), disclosure("The prompt", h("div.disclosed", text))),
    section("Why not this?", "name anything that you expected", asker.form, asker.answer),
    hits,
  ];
}

const vectorNotes = (coverage) => coverage?.with_vectors < coverage?.items
  ? [`${coverage.with_vectors} of ${count(coverage.items, "item")} had vectors; the rest could be found by keyword only`] : [];

function budgetControl(initial, onchange) {
  const slider = h("input", { type: "range", min: leastPower, max: mostPower, step: 0.02, "aria-label": "Budget" });
  const typed = h("input", { type: "number", min: 1, max: maxBudget, required: true, "aria-label": "Budget in tokens" });
  let shown;
  function show(budget) {
    shown = budget;
    [slider.value, slider.ariaValueText] = [Math.log10(budget), count(budget, "token")];
    if (typed.valueAsNumber !== budget) typed.value = budget;
  }
  function set(budget) {
    show(budget);
    onchange(budget);
  }
  slider.addEventListener("input", () => set(Math.round(10 ** slider.value)));
  typed.addEventListener("input", () => typed.validity.valid && set(typed.valueAsNumber));
  // What is no budget must not stand beside the verdicts of another.
  typed.addEventListener("blur", () => show(shown));
  show(initial);
  return { set, element: h("div.slider", h("span", "Budget"), slider, h("label", typed, "tokens")) };
}

/** Lists all that gets in, and the rest a page at a time. */
async function hitRows(findings, user, explain) {
  if (findings.length === 0) return empty("Nothing was found", "No stored text has these words, or is near them in meaning.");
  const bestKeyword = Math.max(...findings.map((f) => f.scores.keyword)) || 1;
  const isIn = (f) => f.outcome === "included";
  const row = (f) => h(isIn(f) ? "tr.hit.chosen" : "tr.hit",
    h("td", h("div.source", h("b", origin(f.piece, user))), excerpt(f.piece.text)),
    h("td.score", meter("keyword", f.scores.keyword, bestKeyword)),
    h("td.score", meter("vector", f.scores.vector)),
    h("td.score", meter("relevance", f.scores.relevance)),
    h("td.verdict", isIn(f) ? tag(f.piece.reason || "gets in", "good") : tag(f.piece.reason),
      !isIn(f) && h("button.quiet", { onclick: () => explain(f.piece) }, "What would let it in?")));
  const first = findings.filter((f, i) => i < pageSize || isIn(f));
  const body = h("tbody");
  const more = await pagedRows("hits", body, [...first, ...findings.filter((f) => !first.includes(f))], Math.max(first.length, pageSize), row);
  return [table(["Hit", "Keyword", "Vector", "Relevance", "At this budget"], body), more];
}
