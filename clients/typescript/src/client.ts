import { toBase64 } from "./base64.ts";
import { fromReply, WinnowError } from "./errors.ts";
import { type CallOptions, Methods } from "./generated/methods.ts";

/** How to reach a server. */
export interface ClientOptions {
  /** "host:port" or a URL; else $WINNOW_ADDR, else 127.0.0.1:7700. */
  address?: string | undefined;
  /** The key to send; else $WINNOW_API_KEY. */
  apiKey?: string | undefined;
  /** Takes the place of the global one. */
  fetch?: typeof fetch | undefined;
}

/** A client of a Winnow server. Calls take and return the objects of the JSON routes. */
export class Winnow extends Methods {
  readonly url: string;
  readonly #headers: Record<string, string> = { "Content-Type": "application/json" };
  readonly #fetch: typeof fetch | undefined;

  constructor(options: ClientOptions | string = {}) {
    super();
    const given: ClientOptions = typeof options === "string" ? { address: options } : options;
    const env = globalThis.process?.env ?? {};
    const address = given.address || env.WINNOW_ADDR || "127.0.0.1:7700";
    this.url = (/^https?:\/\//.test(address) ? address : `http://${address}`).replace(/\/+$/, "");
    const key = (given.apiKey || env.WINNOW_API_KEY)?.trim();
    if (key) {
      this.#headers.Authorization = `Bearer ${key}`;
    }
    this.#fetch = given.fetch;
  }

  protected async call<Reply>(method: "GET" | "POST", path: string, request: object, options?: CallOptions): Promise<Reply> {
    if ("filter" in request && request.filter !== undefined) {
      checkFilter(request.filter, "filter");
    }
    const json = JSON.stringify(request, withBytes);
    const query = method === "GET" ? `?${new URLSearchParams(JSON.parse(json))}` : "";
    const init = { method, headers: this.#headers, body: method === "GET" ? null : json, signal: options?.signal ?? null };
    let response: Response;
    let body: string;
    try {
      response = await (this.#fetch ?? fetch)(this.url + path + query, init);
      body = await response.text();
    } catch (cause) {
      options?.signal?.throwIfAborted();
      const message = `cannot reach Winnow at ${this.url}; "winnow serve --listen HOST:PORT" starts it`;
      throw new WinnowError(message, "UNAVAILABLE", { cause });
    }
    if (!response.ok) {
      throw fromReply(response.status, body);
    }
    return JSON.parse(body);
  }
}

/** Refuses what JSON would leave out. A filter that has lost a condition allows too much. */
function checkFilter(value: unknown, path: string): void {
  if (value instanceof Map || ["undefined", "function", "symbol"].includes(typeof value)) {
    throw new TypeError(`${path}: it is ${value instanceof Map ? "a Map" : typeof value}, which JSON would leave out`);
  }
  if (typeof value === "object" && value !== null) {
    for (const [key, member] of Object.entries(value)) {
      checkFilter(member, `${path}[${JSON.stringify(key)}]`);
    }
  }
}

/** Writes bytes in base64. It goes a level ahead of JSON.stringify, which would first have a Buffer list its bytes. */
function withBytes(_key: string, value: unknown): unknown {
  const isBytes = (member: unknown): boolean => member instanceof Uint8Array || member instanceof ArrayBuffer;
  if (typeof value !== "object" || value === null || Array.isArray(value) || !Object.values(value).some(isBytes)) {
    return value;
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, isBytes(member) ? toBase64(new Uint8Array(member)) : member]),
  );
}
