// One document: its stored text, as it was cut into chunks.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count, moment, number } from "../format.js";
import { empty, heading, link, notes, properties, section, windowed } from "../parts.js";
import { address } from "../route.js";

export async function documentView({ collection, id, bytes, lines }) {
  const { document: about, text, chunks } = await call("documents/get", { collection, id });
  const meant = pointsAt(bytes, lines);
  // A place counts bytes, which a string's indexes do not.
  const encoded = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const first = chunks.findIndex(meant);
  const list = h("ol.card.chunks");
  const rows = await windowed("chunks", list, chunks, first, (place, i) =>
    chunkRow(place, i, decoder.decode(encoded.subarray(place.start, place.end)), meant(place)));
  return [
    heading(about.path || about.id, [
      ["In ", link(address("collection", { collection }), collection)], about.title, ["updated ", moment(about.updated)],
    ]),
    h("div.card.padded", properties(
      ["Id", about.id !== about.path && about.id],
      ["Stored text", count(encoded.length, "byte")],
      ["Read by", about.extractor],
      ["Cut by", about.chunker],
      ["Metadata", Object.keys(about.metadata ?? {}).length > 0 && h("code", JSON.stringify(about.metadata))])),
    notes((bytes || lines) && first < 0 ? ["the document has changed, and no chunk stands at that place now"] : []),
    section(count(chunks.length, "chunk"), "each is searched, and enters a prompt, as a whole",
      chunks.length ? rows : empty("It has no text to search")),
  ];
}

/** Returns a test for the chunks within a range of bytes, or of lines, such as "12-30". */
function pointsAt(bytes, lines) {
  const [from, to] = (bytes ?? lines ?? "").split("-").map(Number);
  return bytes ? (place) => place.start < to && from < place.end : (place) => from <= place.first_line && place.last_line <= to;
}

function chunkRow({ first_line: first, last_line: last, location, trail, start, end }, i, text, meant) {
  return h(meant ? "li.chunk.target" : "li.chunk",
    h("div",
      h("b", `Chunk ${number(i + 1)}`),
      h("span.muted", location?.label || (first === last ? `line ${first}` : `lines ${first}–${last}`), ` · ${count(end - start, "byte")}`),
      h("span.muted", trail.join(" › "))),
    h("pre", text));
}
