// The page's addresses: "#/view?name=value".

export function address(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "prompts", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Shows an address, afresh if it is the present one. */
export function go(to) {
  if (to === location.hash) dispatchEvent(new Event("reload"));
  else location.hash = to;
}

/** Changes the address of what is shown, without showing it again. */
export const rename = (to) => history.replaceState(history.state, "", to);

export const promptAddress = (receipt) => address("prompt", { id: receipt.id, user: receipt.user });

/** Leads to all the calls of the conversation that a receipt belongs to. */
export const sessionAddress = ({ user, session, conversation }) =>
  address("session", session ? { user, session } : { user, conversation });

/** Leads to a turn in its session's transcript. */
export const turnAddress = (user, { session, position }) => address("session", { user, session, turn: String(position) });

/** Leads to the document of a hit, a citation or a receipt's piece, with its chunks marked. */
export function documentAddress({ collection, document_id: id, place, first_line: first, last_line: last }) {
  return address("document", { collection, id, ...(place ? { bytes: `${place.start}-${place.end}` } : { lines: first && `${first}-${last}` }) });
}
