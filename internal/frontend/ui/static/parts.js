// The small parts that the views share.

import { fill, h, joined } from "./dom.js";
import { address, go } from "./route.js";
import { kept, unfold } from "./visit.js";

export const link = (href, ...text) => h("a", { href }, text);

/** A view's title, over the facts that place it. */
export function heading(title, facts = [], ...actions) {
  return h("div.heading", h("div", h("h1", { tabindex: -1 }, title), h("p.muted", joined(facts))), actions);
}

export const section = (title, hint, ...body) => h("section", h("h2", title, hint && h("small", hint)), body);

/** A row of figures, each given as [name, value, remark]. */
export function stats(...figures) {
  return h("dl.stats", figures.map(([name, value, remark]) => h("div", h("dt", name), h("dd", value, h("small", remark)))));
}

/** A list of [name, value], less those without a value. */
export const properties = (...pairs) => h("dl.properties", pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]));

export const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);

export const notes = (texts) => texts.length > 0 && h("ul.notes", texts.map((text) => h("li", text)));

/** Stands in for a list that has nothing, and says how to fill it. */
export function empty(title, advice, command) {
  return h("div.empty", h("strong", title), advice && h("p", advice), command && h("code", command));
}

export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

/**
 * A table. The name of a column of figures starts with "#". On a narrow screen each row
 * is stacked, and a figure is shown after its column's name.
 */
export function table(columns, body) {
  const head = columns.map((name) => (name[0] === "#" ? h("th.figure", name.slice(1)) : h("th", name)));
  const style = Object.fromEntries(head.map((th, i) => [`--column-${i + 1}`, JSON.stringify(`${th.textContent} `)]));
  return h("div.card.scrolls", h("table", { style }, h("thead", h("tr", head)), body));
}

export const figures = (...values) => values.map((value) => h("td.figure", value));

/** A form that shows a view again, with the values of its named fields over `params`. */
export function finder(view, params, ...fields) {
  function onsubmit(event) {
    event.preventDefault();
    go(address(view, { ...params, ...Object.fromEntries(new FormData(form)) }));
  }
  const form = h("form.fields", { role: "search", onsubmit }, fields, h("button", "Find"));
  for (const select of form.querySelectorAll("select")) select.addEventListener("change", onsubmit);
  return form;
}

export const searchField = (name, value, label) =>
  h("input.wide", { type: "search", name, value, placeholder: label, "aria-label": label, "data-focus": Boolean(value) });

/** Links to the forms of one view, each given as [name, address, whether it is shown]. */
export const tabs = (label, links) =>
  h("nav.tabs", { "aria-label": label }, links.map(([name, href, current]) => h("a", { href, "aria-current": current && "page" }, name)));

/** Shows a few lines of a text, and the rest on request. Where it has the words that are `wanted`, it is whole, with those marked. */
export function excerpt(text, wanted, height = 4) {
  const parts = wanted ? text.split(new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i")) : [];
  if (parts.length > 1) return h("pre", parts.map((part, i) => (i % 2 ? h("mark", part) : part)));
  const lines = text.split("\n", height + 1);
  if (text.length < 70 * height && lines.length <= height) return h("pre", text);
  // Lines that their author broke read better cut short than broken again.
  const body = h(lines.length > height && lines.every((line) => line.length <= 140) ? "pre.lined" : "pre", { style: { "--lines": height } }, text);
  const whole = kept(text);
  function show(all) {
    whole.set(all);
    body.classList.toggle("clamped", !all);
    button.textContent = all ? "Show less" : "Show all";
  }
  const button = h("button.quiet", { onclick: () => show(body.classList.contains("clamped")) });
  show(whole.get());
  return [body, button];
}

/**
 * A disclosure whose contents are fetched when it is first opened, or opened after a failure.
 * `name` tells it from others with the same summary.
 */
export function lazy(summary, load, name = "") {
  const [head, body] = [h("summary", summary), h("div.disclosed")];
  const open = kept(`open ${name} ${head.textContent}`);
  let asked = false;
  async function fetchOnce() {
    if (asked) return;
    asked = true;
    fill(body, h("p.muted", "Loading…"));
    try {
      fill(body, await load());
    } catch (error) {
      asked = false;
      fill(body, problem(error));
    }
  }
  function ontoggle() {
    open.set(details.open);
    if (details.open) fetchOnce();
  }
  const details = h("details", { ontoggle, open: open.get() }, head, body);
  if (details.open) unfold(fetchOnce());
  return details;
}

/**
 * Puts a first page in `list`, and returns a button that adds the next. `load(cursor)` gives
 * `{rows, next}`, where `next` is the cursor of the page after, if any. A view that is shown
 * again gets as many pages as it had of the list with this `name`.
 */
export async function paged(name, list, load) {
  const shown = kept(`pages ${name}`);
  let cursor;
  let pages = 0;
  async function add() {
    const { rows, next } = await load(cursor);
    list.append(...rows);
    cursor = next;
    footer.hidden = !next;
    shown.set(Math.max(++pages, shown.get() ?? 0));
  }
  async function onclick(event) {
    if (event.target.ariaBusy) return;
    event.target.ariaBusy = "true";
    await add().then(() => fill(failure), (error) => fill(failure, problem(error)));
    event.target.ariaBusy = null;
  }
  const failure = h("div");
  const footer = h("div.more", h("button", { onclick }, "Show more"), failure);
  do await add();
  while (cursor && pages < shown.get());
  return footer;
}

/** Like `paged`, for rows that are already loaded. */
export function pagedRows(name, list, rows, size, render) {
  return paged(name, list, (from = 0) => ({
    rows: rows.slice(from, from + size).map((row, i) => render(row, from + i)),
    next: from + size < rows.length && from + size,
  }));
}

/** Returns `list` between buttons for more, starting a little ahead of the row at `index`. */
export async function windowed(name, list, rows, index, render) {
  const size = 50;
  const start = index < size / 2 ? 0 : index - 2;
  const earliest = kept(`earliest ${name}`);
  let first = start;
  function showFrom(from) {
    list.prepend(...rows.slice(from, first).map((row, i) => render(row, from + i)));
    earliest.set((first = from));
    header.hidden = first === 0;
  }
  function onclick() {
    const row = list.firstChild;
    const { top } = row.getBoundingClientRect();
    showFrom(Math.max(first - size, 0));
    scrollBy(0, row.getBoundingClientRect().top - top);
  }
  const header = h("div.more", h("button", { onclick }, "Show earlier"));
  const footer = await pagedRows(name, list, rows.slice(start), size, (row, i) => render(row, start + i));
  showFrom(Math.min(earliest.get() ?? start, start));
  return [header, list, footer];
}
