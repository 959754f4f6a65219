// How far the reader had scrolled and what they had opened, for each entry of the tab's history.
// A view that is shown again is read afresh from the server, and then unfolded as it was.

const visits = new Map();
const unfolding = new Set();
let current;

history.scrollRestoration = "manual";

/** Leaves what is shown, and returns the visit of the history's present entry. */
export function beginVisit() {
  if (current?.shown) Object.assign(current, { scroll: scrollY, shown: false });
  if (!history.state) history.replaceState(Math.random(), "");
  if (!visits.has(history.state)) visits.set(history.state, { opened: new Map() });
  current = visits.get(history.state);
  return current;
}

/** Returns a value that this visit keeps under a name. */
export function kept(name) {
  const { opened } = current;
  return { get: () => opened.get(name), set: (value) => opened.set(name, value) };
}

/** Holds back the view until some work has given it the height that it had. */
export function unfold(work) {
  unfolding.add(work);
  work.finally(() => unfolding.delete(work));
}

export async function unfolded() {
  while (unfolding.size > 0) await Promise.all(unfolding);
}

/** Scrolls to where the reader was or, on a first visit, to what the address points at. */
export function resume(visit) {
  const target = document.querySelector("main .target");
  if (visit.scroll === undefined && target) target.scrollIntoView({ block: "start" });
  else scrollTo(0, visit.scroll ?? 0);
  visit.shown = true;
}
