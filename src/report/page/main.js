// Puts the page together, and draws it anew whenever the reader chooses something.

const tables = allTables();
const search = /** @type {HTMLInputElement} */ (byId("search"));
const grid = new Grid(openRow, sortBy);

let choices = readChoices(tables);
/** The rows of each table that the search finds. @type {Map<Table, Row[]>} */
let found = new Map();

/**
 * The rows of a table that the search and the filters leave. Outputs and drift have no planned action to filter by.
 * @param {Table} table
 * @param {Facet} [except]
 */
function rowsLeft(table, except) {
  const filters = new Map([...choices.filters].filter(([facet]) => facet !== except && !(table.isApart && facet === "section")));
  const rows = found.get(table) ?? [];
  return filters.size > 0 ? rows.filter(({ entry }) => passes(entry, filters)) : rows;
}

/** @param {Row[]} rows */
function entriesOf(rows) {
  return [...new Set(rows.map(({ entry }) => entry))];
}

/**
 * The entries that a click on a tile or a stack would lead to.
 * @param {Facet} except
 */
function entriesLeft(except) {
  const ofResources = choices.table.isApart ? tables[0] : choices.table;
  const showsApart = except === "section" || !choices.filters.has("section");
  return tables.filter((table) => (table.isApart ? showsApart : table === ofResources)).flatMap((it) => entriesOf(rowsLeft(it, except)));
}

/**
 * @param {Facet} facet
 * @param {string} value
 */
function toggle(facet, value) {
  const { filters, table } = choices;
  if (filters.get(facet) === value) filters.delete(facet);
  else filters.set(facet, value);
  if (filters.has("section") && table.isApart) return choose(tables[0]);
  // A stack may have only outputs, or only drift.
  const isEmpty = facet === "stack" && rowsLeft(table).length === 0;
  return choose((isEmpty && !filters.has("section") && tables.find((it) => rowsLeft(it).length > 0)) || table);
}

/** @param {Table} table */
function choose(table) {
  if (table.isApart) choices.filters.delete("section");
  if (table !== choices.table) choices = { ...choices, table, order: undefined };
  update();
}

/** Ascending, descending, then as the report has it. @param {Column} column */
function sortBy(column) {
  const direction = choices.order?.column === column ? choices.order.direction : 0;
  choices.order = direction < 0 ? undefined : { column, direction: direction > 0 ? -1 : 1 };
  update();
}

/** @param {Row} row */
function openRow(row) {
  keepChoices({ ...choices, open: undefined });
  choices.open = row;
  keepChoices(choices);
  openDetail(row);
}

function drawHeader() {
  const listed = (/** @type {(string | null)[]} */ all) => {
    const names = [...new Set(all)].filter(Boolean);
    return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");
  };
  const { stacks, onlyStack, title, selectors, summary, summaryNote, notices } = overview;
  const times = stacks.flatMap(({ time }) => time ?? []).sort().map((time) => time.replace("T", " ").replace("Z", " UTC"));
  document.title = byId("title").textContent = visible(title);
  if (summary) byId("summary").append(summary, " ", make("small", "faint", summaryNote));
  fill(byId("about"), terms([
    ["Stack", onlyStack ?? ""],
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
  const left = entriesLeft("section");
  fill(byId("tiles"), overview.tiles.map(({ section, heading, tone }, place) => {
    const table = tables.find(({ id }) => id === section);
    const count = left.filter(({ sections }) => sections.includes(section)).length;
    const isPressed = table ? table === choices.table : choices.filters.get("section") === section;
    const attributes = {
      id: `tile-${place}`,
      class: `tile card ${count > 0 ? tone : "grey"}`,
      title: section === "import" ? "Import, with or without another change" : heading,
      "aria-pressed": String(isPressed),
    };
    const act = () => (table ? choose(isPressed ? tables[0] : table) : toggle("section", section));
    const tile = button(attributes, act, make("span", {}, capitalized(section)), make("b", {}, number(count)));
    tile.toggleAttribute("disabled", count === 0 && !isPressed);
    return tile;
  }));
}

function drawStacks() {
  const { filters } = choices;
  const isNarrowed = choices.search.trim() !== "" || filters.size > Number(filters.has("stack"));
  const { scrollTop } = byId("stacks");
  const table = stackTable(entriesLeft("stack"), isNarrowed, filters.get("stack"), (name) => toggle("stack", name));
  fill(byId("stacks"), [table]).scrollTop = scrollTop;
}

function drawCharts() {
  const facets = /** @type {Facet[]} */ (Object.keys(FACETS));
  const wanted = facets.filter((facet) => resources.length > 0 && (facet !== "stack" || overview.stacks.length > 1));
  const scrolled = [...document.querySelectorAll(".bars")].map(({ id, scrollTop }) => ({ id, scrollTop }));
  fill(byId("charts"), wanted.map((facet) => chart(facet, resources, choices.filters, toggle)));
  for (const { id, scrollTop } of scrolled) byId(id).scrollTop = scrollTop;
}

/**
 * As its tile does, the tab of outputs or drift counts objects and not their attributes.
 * @param {Table} table
 */
function tabCount(table) {
  return number((table.isApart ? entriesOf(rowsLeft(table)) : rowsLeft(table)).length);
}

function drawControls() {
  fill(byId("tabs"), tables.map((table) => {
    const isShown = table === choices.table;
    const attributes = {
      id: `tab-${table.id}`,
      role: "tab",
      tabindex: isShown ? "0" : "-1",
      "aria-selected": String(isShown),
      "aria-controls": "panel",
    };
    return button(attributes, () => choose(table), table.label, make("span", "badge grey", tabCount(table)));
  }));
  byId("panel").setAttribute("aria-labelledby", `tab-${choices.table.id}`);
  fill(byId("filters"), [...choices.filters].map(([facet, value]) => {
    const label = filterLabel([facet, value]);
    const remove = () => {
      toggle(facet, value);
      byId(`tab-${choices.table.id}`).focus();
    };
    return button({ "aria-label": `Remove the filter ${label}` }, remove, label, make("span", {}, "×"));
  }));
}

/** @param {[Facet, string]} filter */
function filterLabel([facet, value]) {
  return `${capitalized(FACETS[facet])}: ${facetLabel(facet, value)}`;
}

function drawTable() {
  const { table, order } = choices;
  const rows = order ? sorted(rowsLeft(table), order.column, order.direction) : rowsLeft(table);
  grid.show(rows, table.columns, order);
  const total = counted(table.rows.length, "row");
  const objects = table.isApart ? `, for ${counted(entriesOf(rows).length, table.id === "drift" ? "resource" : "output")}` : "";
  byId("count").textContent = (rows.length === table.rows.length ? total : `${number(rows.length)} of ${total}`) + objects;
  const others = tables.filter((other) => other !== table && choices.search.trim() !== "" && rowsLeft(other).length > 0);
  const links = others.map((other) => (
    button({ tabindex: "-1" }, () => choose(other), `${other.label} (${tabCount(other)})`)
  ));
  fill(byId("elsewhere"), links.length > 0 ? [new Text(rows.length > 0 ? "Also found in" : "Found in"), ...links] : []);
  byId("empty").hidden = rows.length > 0;
  byId("empty").textContent = table.rows.length > 0 ? "No row matches." : "This table has no rows.";
}

function find() {
  const words = choices.search.toLowerCase().split(/\s+/).filter(Boolean);
  found = new Map(tables.map((table) => [table, table.rows.filter((row) => (
    words.every((word) => haystack(row, table.columns).includes(word))
  ))]));
}

/** Draws all that depends on the reader's choices, and leaves the focus where it was. */
function redraw() {
  const focused = document.activeElement?.id ?? "";
  drawTiles();
  if (overview.stacks.length > 1) drawStacks();
  drawCharts();
  drawControls();
  drawTable();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function update() {
  keepChoices(choices);
  redraw();
}

/** Follows the URL. If only a diff has opened or closed, the table stays where it was scrolled to. */
function restore() {
  const said = (/** @type {Choices} */ { table, filters, search, order }) => (
    JSON.stringify([table.id, [...filters].sort(), search, order?.column.name, order?.direction])
  );
  const before = found.size > 0 ? said(choices) : "";
  choices = readChoices(tables);
  if (said(choices) !== before) {
    search.value = choices.search;
    find();
    redraw();
  }
  if (choices.open) openDetail(choices.open);
  else dialog.close();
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

search.addEventListener("input", () => {
  choices.search = search.value;
  find();
  update();
});
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  choices.open = undefined;
  keepChoices(choices);
});
window.addEventListener("popstate", restore);
onPrint(() => {
  const narrowing = [...[...choices.filters].map(filterLabel), ...(choices.search ? [`Search: ${choices.search}`] : [])];
  return printedTable([`${choices.table.label}: ${byId("count").textContent}`, ...narrowing].join(" · "), grid.rows, grid.columns);
});
moveByArrows(byId("tabs"), "ArrowLeft", "ArrowRight");
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([csv(grid.rows, choices.table.columns)], { type: "text/csv" }));
  make("a", { href, download: `${choices.table.id}.csv` }).click();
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
// The charts and the stacks keep their height under any filter, so the table does not jump.
const barCounts = /** @type {Facet[]} */ (Object.keys(FACETS)).map((facet) => new Set(resources.map((entry) => entry[facet])).size);
byId("charts").style.setProperty("--bars", String(Math.min(BARS_IN_SIGHT, Math.max(...barCounts))));
byId("stacks").style.setProperty("--stacks", String(Math.min(STACKS_IN_SIGHT, overview.stacks.length)));
restore();
prepareSearch();
