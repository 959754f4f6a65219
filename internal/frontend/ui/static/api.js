// Calling the JSON routes.

import { key } from "./key.js";

const patience = 60_000;

/** Posts a request to a route, and returns the reply. A refusal is thrown, with its `status`. */
export const call = (route, request = {}, signal) => send(route, { method: "POST", body: JSON.stringify(request), signal });

/** Returns every page of a list. */
export async function callAll(route, field, request = {}) {
  const rows = [];
  let token = "";
  do {
    const page = await call(route, { ...request, limit: 1000, page_token: token });
    rows.push(...page[field]);
    token = page.next_page_token;
  } while (token);
  return rows;
}

/** Turns the failure to find something into `undefined`, for `catch`. */
export function unlessMissing(error) {
  if (error.status !== 404) throw error;
}

let caller;

/** Asks whom the server takes this tab for. */
export async function identify() {
  caller = await send("caller");
  return caller;
}

export const mayWrite = () => caller.role !== "read";

async function send(route, { signal, ...request } = {}) {
  const sent = key.get();
  const headers = { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
  let response, body;
  try {
    response = await fetch(`../v1/${route}`, { ...request, headers, signal: signal ?? AbortSignal.timeout(patience) });
    body = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error(error.name === "TimeoutError" ? "The server did not answer in time."
      : "The server cannot be reached. If “winnow ui” served this page, it may have been stopped.");
  }
  if (response.ok) return JSON.parse(body, keepDigits);

  const message = messageIn(body) ?? `The server answered ${response.status}.`;
  // Another tab may have given this one a key meanwhile.
  if (response.status === 401 && (key.get() ?? sent) === sent) {
    key.drop(sent);
    const wantsToken = response.headers.get("WWW-Authenticate")?.includes("winnow ui");
    dispatchEvent(new CustomEvent("unauthenticated", { detail: { refusal: sent && message, wantsToken } }));
  }
  throw Object.assign(new Error(message), { status: response.status });
}

/** Keeps an integer that a double would round as its digits, which `JSON.stringify` writes back. */
function keepDigits(_, value, context) {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source);
  return rounded ? JSON.rawJSON(context.source) : value;
}

function messageIn(body) {
  try {
    return JSON.parse(body).message;
  } catch {
    return undefined; // a load balancer's page, perhaps
  }
}
