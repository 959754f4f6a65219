// Columns over time: a conversation's calls, or the days of spending.

import { swatch } from "./bar.js";
import { h } from "./dom.js";
import { count, dollars, money, number, percent } from "./format.js";
import { promptAddress } from "./route.js";

/** Draws columns, each {title, href, marked, layers}. Its layers are [kind, amount] pairs, from the ground up. */
function chart(name, columns, label) {
  const top = Math.max(...columns.map(({ layers }) => layers.reduce((total, [, amount]) => total + amount, 0)));
  // The table beside a chart is the keyboard's way to the same figures.
  const column = ({ title, href, marked, layers }) => h(marked ? "a.compacted" : "a", { href, title, tabindex: -1 },
    layers.map(([kind, amount]) => h("i", { "data-kind": kind, style: { height: `${(100 * amount) / top}%` } })));
  return h(`div.chart.${name}`, { "aria-hidden": "true" },
    h("div.axis", h("span", label(top)), h("span", "0")),
    h(columns.length > 150 ? "div.columns.dense" : "div.columns", columns.map(column)));
}

const legend = (title, ...entries) => h("ul.legend", h("li.title", title), entries.map((entry) => h("li", entry)));

export function callCharts(calls) {
  const columns = (layers) => calls.map((call) => ({
    title: `Call ${call.number}: ${count(call.tokens, "token")}, ${percent(call.cached_tokens, call.tokens)} cached, ${dollars(call.cost)}`,
    href: promptAddress(call), marked: call.outcome === "compacted", layers: layers(call),
  }));
  return h("figure.card.padded",
    legend("Tokens in each call", [swatch("cached"), "from the provider's cache"], [swatch("fresh"), "paid in full"], [h("i.caret"), "compaction"]),
    chart("tokens", columns((call) => [["cached", call.cached_tokens], ["fresh", call.tokens - call.cached_tokens]]), number),
    calls.some((call) => call.cost > 0) && [legend("Cost of each call"), chart("cost", columns((call) => [["cost", call.cost]]), money)]);
}

export function dayChart(days) {
  const column = ({ name, spent: { cost: spent }, direct: { cost: direct } }) => ({
    title: `${name}: ${money(spent)}, and ${money(direct)} without Winnow`,
    layers: [["cost", Math.min(spent, direct)], [spent > direct ? "lost" : "saved", Math.abs(direct - spent)]],
  });
  return h("figure.card.padded",
    legend(`Each day with calls since ${days[0].name}`, [swatch("cost"), "spent"], [swatch("saved"), "saved"],
      ...(days.some((day) => day.saved < 0) ? [[swatch("lost"), "lost"]] : [])),
    chart("days", days.map(column), money));
}
