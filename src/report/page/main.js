// Puts the page together, and keeps what the reader has chosen.

const tables = allTables();
const search = /** @type {HTMLInputElement} */ (byId("search"));
const grid = new Grid(openDetail, sortBy);

/** @type {Filters} */
const filters = new Map();
/** Each sorted table's rows in their order. @type {Map<Table, {column: Column, direction: 1 | -1, rows: Row[]}>} */
const orders = new Map();
let shown = tables.find((table) => table.rows.length > 0) ?? tables[0];

/**
 * @param {Facet} facet
 * @param {string} value
 */
function toggle(facet, value) {
  if (filters.get(facet) === value) filters.delete(facet);
  else filters.set(facet, value);
  if (filters.has("section") && shown.isApart) shown = tables[0];
  redraw();
}

/** @param {Table} table */
function choose(table) {
  // Outputs and drift are not planned actions on resources.
  if (table.isApart) filters.delete("section");
  shown = table;
  redraw();
}

/** Ascending, descending, then as the report has it. @param {Column} column */
function sortBy(column) {
  const order = orders.get(shown);
  const direction = order?.column === column ? -1 : 1;
  if (order?.column === column && order.direction < 0) orders.delete(shown);
  else orders.set(shown, { column, direction, rows: sorted(shown.rows, column, direction) });
  redraw();
}

function drawHeader() {
  const listed = (/** @type {(string | null)[]} */ all) => {
    const names = [...new Set(all)].filter(Boolean);
    return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");
  };
  const { stacks, title, selectors, summary, notices } = overview;
  const times = stacks.flatMap(({ time }) => time ?? []).sort().map((time) => time.replace("T", " ").replace("Z", " UTC"));
  document.title = byId("title").textContent = visible(title);
  byId("summary").textContent = summary;
  fill(byId("about"), terms([
    [stacks.length > 1 ? "Files" : "File", listed(stacks.map(({ file }) => (file === "-" ? "stdin" : file)))],
    ["Terraform", listed(stacks.map(({ version }) => version))],
    ["Planned", [...new Set([times[0], times.at(-1)])].join(" to ")],
    ["Selectors", selectors],
  ]));
  const words = (/** @type {Words} */ spans) => spans.map(({ text, quoted }) => (quoted ? make("code", {}, text) : text));
  fill(byId("notices"), notices.map(({ level, text, details }) => {
    const list = fill(make("ul", {}), details.map((detail) => make("li", {}, ...words(detail))));
    const tone = { Error: "red", Warning: "yellow" }[level] ?? "cyan";
    return make("div", `notice ${tone}`, make("b", {}, level), ...words(text), details.length > 0 && list);
  }));
}

function drawTiles() {
  fill(byId("tiles"), overview.tiles.map(({ section, heading, tone, count }, place) => {
    const table = tables.find(({ id }) => id === section);
    const attributes = {
      id: `tile-${place}`,
      class: `tile card ${count > 0 ? tone : "grey"}`,
      title: heading,
      "aria-pressed": String(table ? table === shown : filters.get("section") === section),
    };
    const act = () => (table ? choose(table === shown ? tables[0] : table) : toggle("section", section));
    const tile = button(attributes, act, make("span", {}, capitalized(section)), make("b", {}, number(count)));
    tile.toggleAttribute("disabled", count === 0);
    return tile;
  }));
}

function drawCharts() {
  const facets = /** @type {Facet[]} */ (Object.keys(FACETS));
  const wanted = facets.filter((facet) => resources.length > 0 && (facet !== "stack" || overview.stacks.length > 1));
  const scrolled = [...document.querySelectorAll(".bars")].map(({ id, scrollTop }) => ({ id, scrollTop }));
  fill(byId("charts"), wanted.map((facet) => chart(facet, resources, filters, toggle)));
  for (const { id, scrollTop } of scrolled) byId(id).scrollTop = scrollTop;
}

function drawControls() {
  fill(byId("tabs"), tables.map((table) => {
    const left = table.rows.filter(({ entry }) => passes(entry, filters, table.isApart ? "section" : undefined));
    // As its tile does, the tab of outputs or drift counts objects and not their attributes.
    const count = table.isApart ? new Set(left.map(({ entry }) => entry)).size : left.length;
    const isShown = table === shown;
    const attributes = {
      id: `tab-${table.id}`,
      role: "tab",
      tabindex: isShown ? "0" : "-1",
      "aria-selected": String(isShown),
      "aria-controls": "panel",
    };
    return button(attributes, () => choose(table), table.label, make("span", "badge grey", number(count)));
  }));
  byId("panel").setAttribute("aria-labelledby", `tab-${shown.id}`);
  fill(byId("filters"), [...filters].map(([facet, value]) => {
    const label = `${capitalized(FACETS[facet])}: ${facetLabel(facet, value)}`;
    const remove = () => {
      toggle(facet, value);
      byId(`tab-${shown.id}`).focus();
    };
    return button({ "aria-label": `Remove the filter ${label}` }, remove, `${label}\u2002×`);
  }));
}

function drawTable() {
  const { columns, rows: all } = shown;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const order = orders.get(shown);
  const rows = (order?.rows ?? all).filter((row) => (
    passes(row.entry, filters) && words.every((word) => haystack(row, columns).includes(word))
  ));
  grid.show(rows, columns, order);
  const total = `${number(all.length)} row${all.length === 1 ? "" : "s"}`;
  byId("count").textContent = rows.length === all.length ? total : `${number(rows.length)} of ${total}`;
  byId("empty").hidden = rows.length > 0;
  byId("empty").textContent = all.length > 0 ? "No row matches." : "This table has no rows.";
}

/** Draws all that depends on the reader's choices, and leaves the focus where it was. */
function redraw() {
  const focused = document.activeElement?.id ?? "";
  drawTiles();
  drawCharts();
  drawControls();
  drawTable();
  document.getElementById(focused)?.focus({ preventScroll: true });
}

/** Readies the rows for searching, a few at a time, so that the first key is as quick as the rest. */
async function prepareSearch() {
  for (const { rows, columns } of tables) {
    for (let start = 0; start < rows.length; start += 5000) {
      await new Promise((resume) => setTimeout(resume));
      rows.slice(start, start + 5000).forEach((row) => haystack(row, columns));
    }
  }
}

search.addEventListener("input", drawTable);
moveByArrows(byId("tabs"), "ArrowLeft", "ArrowRight");
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([csv(grid.rows, shown.columns)], { type: "text/csv" }));
  make("a", { href, download: `${shown.id}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

byId("loading").remove();
byId("report").hidden = false;
drawHeader();
redraw();
// The charts keep their height under any filter, so the table does not jump.
const barCounts = [...document.querySelectorAll(".bars")].map((bars) => bars.children.length);
byId("charts").style.setProperty("--bars", String(Math.min(BARS_IN_SIGHT, Math.max(...barCounts))));
prepareSearch();
