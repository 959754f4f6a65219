// A plugin that sends opencode's model calls to Winnow, with a header that says where
// each was going.

const chatRoute = /\/(messages|responses|chat\/completions)$/;
const installed = Symbol.for("winnow.fetch");

/** @type {() => Promise<object>} */
export const Winnow = async () => {
  const gateway = process.env.WINNOW_RUN_GATEWAY;
  delete process.env[process.env.WINNOW_RUN_UNSET ?? ""];
  if (!gateway || installed in globalThis.fetch) return {};

  const direct = globalThis.fetch;
  /** @type {(input: string | URL | Request, init?: RequestInit) => Promise<Response>} */
  const throughWinnow = (input, init) => {
    const headers = new Headers(init?.headers);
    // Amazon's signature covers the body, so such a request cannot be changed.
    const signed = headers.get("Authorization")?.startsWith("AWS4-");
    if (input instanceof Request || signed || !headers.has("X-Opencode-Session-Id")) return direct(input, init);
    const target = new URL(input);
    if (!chatRoute.test(target.pathname)) return direct(input, init);
    headers.set("Winnow-Upstream", target.href);
    return direct(gateway + target.pathname, { ...init, headers });
  };
  globalThis.fetch = Object.assign(throughWinnow, direct, { [installed]: true });
  return {};
};
