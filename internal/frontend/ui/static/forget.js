// Forgetting a fact, a turn, a session or a user. A role that may not is offered no button.

import { call, mayWrite } from "./api.js";
import { ask, choice, report } from "./dialog.js";
import { h, joined } from "./dom.js";
import { count, period, shortened } from "./format.js";
import { link } from "./parts.js";
import { address, go, reload, turnAddress } from "./route.js";

function forgetButton({ label, name, title, body, request, next }) {
  async function act(fields) {
    const gone = await call("forget", { ...request, with_turns: Boolean(fields.with_turns) });
    await (next ? go(next) : reload());
    report(outcome(request.user, gone));
  }
  const onclick = () => ask({ title, body: body(), answer: "Forget it", danger: true, act });
  return mayWrite() && (label ? h("button", { onclick }, label) : h("button.quiet", { onclick, "aria-label": `Forget: ${name}` }, "Forget"));
}

function outcome(user, { facts, turns, sessions, receipts, restored, remaining }) {
  const gone = Object.entries({ session: sessions, turn: turns, fact: facts, call: receipts });
  const counts = joined(gone.map(([noun, n]) => n > 0 && count(n, noun)), ", ");
  const place = (memory) => (memory.fact ? address("user", { user, fact: memory.id }) : turnAddress(user, memory));
  return [
    h("b", counts.length ? ["Forgot ", counts, "."] : "Nothing of it is stored now."),
    restored.map((fact) => h("p", h("span.muted", "Holds again: "), shortened(fact.text))),
    remaining.map((memory) => h("p", h("span.muted", "May say the same, and stays: "), link(place(memory), shortened(memory.text)))),
  ];
}

/** The id of one stretch of a fact's history. */
export const stretchId = (fact) => `${fact.id}@${fact.time}`;

/** `others` are the fact's other stretches, which stay. */
export const forgetFact = (user, fact, others) => forgetButton({
  name: fact.text,
  title: others.length ? "Forget this stretch of the fact?" : "Forget this fact?",
  request: { user, ids: [stretchId(fact)] },
  body: () => [
    h("blockquote", shortened(fact.text), h("p.muted", period(fact))),
    others.length > 0 && h("p", "The same fact stays for ", joined(others.map((other) => h("b", period(other))), " and "), "."),
    h("p.muted", "It is deleted for good, with the calls that used the fact.", fact.key && " If it replaced another, that takes over its time."),
    choice({ type: "checkbox", name: "with_turns" }, "Also forget the turns that say it", "Otherwise they can still be recalled."),
  ],
});

export const forgetTurn = (user, { id, position }, text) => forgetButton({
  name: `turn ${position}`,
  title: `Forget turn ${position}?`,
  request: { user, ids: [id] },
  body: () => [
    h("blockquote", shortened(text)),
    h("p.muted", "It is deleted for good, with its copies in forks, the facts drawn from it alone, this session's summaries, and every call that drew on this session."),
  ],
});

/** With `next`, it is the button of the session's own view, which cannot be shown afterwards. */
export const forgetSession = (user, session, next) => forgetButton({
  label: next && "Forget this session",
  name: session,
  title: "Forget this session?",
  request: { user, session },
  next,
  body: () => [
    h("blockquote", session),
    h("p.muted", "Its turns are deleted for good, with its task state, checkpoints and forks, the facts drawn from it alone, and every call that drew on it."),
  ],
});

export const forgetUser = (user, holdings) => forgetButton({
  label: "Forget this user",
  title: "Forget all that is stored of this user?",
  request: { user, all: true },
  next: address("users"),
  body: () => [
    h("blockquote", user, h("p.muted", holdings)),
    h("p.muted", "Their sessions, facts, task state and calls are deleted for good.", user === "default" && " So is every call that named no user."),
  ],
});
