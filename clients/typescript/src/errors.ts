// The names of gRPC's statuses, by number.
const CODES = [
  "OK",
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
] as const;

/** What kind of failure an error is. */
export type Code = (typeof CODES)[number];

/** The server refused a call, or could not be reached. */
export class WinnowError extends Error {
  override name = "WinnowError";
  readonly code: Code;
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;

  constructor(message: string, code: Code, options: { status?: number; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.status = options.status;
  }
}

/** The parts of a prompt that may not be left out do not fit its budget. */
export class OverBudgetError extends WinnowError {
  override name = "OverBudgetError";
  readonly budget: number;
  readonly required: number;

  constructor(message: string, budget: number, required: number) {
    super(message, "INVALID_ARGUMENT", { status: 400 });
    this.budget = budget;
    this.required = required;
  }
}

interface Failure {
  code?: number;
  message?: string;
  details?: { "@type"?: string; budget: number; required: number }[];
}

/** Returns the error that a reply stands for. It may come from a gateway, and not be JSON. */
export function fromReply(status: number, body: string): WinnowError {
  let failure: Failure = {};
  try {
    failure = JSON.parse(body) ?? {};
  } catch {
    // The status and the text say what there is to say.
  }
  const message = failure.message ?? `HTTP ${status}: ${body.slice(0, 200)}`;
  const over = failure.details?.find((detail) => detail["@type"]?.endsWith("/winnow.v1.OverBudget"));
  if (over) {
    return new OverBudgetError(message, over.budget, over.required);
  }
  const code = CODES[failure.code ?? -1] ?? ([502, 503, 504].includes(status) ? "UNAVAILABLE" : "UNKNOWN");
  return new WinnowError(message, code, { status });
}
