// Asking before a change, and saying what it did.

import { fill, h } from "./dom.js";
import { problem } from "./parts.js";

const status = document.querySelector("#status");

/**
 * Shows a question over the page. `act` is given the values of its named fields, and the
 * dialog stays open if that fails. The safe answer has the focus, unless a field asks for it.
 */
export function ask({ title, body, answer, danger, act }) {
  const failure = h("div");
  const confirm = h(danger ? "button.danger" : "button.primary", answer);
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(failure, problem(error));
      confirm.disabled = false;
    }
  }
  const dialog = h("dialog.card", { "aria-labelledby": "question", onclose: () => dialog.remove() },
    h("form.padded", { onsubmit },
      h("h2", { id: "question" }, title), body, failure,
      h("div.fields.end", h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Cancel"), confirm)));
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

/** A checkbox or a radio button, with what choosing it means. */
export const choice = (attributes, label, meaning) => h("label.choice", h("input", attributes), h("span", label, h("small", meaning)));

/** Says what was done, until the reader dismisses it or moves on. With nothing, it clears that. */
export function report(...content) {
  fill(status, content.length > 0 && h("div.card", h("div", content), h("button.quiet", { onclick: () => report() }, "Dismiss")));
}
