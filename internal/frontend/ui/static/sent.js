// A prompt as it was sent, message by message, and how it differs from the one before.

import { call } from "./api.js";
import { swatch } from "./bar.js";
import { fill, h, joined } from "./dom.js";
import { count, number, sum } from "./format.js";
import { blocksOf, messageText, speaker } from "./message.js";
import { empty, excerpt, lazy, link, notes, pagedRows, section, tag } from "./parts.js";
import { promptAddress } from "./route.js";
import { block, changeRow } from "./turns.js";
import { kept } from "./visit.js";

// A longer prompt shows its ends and what matters most, and folds the runs between.
const longPrompt = 16;
const shortestFold = 3;
const lastShown = 5;
// The lines shown at first of a summary or an insert.
const tall = 7;

const verbs = { folded: "Shortened", cut: "Shortened", repeated: "Replaced", mended: "Changed" };

/** Whether Winnow made the whole message, in place of the caller's turns. */
const isStandIn = ({ kind }) => !["instructions", "turn", "insert"].includes(kind);
const isOwn = (entry) => isStandIn(entry) || entry.inserts.length > 0;
const differs = (entry) => entry.difference === "new" || entry.difference === "changed";

const selections = [["all", "All messages", () => true], ["differs", "What changed", differs], ["own", "Winnow's text", isOwn]];

/** Returns each message with its origin. The top-level instructions count as the first. */
function entriesOf({ messages, origins, system, system_origin: origin }) {
  const entries = messages.map((message, i) => ({ ...origins[i], message, raw: message }));
  return origin ? [{ ...origin, message: { role: "system", content: system }, raw: system }, ...entries] : entries;
}

export async function sentSection(receipt, prompt) {
  const entries = entriesOf(prompt);
  const body = h("div.sent");
  const saved = kept("sent");
  let drawn = 0;
  async function draw() {
    const mine = ++drawn;
    const choices = Object.fromEntries(new FormData(form));
    saved.set(choices);
    const content = await messageList({ receipt, prompt, raw: Boolean(choices.raw), wanted: choices.find.trim() }, entries, choices.show);
    if (mine === drawn) fill(body, content);
  }
  const { find, show, raw } = saved.get() ?? {};
  const form = h("form.fields", { oninput: draw, onsubmit: (event) => event.preventDefault() },
    h("input.wide", { type: "search", name: "find", value: find, placeholder: "Find in the prompt", "aria-label": "Find in the prompt" }),
    h("select", { name: "show", "aria-label": "Which messages" }, selections.map(([value, name]) => h("option", { value, selected: value === show }, name))),
    h("label.choice", h("input", { type: "checkbox", name: "raw", checked: Boolean(raw) }), "JSON"),
    !prompt.not_kept && h("button", { type: "button", onclick: () => download(receipt, prompt) }, "Download"));
  await draw();
  // A recorded session leaves out the instructions, so it numbers its turns otherwise.
  const hint = [count(entries.length, "message"), receipt.recorded_in && ", numbered as in the request"];
  return section("As it was sent", hint, notes(prompt.notes), differences(receipt, prompt, entries), form, body);
}

function download({ id }, { system, tools, messages }) {
  const text = JSON.stringify({ system, tools: tools.length ? tools : undefined, messages }, null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: `prompt-${id}.json` }).click();
  URL.revokeObjectURL(href);
}

/** Says which messages differ from the call before, over a map of where their tokens lie in the prompt. */
function differences({ user, thinking_dropped: dropped }, prompt, entries) {
  const thinking = dropped > 0 && h("p", `${count(dropped, "message")} went without thinking, which was bound to text that has changed.`);
  if (!prompt.compared_with) return h("div.differences", h("p.muted", "No earlier prompt of this conversation is stored to compare it with."), thinking);

  const tally = (difference) => {
    const n = entries.filter((entry) => entry.difference === difference).length;
    return n > 0 && h("li", swatch(difference), difference, h("b", number(n)));
  };
  const segment = (run) => h("i", {
    "data-kind": run[0].difference, title: `${run[0].difference}: ${count(sum(run, "tokens"), "token")}`, style: { "flex-grow": sum(run, "tokens") },
  });
  return h("div.differences",
    h("ul.legend",
      h("li", h("span", "Messages against ", link(promptAddress({ id: prompt.compared_with, user }), "the call before"))),
      ["same", "changed", "new"].map(tally),
      prompt.messages_removed > 0 && h("li", "removed", h("b", number(prompt.messages_removed))),
      prompt.tools_changed && h("li", tag("the tools changed", "warning"))),
    h("div.bar.strip", { "aria-hidden": "true" }, runs(entries, (entry) => entry.difference).map(segment)),
    thinking);
}

/** Splits a list wherever `name` gives something else than for the item before. */
function runs(items, name) {
  const all = [];
  items.forEach((item, i) => {
    if (i > 0 && name(item, i) === name(items[i - 1], i - 1)) all.at(-1).push(item);
    else all.push([item]);
  });
  return all;
}

async function messageList(view, entries, show) {
  const [, , selected] = selections.find(([value]) => value === show) ?? selections[0];
  const has = (text) => text.toLowerCase().includes(view.wanted.toLowerCase());
  const chosen = entries.filter((entry) => selected(entry) && (!view.wanted || has(view.raw ? JSON.stringify(entry.raw) : messageText(entry.message))));
  const whole = show === "all" && !view.wanted;
  const tools = (whole || (show === "all" && has(JSON.stringify(view.prompt.tools))) || (show === "differs" && view.prompt.tools_changed)) && toolsRow(view);
  if (chosen.length === 0 && !tools) return empty(view.wanted ? `None of these messages has “${view.wanted}”` : "There are no such messages");

  const list = h("ol.card.rows", tools);
  const groups = whole && entries.length > longPrompt ? folded(entries) : chosen.map((entry) => [entry]);
  const more = await pagedRows(`sent ${show} ${view.wanted}`, list, groups, 50, (group, i) => (group.length > 1 ? foldRow(view, group, i) : messageRow(view, group[0])));
  return [!whole && h("p.muted", `${number(chosen.length)} of ${count(entries.length, "message")}`), list, more];
}

/** Groups a long prompt's messages: those to show at once stand alone. */
function folded(entries) {
  const few = entries.filter(differs).length <= longPrompt;
  const shown = (entry, i) => i < 2 || i >= entries.length - lastShown || entry.kind === "summary" || (few && differs(entry));
  return runs(entries, (entry, i) => (shown(entry, i) ? i : "folded")).flatMap((run) => (run.length < shortestFold ? run.map((entry) => [entry]) : [run]));
}

function foldRow(view, group, i) {
  const [changed, own] = [group.filter(differs).length, group.filter(isOwn).length];
  const summary = [h("b", `${number(group.length)} more messages`), h("span.muted", joined([
    count(sum(group, "tokens"), "token"),
    view.prompt.compared_with && (changed ? `${number(changed)} new or changed` : "the same as before"),
    own > 0 && `${number(own)} with Winnow's text`,
  ]))];
  return h("li.fold", lazy(summary, async () => {
    const list = h("ol.rows");
    return [list, await pagedRows(`fold ${i}`, list, group, 50, (entry) => messageRow(view, entry))];
  }, i));
}

function toolsRow({ prompt: { tools, tools_changed: changed }, wanted }) {
  const names = tools.map((tool) => tool.function?.name ?? tool.name ?? tool.type);
  const summary = [h("b", count(tools.length, "tool")), changed && tag("changed", "warning"), h("span.muted.clipped", names.join(", "))];
  return tools.length > 0 && h("li", lazy(summary, () => tools.map((tool, i) => block({ label: String(names[i]), text: JSON.stringify(tool, null, 2) }, wanted))));
}

function messageRow(view, entry) {
  const { message, kind, position, difference } = entry;
  const content = view.raw ? h("div.block", excerpt(JSON.stringify(entry.raw, null, 2), view.wanted, tall))
    : blocksOf(message).map((b) => marked({ ...b, height: kind === "summary" ? tall : undefined }, entry.inserts, view.wanted));
  return h("li.turn.message",
    h("div.speaker",
      h("span.muted", h("b", speaker(message)), position !== undefined && kind !== "summary" && ` #${position}`),
      h("span.muted", count(entry.tokens, "token")),
      differs(entry) && tag(difference, difference === "new" ? "good" : "warning"),
      entry.not_kept && tag("text not kept"),
      entry.thinking_dropped && tag("thinking dropped", "warning")),
    h("div.blocks",
      isStandIn(entry) ? ownText(verbs[kind] ?? "Written", [kind], content) : content,
      entry.changes.map((change) => changeRow(view.receipt, change)),
      difference === "changed" && lazy(h("span.muted", "As the call before sent it"), () => earlierForm(view, entry), `${kind} ${position}`)));
}

function ownText(verb, kinds, content) {
  return h("div.own", { "data-kind": kinds[0] }, h("p.legend", h("b", `${verb} by Winnow`), kinds.map((kind) => h("span", swatch(kind), " ", kind))), content);
}

/** Shows a block with Winnow's inserts set apart from the text around them. */
function marked(whole, inserts, wanted) {
  const { text, label } = whole;
  const insert = inserts.find((each) => each.text && text.includes(each.text));
  if (!insert) return block(whole, wanted);
  const at = text.indexOf(insert.text);
  return [
    marked({ text: text.slice(0, at).trimEnd(), label }, inserts, wanted),
    ownText("Added", insert.sections, block({ text: insert.text, height: tall }, wanted)),
    marked({ text: text.slice(at + insert.text.length).replace(/^\n+/, "") }, inserts, wanted),
  ];
}

async function earlierForm({ receipt, prompt }, changed) {
  const before = entriesOf(await call("receipts/prompt", { id: prompt.compared_with, user: receipt.user }));
  const place = (entry) => (entry.kind === "summary" ? "summary" : entry.position ?? entry.kind);
  const same = before.filter((entry) => place(entry) === place(changed));
  return h("div.unsent", h("p", tag("not sent in this call", "danger")), same.map((entry) => blocksOf(entry.message).map((b) => block(b))));
}
