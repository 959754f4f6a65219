// A user's facts, with their history, and correcting one.

import { call, mayWrite } from "./api.js";
import { ask, choice, report } from "./dialog.js";
import { h, joined } from "./dom.js";
import { forgetFact, stretchId } from "./forget.js";
import { day, period } from "./format.js";
import { link, tag, windowed } from "./parts.js";
import { reload, turnAddress } from "./route.js";

export const isSentence = (fact) => fact.source === "verbatim" && !fact.key;

/** Lists facts, which come by key and oldest first. `held` has the stretches that hold, and `wanted` is an id to mark. */
export function factList(name, user, facts, held, wanted) {
  const lines = histories(facts);
  const row = (fact, line) => factRow(user, fact, {
    holds: held.has(stretchId(fact)), marked: fact.id === wanted, others: line.filter((other) => other !== fact && other.id === fact.id),
  });
  return windowed(name, h("div.card.rows"), lines, lines.findIndex((line) => line.some((fact) => fact.id === wanted)), (line) =>
    h("div.history", !isSentence(line[0]) && h("h3", line[0].key || h("span.muted", "no key")), h("ol", line.map((fact) => row(fact, line)))));
}

/** Groups facts into lines of succession, the newest first in each. */
function histories(facts) {
  const all = [];
  for (const fact of facts) {
    const last = all.at(-1)?.[0];
    if (fact.key && (fact.key === last?.key || fact.id === last?.superseded_by)) all.at(-1).unshift(fact);
    else all.push([fact]);
  }
  return all;
}

function factRow(user, fact, { holds, marked, others }) {
  const sentence = isSentence(fact);
  const ended = fact.until && new Date(fact.time) < new Date();
  const state = holds ? !sentence && tag("holds", "good") : tag(fact.withdrawn ? "withdrawn" : ended ? "superseded" : "not yet");
  return h(`li${holds ? "" : ".past"}${marked ? ".target" : ""}`,
    h("div",
      h("p.fact", fact.text),
      fact.quote && fact.quote !== fact.text && h("blockquote", fact.quote),
      h("p.muted.tags", state, fact.pinned && holds && tag("pinned"), h("span", joined([
        sentence ? day(fact.time) : period(fact),
        fact.expires && ["expires ", day(fact.expires)],
        fact.session && ["said in ", link(turnAddress(user, fact), `${fact.session}, turn ${fact.position}`)],
        fact.source && !sentence && `source: ${fact.source}`,
        fact.metadata && h("code", JSON.stringify(fact.metadata)),
      ])))),
    mayWrite() && h("button.quiet", { "aria-label": `Correct: ${fact.text}`, onclick: () => correct(user, fact, holds) }, "Correct"),
    forgetFact(user, fact, others));
}

function correct(user, fact, holds) {
  async function act({ text, how }) {
    if (how === "changed") await call("remember", { user, text, key: fact.key, metadata: fact.metadata });
    else await call("facts/correct", { user, id: stretchId(fact), text });
    await reload();
    report(h("b", how === "changed" ? "The new fact holds from now on." : "The fact is corrected."));
  }
  const replaced = `The new text takes its place and its dates. The old is forgotten, with the calls that used it${fact.session ? "; the turn that said it stays" : ""}.`;
  ask({
    title: "Correct this fact",
    answer: "Save",
    act,
    body: [
      h("textarea", { name: "text", rows: 3, required: true, autofocus: true, "aria-label": "The fact" }, fact.text),
      fact.key && holds ? [
        choice({ type: "radio", name: "how", value: "wrong", checked: true }, "It was wrong", replaced),
        choice({ type: "radio", name: "how", value: "changed" }, "It has changed", "The new text holds from now on, and the old stays in the history."),
      ] : h("p.muted", replaced),
    ],
  });
}
