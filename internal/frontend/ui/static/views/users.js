// Everyone of whom something is stored.

import { call } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { empty, heading, link, paged, table } from "../parts.js";
import { address } from "../route.js";

export async function usersView() {
  const body = h("tbody");
  const more = await paged("users", body, async (token) => {
    const page = await call("users/list", { page_token: token });
    return { rows: page.users.map(row), next: page.next_page_token };
  });
  if (!body.hasChildNodes()) {
    return [heading("Users"), empty("No users yet", "A user is listed once a session or a fact of theirs is stored. Try:", 'winnow remember "I prefer tabs"')];
  }
  return [heading("Users", ["Open one to see what is known of them."], finder()), table(["Name", "#Sessions", "#Facts"], body), more];
}

function finder() {
  const input = h("input", { required: true, "aria-label": "A user's name", placeholder: "A user's name" });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = address("user", { user: input.value });
  }
  return h("form.fields", { onsubmit }, input, h("button", "Open"));
}

const row = ({ name, sessions, facts }) =>
  h("tr", h("td", link(address("user", { user: name }), name)), h("td.figure", number(sessions)), h("td.figure", number(facts)));
