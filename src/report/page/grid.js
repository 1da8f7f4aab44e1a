// Shows a table of any length by drawing only the rows in sight.

/** Browsers limit an element's height. Past this, the scroll bar moves several rows at a time. */
const TALLEST = 8_000_000;
const SPARE_ROWS = 4;

class Grid {
  element = byId("grid");
  /** @type {Row[]} */
  rows = [];
  /** @type {Column[]} */
  columns = [];
  /** The row that the keyboard is on. */
  current = 0;
  /** What is drawn, so that scrolling keeps the rows that stay. @type {Map<number, HTMLElement>} */
  drawn = new Map();

  /**
   * @param {(row: Row) => void} open
   * @param {(column: Column) => void} sort
   */
  constructor(open, sort) {
    this.open = open;
    this.sort = sort;
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    window.addEventListener("resize", () => this.draw());
    document.addEventListener("copy", (event) => this.copy(event));
  }

  /**
   * A name is drawn in several boxes, between which a browser would copy line breaks.
   * @param {ClipboardEvent} event
   */
  copy(event) {
    const range = getSelection()?.rangeCount ? getSelection()?.getRangeAt(0) : undefined;
    const cells = [...this.element.querySelectorAll("[role=gridcell]")];
    if (!range || range.collapsed || !cells.some((cell) => cell.contains(range.commonAncestorContainer))) return;
    event.clipboardData?.setData("text/plain", range.toString());
    event.preventDefault();
  }

  /**
   * @param {Row[]} rows
   * @param {Column[]} columns
   * @param {{column: Column, direction: number} | undefined} order
   */
  show(rows, columns, order) {
    this.rows = rows;
    this.columns = columns.filter((column) => column.label);
    const widths = this.columns.map(({ width }) => width ?? [0, 1]);
    const tracks = widths.map(([least, share]) => (share ? `minmax(${least}px, ${share}fr)` : `${least}px`));
    this.element.style.setProperty("--columns", tracks.join(" "));
    this.element.style.setProperty("--least", `${widths.reduce((sum, [least]) => sum + least + 14, 18)}px`);
    this.element.setAttribute("aria-rowcount", String(rows.length + 1));
    fill(byId("head"), this.columns.map((column, place) => {
      const sorter = button({ id: `sort-${place}` }, () => this.sort(column), column.label ?? "");
      const heading = make("div", { role: "columnheader", class: column.style?.includes("minor") ? "minor" : "" }, sorter);
      if (order?.column === column) heading.ariaSort = order.direction > 0 ? "ascending" : "descending";
      return heading;
    }));
    this.current = 0;
    this.drawn.clear();
    this.element.scrollTop = 0;
    this.draw();
  }

  /** A row's height, that of the part in sight, and how many pixels of rows one of scrolling passes. */
  measure() {
    const height = parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
    const whole = this.rows.length * height;
    byId("extent").style.height = `${Math.min(whole, TALLEST)}px`;
    const sight = this.element.clientHeight - byId("head").offsetHeight;
    return { height, sight, speed: whole > TALLEST ? (whole - sight) / (TALLEST - sight) : 1 };
  }

  draw() {
    const { height, sight, speed } = this.measure();
    const { scrollTop } = this.element;
    const top = scrollTop * speed;
    const first = Math.max(0, Math.floor(top / height) - SPARE_ROWS);
    const end = Math.min(this.rows.length, Math.ceil((top + sight) / height) + SPARE_ROWS);
    const places = Array.from({ length: Math.max(0, end - first) }, (_, offset) => first + offset);
    this.drawn = new Map(places.map((place) => [place, this.drawn.get(place) ?? this.drawRow(place)]));
    this.drawn.forEach((row, place) => row.classList.toggle("current", place === this.current));
    fill(byId("rows"), this.drawn.values()).style.transform = `translateY(${first * height - top + scrollTop}px)`;
    this.element.setAttribute("aria-activedescendant", this.drawn.get(this.current)?.id ?? "");
  }

  /** @param {number} place */
  drawRow(place) {
    const row = this.rows[place];
    const cells = this.columns.map((column) => {
      const title = cellText(row, column).slice(0, CELL_LENGTH);
      return make("div", { role: "gridcell", class: column.style ?? "", title }, ...(column.draw?.(row) ?? [title]));
    });
    const element = make("div", { role: "row", class: "row", id: `row-${place}`, "aria-rowindex": String(place + 2) }, ...cells);
    element.addEventListener("click", () => {
      // A drag that selects text ends in a click too.
      if (getSelection()?.isCollapsed === false && getSelection()?.containsNode(element, true)) return;
      this.current = place;
      this.draw();
      this.open(row);
    });
    return element;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.target !== this.element || this.rows.length === 0) return;
    const { height, sight, speed } = this.measure();
    const page = Math.floor(sight / height);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity, Enter: 0, " ": 0 };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    this.current = Math.max(0, Math.min(this.rows.length - 1, this.current + step));
    const [lowest, highest] = [(this.current + 1) * height - sight, this.current * height];
    this.element.scrollTop = Math.max(lowest, Math.min(highest, this.element.scrollTop * speed)) / speed;
    this.draw();
    this.element.scrollIntoView({ block: "nearest" });
    if (step === 0) this.open(this.rows[this.current]);
  }
}
