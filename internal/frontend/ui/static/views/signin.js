// Asking for a key, or for the token of `winnow ui`.

import { h } from "../dom.js";
import { key } from "../key.js";
import { heading, problem } from "../parts.js";
import { address, reload, rename } from "../route.js";

// How long other tabs have to offer their key before the form shows. A later offer still counts.
const grace = 200;

const tokenIn = (text) => text.match(/#token=(\w+)$/)?.[1];

/** Moves the token that `winnow ui` put in the address out of sight, and says whether there was one. */
export function takeToken() {
  const token = tokenIn(location.hash);
  if (!token) return false;
  key.set(token);
  rename(address("prompts"));
  return true;
}

export async function signInView({ refusal, wantsToken }) {
  await new Promise((resolve) => setTimeout(resolve, grace));
  // A header can carry nothing but printable ASCII.
  const input = h("input", { type: "password", required: true, "data-focus": true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  function onsubmit(event) {
    event.preventDefault();
    const text = input.value.trim();
    key.set(tokenIn(text) ?? text);
    reload();
  }
  const [title, label, advice] = wantsToken
    ? ["This page needs the address", "Address", ["Paste the address that ", h("code", "winnow ui"), " printed. It changes on every run."]]
    : ["This server needs a key", "Key", ["A read key is enough to look. ", h("code", "winnow keys create"), " makes one."]];
  return h("form.card.padded.narrow", { onsubmit },
    heading(title),
    h("p", advice),
    refusal && problem({ message: refusal }),
    h("div.fields", h("label.wide", label, input), h("button.primary", "Continue")),
    h("p.muted", "It is kept until the inspector's last tab is closed."));
}
