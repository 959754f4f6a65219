// What agents spent and saved under `winnow run`: the figures of `winnow savings`.

import { call } from "../api.js";
import { dayChart } from "../chart.js";
import { h } from "../dom.js";
import { count, moment, money, number, percent } from "../format.js";
import { empty, figures, heading, link, paged, pagedRows, section, stats, table, tabs, tag } from "../parts.js";
import { address } from "../route.js";

const periods = new Map([["1", "Today"], ["7", "7 days"], ["30", "30 days"], ["0", "All time"]]);

const breakCauses = {
  compaction: "Winnow compacted",
  rewrite: "Winnow sent earlier turns differently",
  model: "the model was changed",
  tools: "the agent changed its tools",
  instructions: "the agent changed its instructions",
  history: "the agent rewrote its history",
  expired: "it expired in a pause",
  unknown: "nothing that Winnow saw",
};

const costColumns = ["#Spent", "#Without Winnow", "#Saved"];
const basis = "The usage that the provider reported, at its list prices. The cost without Winnow is an estimate.";

export async function savingsView({ days = "30", run }) {
  if (run) return runView(run);
  const { total, ...by } = await call("savings", { since: startOfLast(Number(days)) });
  const title = heading("Savings", [basis], tabs("Period", [...periods].map(([n, name]) => [name, address("savings", { days: n }), n === days])));
  if (total.calls === 0) {
    return [title, empty("No calls in that time", "Start an agent through Winnow, and see here what each run cost:", "winnow run claude")];
  }
  return [
    title, totals(total),
    by.days.length > 1 && total.direct.cost > 0 && dayChart(by.days.toReversed()),
    await sums("Day", by.days, (day) => day.name),
    await sums("Project", by.projects, (project) => project.name),
    await sums("Run", by.runs, (r) => [link(address("savings", { run: r.name }), moment(r.started)), ` ${r.agent} `, h("span.muted", r.name)]),
    cacheBreaks(total),
  ];
}

/** Returns the midnight at which the last few days began, today among them. 0 is for all time. */
function startOfLast(days) {
  const now = new Date();
  return days > 0 ? new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days).toISOString() : undefined;
}

async function runView(run) {
  const { total, runs: [about] } = await call("savings", { run });
  if (!about) throw Object.assign(new Error(`There is no run “${run}”.`), { status: 404 });
  const body = h("tbody");
  const more = await paged("calls", body, async (token) => {
    const page = await call("calls/list", { run, page_token: token });
    return { rows: page.calls.map(callRow), next: page.next_page_token };
  });
  return [
    heading(`Run ${run}`, [link(address("savings"), "Savings"), about.agent, about.project, moment(about.started)]),
    totals(total), cacheBreaks(total),
    section("Calls", "newest first", table(["When", "#Input", "#Cached", "#Output", ...costColumns], body), more),
  ];
}

function callRow({ time, model, spent, direct, cache_break: broken }) {
  return h("tr",
    h("td", h("span.tags", moment(time), h("span.muted", model), broken && tag(`cache lost: ${causeOf(broken)}`, "warning"))),
    figures(number(spent?.input_tokens ?? 0), percent(spent?.cached_tokens, Number(spent?.input_tokens)), number(spent?.output_tokens ?? 0)),
    costCells(spent?.cost ?? 0, direct?.cost ?? 0));
}

/** It ignores what only rounding makes. */
const isLoss = (spent, direct) => spent - direct >= 0.00005;

const difference = (spent, direct) => [money(Math.abs(direct - spent)), percent(Math.abs(direct - spent), direct)];

function costCells(spent, direct) {
  if (direct === 0) return figures("no price", "", "");
  const [amount, share] = difference(spent, direct);
  return figures(money(spent), money(direct), isLoss(spent, direct) ? h("span.loss", `lost ${amount} (${share})`) : `${amount} (${share})`);
}

function totals({ calls, unpriced_calls: unpriced, spent, direct }) {
  const [amount, share] = difference(spent.cost, direct.cost);
  const tokens = ["Tokens sent", number(spent.input_tokens), `in place of ${number(direct.input_tokens)}`];
  return h("div.card.padded", unpriced === calls
    ? stats(["Calls", number(calls), "the model's prices are not known"], tokens)
    : stats(
      isLoss(spent.cost, direct.cost) ? ["Lost", h("span.loss", amount), `${share} more`] : ["Saved", h("span.gain", amount), `${share} less`],
      ["Spent", money(spent.cost), `in ${count(calls, "call")}${unpriced ? `, ${number(unpriced)} with no known price` : ""}`],
      ["Without Winnow", money(direct.cost), "an estimate"], tokens));
}

async function sums(kind, rows, name) {
  const body = h("tbody");
  const more = await pagedRows(kind, body, rows, 10, (s) =>
    h("tr", h("td.broken", name(s)), figures(number(s.calls)), costCells(s.spent.cost, s.direct.cost)));
  return h("section.sums", h("h2", `By ${kind.toLowerCase()}`), table([kind, "#Calls", ...costColumns], body), more);
}

const causeOf = ({ cause }) => (Object.hasOwn(breakCauses, cause) ? breakCauses[cause] : cause);

function cacheBreaks({ cache_breaks: breaks }) {
  const rows = breaks.map((b) => h("tr", h("td", causeOf(b)), figures(number(b.calls), number(b.tokens), money(b.cost))));
  return breaks.length > 0 && h("section.sums", h("h2", "What broke the cache", h("small", "tokens that were paid for again")),
    table(["Cause", "#Calls", "#Tokens", "#Cost"], h("tbody", rows)));
}
