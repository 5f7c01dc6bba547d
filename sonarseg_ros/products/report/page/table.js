// The table. Only the rows in view exist, but for printing.

const ROW_HEIGHT = 46;
const HEAD_HEIGHT = 38;
const SPARE_ROWS = 3;

const numbers = (heading, key, digits, before = () => "") => ({
  heading,
  className: "number",
  value: (item) => item.record[key],
  cell: (item) => (item.record[key] == null ? "" : before(item) + fixed(item.record[key], digits)),
});
const words = (heading, value) => ({ heading, className: "text", value });
const seenText = (item) =>
  [captionOf(item.best), item.record.time_utc?.slice(0, 19).replace("T", " "), remarksOn(item), item.record.terrain]
    .filter(Boolean)
    .join(", ");
const COLUMNS = [
  {
    heading: "Id",
    className: "number",
    value: (item) => (item.isOwn ? 1e9 + +item.id.slice(1) : +item.id),
    cell: (item) => item.id,
  },
  { heading: "Picture", cell: ({ best }) => (best.picture ? element("img", { src: best.picture, alt: "" }) : "") },
  {
    heading: "Verdict",
    value: (item) => item.verdict,
    cell: ({ verdict }) => element("span", { className: verdict }, verdict.replace("unreviewed", "")),
  },
  words("Note", (item) => item.note || null),
  numbers("Score", "score", 2),
  numbers("Length, m", "length_m", 1),
  numbers("Width, m", "width_m", 1),
  numbers("Height, m", "height_m", 1, (item) => (item.record.height_is_least ? "\u2265" : "")),
  numbers("Latitude, WGS 84", "lat", 6),
  numbers("Longitude, WGS 84", "lon", 6),
  numbers("Error, m", "position_error_m", 1),
  numbers("Range, m", "ground_range_m", 1),
  numbers("Passes", "looks", 0),
  { ...words("Seen", (item) => item.best.line * 1e9 + item.best.box[0]), cell: seenText },
];

class Table {
  rows = [];
  ticked = new Set();
  #sorting = null;
  #top = 0;

  constructor(onChoose, onChange) {
    Object.assign(this, { onChoose, onChange });
    this.tickAll = element("input", {
      type: "checkbox",
      ariaLabel: "Tick all",
      onchange: () => this.tick(this.rows, this.tickAll.checked),
    });
    const headings = COLUMNS.map((column) => {
      const onclick = ({ target }) => this.#sortBy(column, target.parentNode);
      return element(
        "th",
        { className: column.className ?? "" },
        column.value ? element("button", { onclick }, column.heading) : column.heading,
      );
    });
    $("table").tHead.rows[0].append(element("th", { className: "tick" }, this.tickAll), ...headings);
    $("scroller").onscroll = () => this.#top !== $("scroller").scrollTop && this.draw();
  }

  /** Unknown values go last either way. */
  show(items) {
    const { value, sign } = this.#sorting ?? {};
    const compare = (a, b) => (a == null) - (b == null) || sign * (a < b ? -1 : a > b ? 1 : 0);
    this.rows = value ? [...items].sort((a, b) => compare(value(a), value(b))) : items;
    $("table").ariaRowCount = this.rows.length + 1;
    this.draw();
  }

  select(item) {
    const [scroller, top] = [$("scroller"), this.rows.indexOf(item) * ROW_HEIGHT];
    this.selected = item;
    if (top >= 0)
      scroller.scrollTop = clamp(scroller.scrollTop, top + ROW_HEIGHT + HEAD_HEIGHT - scroller.clientHeight, top);
    this.draw();
  }

  tick(items, isTicked) {
    for (const item of items) this.ticked[isTicked ? "add" : "delete"](item);
    this.onChange();
  }

  draw() {
    const { scrollTop, clientHeight } = $("scroller");
    const count = this.isWhole ? this.rows.length : Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const first = clamp(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0, Math.max(this.rows.length - count, 0));
    const [shown, body] = [this.rows.slice(first, first + count), element("tbody")];
    const space = (rows) =>
      rows && body.append(element("tr", { ariaHidden: true, style: `height: ${rows * ROW_HEIGHT}px` }));
    space(first);
    shown.forEach((item, index) => body.append(this.#row(item, first + index)));
    space(this.rows.length - first - shown.length);
    $("table").tBodies[0].replaceWith(body);
    this.tickAll.checked = this.rows.length > 0 && this.rows.every((item) => this.ticked.has(item));
    this.#top = scrollTop;
  }

  #row(item, index) {
    const onclick = (event) => {
      event.stopPropagation();
      this.tick([item], event.target.checked);
    };
    const box = element("input", {
      type: "checkbox",
      tabIndex: -1,
      ariaLabel: `Tick ${item.id}`,
      checked: this.ticked.has(item),
      onclick,
    });
    const cells = COLUMNS.map(({ className = "", value, cell = value }) =>
      element("td", { className }, cell(item) ?? ""),
    );
    const properties = {
      id: `contact-${item.id}`,
      ariaRowIndex: index + 2,
      ariaSelected: item === this.selected,
      onclick: () => this.onChoose(item),
    };
    return element("tr", properties, element("td", { className: "tick" }, box), ...cells);
  }

  #sortBy({ value }, heading) {
    this.#sorting = { value, sign: heading.ariaSort === "ascending" ? -1 : 1 };
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = this.#sorting.sign > 0 ? "ascending" : "descending";
    this.onChange();
  }
}
