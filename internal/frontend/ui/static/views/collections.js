// The collections, and the documents of one.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count, moment, number, percent } from "../format.js";
import { empty, figures, finder, heading, link, paged, pagedRows, searchField, table } from "../parts.js";
import { address } from "../route.js";

export async function collectionsView() {
  const { collections } = await call("collections/list");
  if (collections.length === 0) {
    return [heading("Documents"), empty("No documents yet", "Store some, and see here how each was cut. Try:", "winnow ingest ~/notes --collection notes")];
  }
  const body = h("tbody");
  const more = await pagedRows("collections", body, collections, 100, (c) => h("tr",
    h("td", link(address("collection", { collection: c.name }), c.name)),
    h("td.muted.broken", origin(c.roots)),
    figures(number(c.documents), number(c.chunks), vectorShare(c))));
  return [
    heading("Documents", [count(collections.length, "collection")]),
    table(["Collection", "From", "#Documents", "#Chunks", "#With vectors"], body), more,
  ];
}

const origin = ([root, ...others]) => (others.length ? `${root} and ${number(others.length)} more` : root);

/** It reads 100% only when no chunk is waiting. */
const vectorShare = ({ with_vectors: done, chunks }) => percent(done < chunks ? Math.min(done, 0.99 * chunks) : done, chunks);

export async function collectionView({ collection, q }) {
  const { collection: about } = await call("collections/get", { collection });
  const body = h("tbody");
  const more = await paged("documents", body, async (token) => {
    const page = await call("documents/list", { collection, name_contains: q?.trim(), page_token: token });
    return { rows: page.documents.map((d) => documentRow(collection, d)), next: page.next_page_token };
  });
  return [
    heading(collection, [
      "Collection", count(about.documents, "document"), count(about.chunks, "chunk"),
      `${vectorShare(about)} with vectors`, link(address("search", { collection }), "Search it"),
    ]),
    finder("collection", { collection }, searchField("q", q, "Part of a path or a title")),
    body.hasChildNodes() ? [table(["Document", "Title", "Updated", "#Chunks"], body), more]
      : empty(q ? `No path or title has “${q}”` : "It has no documents"),
  ];
}

function documentRow(collection, { id, path, title, updated, chunks }) {
  return h("tr",
    h("td.broken", link(address("document", { collection, id }), path || id)),
    h("td.muted.broken", title),
    h("td.muted.unbroken", moment(updated)),
    figures(number(chunks)));
}
