// Numbers, times and places, as people read them.

import { h } from "./dom.js";

/** A 64-bit count comes as a string. */
export const number = (n) => (typeof n === "string" ? BigInt(n) : n).toLocaleString("en-US");

export const count = (n, noun, plural = `${noun}s`) => `${number(n)} ${Number(n) === 1 ? noun : plural}`;

export const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

export const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

/** Writes dollars as `winnow savings` does, but with two digits of even the smallest sum. */
export function money(amount) {
  const decimals = amount === 0 || amount >= 0.1 ? 2 : Math.min(Math.max(4, 1 - Math.floor(Math.log10(amount))), 12);
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals })}`;
}

/** A cost of 0 is that of a model whose price is not known. */
export const dollars = (cost) => (cost ? money(cost) : "–");

export const turnRange = (first, last) => (first === last ? `Turn ${first}` : `Turns ${first}–${last}`);

const timeAs = (time, style) => h("time", { datetime: time, title: time }, new Date(time).toLocaleString(undefined, style));

export const day = (time) => timeAs(time, { dateStyle: "medium" });

/** A time to the second or, in another year, to the minute. */
export function moment(time) {
  if (new Date(time).getFullYear() !== new Date().getFullYear()) return timeAs(time, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
  return timeAs(time, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
}

/** Says where in a file a passage is: by its page, slide or sheet, or else by its lines. */
export function place(path, { location, first_line: first, last_line: last }) {
  if (location) return location.label ? `${path}, ${location.label}` : path;
  return first === last ? `${path}:${first}` : `${path}:${first}-${last}`;
}

/** The time for which a fact holds. */
export const period = ({ time, until }) => (until ? [day(time), " to ", day(until)] : [day(time), " onwards"]);

export const shortened = (text) => text.trim().replace(/^(.{200}).+/su, "$1…");
