export { type ClientOptions, Winnow } from "./client.ts";
export { type Code, OverBudgetError, WinnowError } from "./errors.ts";
export type { CallOptions } from "./generated/methods.ts";
export type * from "./generated/types.ts";
