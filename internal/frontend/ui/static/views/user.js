// One user: their facts and how those changed, their lasting sentences, and their sessions.

import { callAll } from "../api.js";
import { h } from "../dom.js";
import { factList, isSentence } from "../facts.js";
import { forgetSession, forgetUser, stretchId } from "../forget.js";
import { count, moment, number } from "../format.js";
import { empty, figures, heading, link, pagedRows, section, table } from "../parts.js";
import { address } from "../route.js";
import { unknownUserView } from "./users.js";

export async function userView({ user, fact: wanted }) {
  const [all, holding, sessions] = await Promise.all([
    callAll("facts/list", "facts", { user, history: true, sentences: true }),
    callAll("facts/list", "facts", { user, sentences: true }),
    callAll("sessions/list", "sessions", { user }),
  ]);
  if (all.length + sessions.length === 0 && !(await exists(user))) return unknownUserView(user);

  // The server says what holds, since this machine's clock may not agree with it.
  const held = new Set(holding.map(stretchId));
  const facts = all.filter((fact) => !isSentence(fact));
  const sentences = all.filter(isSentence).reverse();
  const holdings = [count(new Set(facts.map(({ id }) => id)).size, "fact"), count(sentences.length, "lasting sentence"), count(sessions.length, "session")].join(", ");
  return [
    heading(user, [holdings, link(address("prompts", { user }), "Their calls"), link(address("search", { user }), "Search their memory")],
      forgetUser(user, holdings)),
    section("Facts", "newest first under each key", facts.length ? await factList("facts", user, facts, held, wanted)
      : empty("No facts", "Facts come from “remember”, or are drawn from turns if the server has a chat model.")),
    section("Sessions", "", sessions.length ? await sessionTable(user, sessions) : empty("No sessions")),
    sentences.length > 0 && section("Lasting sentences", "their own words, which Winnow noticed and may bring into a prompt",
      await factList("sentences", user, sentences, held, wanted)),
  ];
}

/** A user may have nothing but calls or task state. */
async function exists(user) {
  const users = await callAll("users/list", "users", { name_contains: user });
  return users.some(({ name }) => name === user);
}

async function sessionTable(user, sessions) {
  const body = h("tbody");
  sessions.sort((a, b) => new Date(b.updated) - new Date(a.updated));
  const more = await pagedRows("sessions", body, sessions, 20, ({ name, parent, updated, length }) => h("tr",
    h("td.broken", link(address("session", { user, session: name }), name), parent && h("span.muted", ` forked from ${parent}`)),
    h("td.muted", moment(updated)),
    figures(number(length)),
    h("td.action", forgetSession(user, name))));
  return [table(["Session", "Last written", "#Turns", ""], body), more];
}
