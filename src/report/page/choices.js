// What the reader has chosen. It is kept in the URL's fragment, so that Back, a reload and a link all work.

/**
 * @typedef {object} Choices
 * @property {Table} table
 * @property {Filters} filters
 * @property {string} search
 * @property {{column: Column, direction: 1 | -1} | undefined} order
 * @property {Row | undefined} open the row whose diff is open
 */

/**
 * Anything in the fragment that this report does not have is left out.
 * @param {Table[]} tables
 * @returns {Choices}
 */
function readChoices(tables) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const table = tables.find(({ id }) => id === fragment.get("tab")) ?? tables.find(({ rows }) => rows.length > 0) ?? tables[0];
  const facets = /** @type {Facet[]} */ (Object.keys(FACETS)).filter((facet) => fragment.has(facet));
  const column = table.columns.find(({ name }) => name === fragment.get("sort"));
  const [place, attribute] = (fragment.get("open") ?? "-1").split(".").map(Number);
  const entry = entries[place];
  return {
    table,
    filters: new Map(facets.map((facet) => [facet, fragment.get(facet) ?? ""])),
    search: fragment.get("search") ?? "",
    order: column && { column, direction: fragment.has("descending") ? -1 : 1 },
    open: entry && { entry, attribute: entry.attributes[attribute] },
  };
}

/**
 * An open diff gets its own entry in the history. The next diff uses that again, if nothing else has changed.
 * @param {Choices} choices
 */
function keepChoices({ table, filters, search, order, open }) {
  const fragment = new URLSearchParams([["tab", table.id], ...filters]);
  if (search) fragment.set("search", search);
  if (order) fragment.set("sort", order.column.name);
  if (order?.direction === -1) fragment.set("descending", "1");
  if (open) fragment.set("open", `${open.entry.place}${open.attribute ? `.${open.entry.attributes.indexOf(open.attribute)}` : ""}`);
  const closed = String(fragment).replace(/&open=.*/, "");
  if (open && history.state !== closed) history.pushState(closed, "", `#${fragment}`);
  else history.replaceState(history.state, "", `#${fragment}`);
}
