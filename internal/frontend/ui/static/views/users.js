// Everyone of whom something is stored.

import { call } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { empty, figures, finder, heading, link, paged, searchField, table } from "../parts.js";
import { address } from "../route.js";

const userFinder = (q) => finder("users", {}, searchField("q", q, "Part of a name"));

export async function usersView({ q }) {
  const list = await userTable(q?.trim());
  if (!list && !q) {
    return [heading("Users"), empty("No users yet", "A user is listed once something of theirs is stored. Try:", 'winnow remember "I prefer tabs"')];
  }
  return [heading("Users", ["Open one to see what is known of them."]), userFinder(q), list || empty(`No user's name has “${q}”`)];
}

/** Stands in for the view of a user who does not exist, with those whose names begin alike. */
export async function unknownUserView(user) {
  const alike = await userTable([...user].slice(0, 3).join(""));
  return [heading("There is no such user", [`No fact, session or prompt is stored under the name “${user}”.`]), userFinder(user), alike];
}

async function userTable(part) {
  const body = h("tbody");
  const more = await paged("users", body, async (token) => {
    const page = await call("users/list", { name_contains: part, page_token: token });
    return { rows: page.users.map(row), next: page.next_page_token };
  });
  return body.hasChildNodes() && [table(["Name", "#Sessions", "#Facts and sentences"], body), more];
}

const row = ({ name, sessions, facts }) =>
  h("tr", h("td.broken", link(address("user", { user: name }), name)), figures(number(sessions), number(facts)));
