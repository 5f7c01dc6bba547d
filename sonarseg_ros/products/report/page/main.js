// Joins the parts: one selection, one filter, and the keys.

const review = new Review(content.review);
const items = new Items(review);
const table = new Table(choose, refresh);
const map = new MapView(choose);
const waterfall = $("waterfall").hidden ? null : new WaterfallView(choose, addMissed);
const views = [map, waterfall].filter(Boolean);
const FILTERS = ["line", "verdict", "least-score", "least-size", "search"];
let chosen = {};

function choose(item, look) {
  const inLine = item?.looks.filter((one) => String(one.line) === $("line").value) ?? [];
  look ??= inLine.length && !inLine.includes(item.best) ? inLine[0] : item?.best;
  chosen = { item, look };
  table.select(item);
  showDetail(item, look, choose);
  map.select(item);
  waterfall?.select(look);
}

/** What was not measured passes. */
function filtered() {
  const [line, verdicts, score, size, search] = FILTERS.map((id) => $(id).value.trim().toLowerCase());
  const sizeOf = ({ length_m, width_m }) =>
    length_m == null && width_m == null ? Infinity : Math.max(length_m, width_m);
  const hasText = (item) =>
    (/^a?\d+$/.test(search) && item.id.toLowerCase() === search) ||
    `${item.note} ${/^\d+$/.test(search) ? "" : seenText(item)}`.toLowerCase().includes(search);
  return items.list.filter(
    (item) =>
      (!line || item.looks.some((look) => look.line === +line)) &&
      (!verdicts || verdicts.split(" ").includes(item.verdict)) &&
      (item.record.score ?? 1) >= +score &&
      sizeOf(item.record) >= +size &&
      (!search || hasText(item)),
  );
}

function toExport() {
  const ticked = table.rows.filter((item) => table.ticked.has(item));
  return ticked.length ? ticked : table.rows;
}

function refresh() {
  table.show(filtered());
  for (const view of views) view.showItems(table.rows);
  const counts = ["confirmed", "added", "rejected", "unreviewed"].map(
    (verdict) => `${items.list.filter((item) => item.verdict === verdict).length} ${verdict}`,
  );
  $("count").textContent = `${table.rows.length} of ${items.list.length} shown. ${counts.join(", ")}.`;
  $("export-what").textContent =
    toExport() === table.rows ? "Export those shown:" : `Export ${toExport().length} ticked:`;
  // A page that is opened from the disk cannot look for the file itself.
  const hint = review.marks.size ? "" : "Have a review.json? Load it.";
  $("saved").textContent = review.unsaved ? `Marks not in review.json: ${review.unsaved}` : hint;
}

function refreshAndChoose(...wanted) {
  refresh();
  choose([...wanted, table.rows[0]].find((item) => table.rows.includes(item)));
}

function step(by) {
  if (table.rows.length) choose(table.rows[clamp(table.rows.indexOf(chosen.item) + by, 0, table.rows.length - 1)]);
}

function judge(verdict) {
  const { item } = chosen;
  if (!item) return;
  const [before, after] = [-1, 1].map((by) => table.rows[table.rows.indexOf(item) + by]);
  $("detail").scrollIntoView({ block: "nearest" });
  items.mark(item, { verdict });
  refreshAndChoose(...(verdict ? [after, item] : [item, after]), before);
}

function addMissed(look) {
  const item = items.add(look);
  if (!filtered().includes(item)) for (const id of FILTERS.slice(1)) $(id).value = "";
  refresh();
  choose(item);
}

function undo() {
  const mark = review.undo().at(-1);
  items.refresh();
  const item = mark && items.withMark(mark);
  refreshAndChoose(item, chosen.item);
  if (item && item !== chosen.item) tell(`The last change to contact ${item.id} is undone. The filter hides it.`);
}

function showLine(index) {
  const line = lines[index];
  $("line").value = line ? index : "";
  history.replaceState(null, "", line ? `#line=${encodeURIComponent(line.name.toWellFormed?.() ?? line.name)}` : "#");
  if (line) waterfall?.showLine(line);
  map.showLine(line);
  refreshAndChoose(line ? null : chosen.item);
}

/** The whole survey lies between the last line and the first. */
function stepLine(by) {
  const index = $("line").value === "" ? lines.length : +$("line").value;
  if (lines.length > 1) showLine((index + by + lines.length + 1) % (lines.length + 1));
}

function followAddress() {
  const name = new URLSearchParams(location.hash.slice(1)).get("line");
  if (name != null) showLine(lines.findIndex((line) => line.name === name));
}

function tellOfStrays(before = "") {
  const strays = `${items.strays} marks lie on pings that this report does not have. They are kept when you save.`;
  if (before || items.strays) tell(`${before} ${items.strays ? strays : ""}`.trim());
}

async function load(file) {
  try {
    const { taken, older } = review.load(await file.text());
    items.refresh();
    items.reconcile();
    tellOfStrays(
      `Loaded ${taken} marks from ${file.name}.${older ? ` ${older} more were older than those here.` : ""}`,
    );
    refreshAndChoose(chosen.item);
  } catch (error) {
    tell(`${file.name} cannot be read as a review: ${error.message}. Nothing was changed.`);
  }
}

function save() {
  download("review.json", "application/json", review.save());
  tell("Put the downloaded review.json beside this page, under that name. Whoever opens the folder next must load it.");
  refresh();
}

function enter(view, what) {
  if (what) view?.zoomTo(what);
  view?.viewer.element.focus();
}

function setPrinting(isPrinting) {
  table.isWhole = isPrinting;
  table.draw();
  if (isPrinting) map.print($("printed-map"));
  else table.select(chosen.item);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  c: () => judge("confirmed"),
  r: () => judge("rejected"),
  u: () => judge(""),
  z: undo,
  n: () => $("note").focus(),
  p: () =>
    chosen.item &&
    choose(chosen.item, chosen.item.looks[(chosen.item.looks.indexOf(chosen.look) + 1) % chosen.item.looks.length]),
  x: () => chosen.item && table.tick([chosen.item], !table.ticked.has(chosen.item)),
  m: () => enter(map, chosen.item),
  w: () => enter(waterfall, chosen.look),
  a: () => waterfall?.setDrawing(!waterfall.isDrawing),
  0: () => views.find((view) => view.viewer.element === document.activeElement)?.showAll(),
  "[": () => stepLine(-1),
  "]": () => stepLine(1),
  "/": () => $("search").focus(),
  s: save,
};
const TABLE_KEYS = { ArrowDown: KEYS.j, ArrowUp: KEYS.k, Home: () => step(-Infinity), End: () => step(Infinity) };

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.matches("input:not([type=checkbox])");
  if (key === "Escape" || (key === "Enter" && isTyping)) {
    waterfall?.setDrawing(false);
    return $("scroller").focus({ preventScroll: true });
  }
  const action =
    KEYS[key.toLowerCase()] ?? (target.matches("#scroller, #scroller *, #detail button") ? TABLE_KEYS[key] : null);
  const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && /^\w/.test(key)); // Brackets need AltGr on many keyboards.
  if (!action || isTyping || isShortcut) return;
  event.preventDefault();
  if (!(event.repeat && "crusxa".includes(key.toLowerCase()))) action(); // A key that is held must not judge unseen.
});

for (const id of FILTERS) $(id).oninput = () => refreshAndChoose(chosen.item);
$("line").oninput = () => showLine($("line").value);
$("previous-line").onclick = () => stepLine(-1);
$("next-line").onclick = () => stepLine(1);
$("note").oninput = () => {
  items.mark(chosen.item, { note: $("note").value });
  refresh();
};
$("add").onclick = KEYS.a;
$("save").onclick = save;
$("load").onclick = () => $("review-file").click();
$("review-file").onchange = ({ target }) =>
  target.files.length && load(target.files[0]).finally(() => (target.value = ""));
$("message").onclick = () => tell("");
for (const button of all("[data-verdict]")) button.onclick = () => judge(button.dataset.verdict);
for (const button of all("[data-export]")) button.onclick = () => exportItems(toExport(), button.dataset.export);
for (const box of all("[data-layer]")) box.onchange = () => views.forEach((view) => view.viewer.tiles.repaint());
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("beforeunload", (event) => review.isAtRisk && review.unsaved && event.preventDefault());
addEventListener("storage", () => {
  review.recall();
  items.refresh();
  refreshAndChoose(chosen.item);
});
new ResizeObserver(() => {
  table.draw();
  for (const canvas of all("#pictures canvas")) canvas.again?.();
}).observe($("pictures"));

items.reconcile();
tellOfStrays();
refreshAndChoose();
followAddress();
$("scroller").focus({ preventScroll: true });
