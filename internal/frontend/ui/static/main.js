// Shows the view that the address names.

import { identify } from "./api.js";
import { report } from "./dialog.js";
import { fill, h } from "./dom.js";
import { key } from "./key.js";
import { empty, heading, link, problem, tag } from "./parts.js";
import { address, currentRoute, follow } from "./route.js";
import { collectionView, collectionsView } from "./views/collections.js";
import { documentView } from "./views/document.js";
import { promptView } from "./views/prompt.js";
import { promptsView } from "./views/prompts.js";
import { savingsView } from "./views/savings.js";
import { searchView } from "./views/search.js";
import { sessionView } from "./views/session.js";
import { signInView, takeToken } from "./views/signin.js";
import { userView } from "./views/user.js";
import { usersView } from "./views/users.js";
import { beginVisit, resume, unfolded } from "./visit.js";

// Each view, and the tab that it stands under.
const views = new Map([
  ["prompts", [promptsView, "prompts"]],
  ["prompt", [promptView, "prompts"]],
  ["session", [sessionView, "prompts"]],
  ["search", [searchView, "search"]],
  ["collections", [collectionsView, "collections"]],
  ["collection", [collectionView, "collections"]],
  ["document", [documentView, "collections"]],
  ["users", [usersView, "users"]],
  ["user", [userView, "users"]],
  ["savings", [savingsView, "savings"]],
]);

const main = document.querySelector("main");
const callerLine = document.querySelector("#caller");
let latest = 0;
let identified = false;

const notFoundView = () => [heading("There is no such page"), empty(link(address("prompts"), "See recent calls"))];

const failedView = (error) => [
  heading(error.status === 404 ? "It is not here" : "This could not be shown"),
  problem(error),
  h("p", error.status === 404 ? h("button", { onclick: () => history.back() }, "Go back") : h("button", { onclick: navigate }, "Try again")),
];

/** Shows what `render` returns, unless something else was asked for while it worked. */
async function show(render) {
  const mine = ++latest;
  const visit = beginVisit();
  main.ariaBusy = "true";
  const content = await Promise.resolve().then(render).catch(failedView);
  await unfolded();
  if (mine !== latest) return;
  fill(main, content).ariaBusy = null;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Winnow`;
  (main.querySelector("[data-focus]") ?? title).focus({ preventScroll: true });
  resume(visit);
}

function showCaller(caller) {
  identified = Boolean(caller);
  fill(callerLine, caller && [
    h("span", { title: "The tenant whose data is shown" }, h("span.muted", "tenant "), h("b", caller.tenant)),
    h("span", { title: "Your role" }, tag(caller.role)),
    key.get() && h("button.quiet", { onclick: key.clear }, "Sign out"),
  ]);
}

function navigate() {
  report();
  if (takeToken()) showCaller();
  const { view, params } = currentRoute();
  const [render, tab] = views.get(view) ?? [notFoundView];
  for (const a of document.querySelectorAll("header nav a")) a.ariaCurrent = a.hash === address(tab) ? "page" : null;
  return show(async () => {
    if (!identified) showCaller(await identify());
    return render(params);
  });
}

addEventListener("keychange", () => {
  showCaller();
  navigate();
});
addEventListener("unauthenticated", ({ detail }) => {
  showCaller();
  show(() => signInView(detail));
});
follow(navigate);
