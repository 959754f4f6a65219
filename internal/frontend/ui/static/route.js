// The page's addresses: "#/view?name=value".

export function address(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "prompts", params: Object.fromEntries(new URLSearchParams(query)) };
}

let showRoute;

/** Has `show` called now, and whenever the address changes or is to be shown again. */
export function follow(show) {
  showRoute = show;
  addEventListener("hashchange", show);
  show();
}

/** Reads the present view afresh, and keeps the reader's place in it. */
export const reload = () => showRoute();

/** Shows an address, afresh if it is the present one. */
export function go(to) {
  if (to !== location.hash) history.pushState(null, "", to);
  return reload();
}

/** Changes the address of what is shown, without showing it again. */
export const rename = (to) => history.replaceState(history.state, "", to);

export const promptAddress = (receipt) => address("prompt", { id: receipt.id, user: receipt.user });

/** Leads to all the calls of the conversation that a receipt belongs to. */
export function sessionAddress({ user, session, recorded_in: recorded, conversation }) {
  return address("session", session || recorded ? { user, session: session || recorded } : { user, conversation });
}

/** Leads to a turn in its session's transcript. */
export const turnAddress = (user, { session, position }) => address("session", { user, session, turn: String(position) });

/** Leads to the document of a hit, a citation or a receipt's piece, with its chunks marked. */
export function documentAddress({ collection, document_id: id, place, first_line: first, last_line: last }) {
  return address("document", { collection, id, ...(place ? { bytes: `${place.start}-${place.end}` } : { lines: first && `${first}-${last}` }) });
}
