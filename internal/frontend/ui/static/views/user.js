// One user: their facts, how those changed, and their sessions.

import { call, callAll } from "../api.js";
import { fill, h, joined } from "../dom.js";
import { day, moment, number } from "../format.js";
import { empty, heading, link, pagedRows, problem, section, table, tag } from "../parts.js";
import { address } from "../route.js";

export async function userView({ user }, reload) {
  const [facts, holding, sessions] = await Promise.all([
    callAll("facts/list", "facts", { user, history: true, sentences: true }),
    callAll("facts/list", "facts", { user, sentences: true }),
    callAll("sessions/list", "sessions", { user }),
  ]);
  // The server says what holds, since this machine's clock may not agree with it.
  const periodOf = (fact) => `${fact.id} ${fact.time}`;
  const held = new Set(holding.map(periodOf));
  const list = h("div.pieces");
  const more = await pagedRows("facts", list, histories(facts), 50, (history) =>
    h("div.card.history", h("h3", history[0].key || h("span.muted", "no key")),
      h("ol", history.map((fact) => factRow(user, fact, held.has(periodOf(fact)), reload)))));
  return [
    heading(user, ["User", link(address("prompts", { user }), "Their prompts"), link(address("search", { user }), "Search their memory")]),
    section("Facts", "newest first under each key", facts.length ? [list, more] : empty("No facts", "Facts come from “remember”, or are drawn from turns if the server has a chat model.")),
    section("Sessions", "", sessions.length ? await sessionTable(user, sessions) : empty("No sessions")),
  ];
}

/** Groups facts, which come by key and oldest first, into lines of succession. */
function histories(facts) {
  const all = [];
  for (const fact of facts) {
    const last = all.at(-1)?.[0];
    if (fact.key && (fact.key === last?.key || fact.id === last?.superseded_by)) all.at(-1).unshift(fact);
    else all.push([fact]);
  }
  return all;
}

function factRow(user, fact, holds, reload) {
  const ended = fact.until && new Date(fact.time) < new Date();
  const state = holds ? tag("holds", "good") : tag(fact.withdrawn ? "withdrawn" : ended ? "superseded" : "not yet");
  return h(holds ? "li" : "li.past",
    h("div",
      h("p.fact", fact.text),
      fact.quote && h("blockquote", fact.quote),
      h("p.muted", state, " ", fact.pinned && holds && [tag("pinned"), " "], joined([
        fact.until ? [day(fact.time), " to ", day(fact.until)] : [holds ? "since " : "from ", day(fact.time)],
        fact.expires && ["expires ", day(fact.expires)],
        fact.session && ["said in ", link(address("session", { user, session: fact.session }), fact.session), `, turn ${fact.position}`],
        fact.source && `source: ${fact.source}`,
      ]))),
    h("button.quiet", { "aria-label": `Forget: ${fact.text}`, onclick: () => confirmForget(user, fact, reload) }, "Forget"));
}

function confirmForget(user, fact, done) {
  const failure = h("div");
  async function forget() {
    try {
      await call("forget", { user, ids: [fact.id] });
      dialog.close();
      done();
    } catch (error) {
      fill(failure, problem(error));
    }
  }
  const dialog = h("dialog.card.padded", { "aria-labelledby": "question", onclose: () => dialog.remove() },
    h("h2", { id: "question" }, "Forget this fact?"),
    h("blockquote", fact.text),
    h("p.muted", "It is deleted for good, with the receipts that name it. A fact that it replaced holds again, and a turn that said it stays."),
    failure,
    h("div.fields.end", h("button", { autofocus: true, onclick: () => dialog.close() }, "Keep it"), h("button.danger", { onclick: forget }, "Forget it")));
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

async function sessionTable(user, sessions) {
  const body = h("tbody");
  sessions.sort((a, b) => new Date(b.updated) - new Date(a.updated));
  const more = await pagedRows("sessions", body, sessions, 50, ({ name, parent, updated, length }) => h("tr",
    h("td", link(address("session", { user, session: name }), name), parent && h("span.muted", ` forked from ${parent}`)),
    h("td.muted", moment(updated)),
    h("td.figure", number(length))));
  return [table(["Session", "Last written", "#Turns"], body), more];
}
