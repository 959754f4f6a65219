// The key, or the token of `winnow ui`, with which this tab calls the server.
//
// It is never a cookie, which every port of a host would be sent, and it lasts no longer than the
// tabs that hold it. A new tab gets it from the others, over a channel that only this origin has.

const item = "winnow.key";
const tabs = new BroadcastChannel(item);
const refused = new Set();

const changed = () => dispatchEvent(new Event("keychange"));

export const key = {
  get: () => sessionStorage.getItem(item),

  set(value) {
    sessionStorage.setItem(item, value);
    tabs.postMessage({ offer: value });
  },

  /** Drops a key that the server refused, and asks the other tabs for theirs. */
  drop(value) {
    refused.add(value);
    if (value === key.get()) sessionStorage.removeItem(item);
    tabs.postMessage({ wanted: true });
  },

  /** Signs every tab out. */
  clear() {
    sessionStorage.removeItem(item);
    tabs.postMessage({ cleared: true });
    changed();
  },
};

tabs.addEventListener("message", ({ data: { wanted, offer, cleared } }) => {
  if (wanted && key.get()) {
    tabs.postMessage({ offer: key.get() });
  } else if (offer && !key.get() && !refused.has(offer)) {
    sessionStorage.setItem(item, offer);
    changed();
  } else if (cleared) {
    sessionStorage.removeItem(item);
    changed();
  }
});
