// The rows: the detector's objects with the marks that lie on them, and the marks that lie on none.

const LEAST_OVERLAP = 0.25;
const SAME_SECONDS = 1;

const found = content.objects.map(({ values, looks, best, place }) => {
  const record = Object.fromEntries(content.columns.map((column, index) => [column, values[index]]));
  return { id: String(record.id), record, looks, best: looks[best], place, marks: [] };
});
const looksBySide = new Map();
for (const item of found) {
  for (const look of item.looks) {
    const key = `${look.line} ${look.side}`;
    look.item = item;
    looksBySide.get(key)?.push(look) ?? looksBySide.set(key, [look]);
  }
}

const shared = (a, b, axis) => Math.max(Math.min(a[axis + 1], b[axis + 1]) + 1 - Math.max(a[axis], b[axis]), 0);
const sharedArea = (a, b) => shared(a, b, 0) * shared(a, b, 2);
const overlap = (a, b) => sharedArea(a, b) / (sharedArea(a, a) + sharedArea(b, b) - sharedArea(a, b));

function likeliest(looks, likeness) {
  let [best, most] = [null, LEAST_OVERLAP];
  for (const look of looks ?? []) {
    const value = likeness(look);
    if (value >= most) [best, most] = [look, value];
  }
  return best;
}

/** Boxes move a little when a line is processed again. The vehicle counts pings otherwise than its bag, but has the same clock. */
function lookUnder(mark) {
  const [line, box] = [lineOf(mark), edgesOf(mark)];
  if (line) return likeliest(looksBySide.get(`${lines.indexOf(line)} ${mark.side}`), (look) => overlap(look.box, box));
  const isThen = (look) => mark.time && look.time && Math.abs(look.time - mark.time) < SAME_SECONDS;
  const looks = lines.flatMap((_, index) => looksBySide.get(`${index} ${mark.side}`)?.filter(isThen) ?? []);
  return likeliest(looks, (look) => overlap([0, 0, ...look.box.slice(2)], [0, 0, ...box.slice(2)]));
}

function markOn(look) {
  const { name: file, recording } = lines[look.line];
  const edges = Object.fromEntries(EDGES.map((edge, index) => [edge, look.box[index]]));
  return { verdict: "", note: "", file, side: look.side, ...edges, recording, time: look.time ?? undefined };
}

/** Measured by its box, which holds the shadow too. */
function itemOfMark(mark, id) {
  const line = lineOf(mark);
  const look = { line: lines.indexOf(line), side: mark.side, box: edgesOf(mark), span: [] };
  const record = Object.fromEntries(content.columns.map((column) => [column, null]));
  Object.assign(record, Object.fromEntries(EDGES.map((edge) => [edge, mark[edge]])), {
    id,
    side: mark.side,
    file: line.name,
  });
  const item = (look.item = { id, record, looks: [look], best: look, place: null, marks: [mark], isOwn: true });
  if (!line.sides[mark.side]) return item;
  const { side, pings, shares } = boxOf(look);
  const [near, middle, far] = [shares[0], middleOf(shares), shares[1]].map((share) =>
    groundAt(side, middleOf(pings), share),
  );
  if (middle.place) {
    const [degrees, round] = [
      degreesAt(charts[line.chart], middle.place),
      (value, digits) => value && +value.toFixed(digits),
    ];
    const length = footprintAt(side, middleOf(pings)).spacing * (pings[1] - pings[0]);
    Object.assign(record, {
      lat: round(degrees?.lat, 7),
      lon: round(degrees?.lon, 7),
      ground_range_m: round(middle.range, 2),
    });
    Object.assign(record, { length_m: round(length, 2), width_m: round(far.range - near.range, 2) });
    item.place = middle.place;
  }
  return item;
}

class Items {
  list = [];
  /** Marks on pings that this report does not have. They are saved again with the rest. */
  strays = 0;
  #looks = new Map();
  #own = new Map();

  constructor(review) {
    this.review = review;
    this.refresh();
  }

  refresh() {
    for (const item of found) item.marks = [];
    const loose = [];
    this.strays = 0;
    for (const [key, mark] of this.review.marks) {
      if (isBlank(mark)) continue;
      if (!this.#looks.has(key)) this.#looks.set(key, lookUnder(mark));
      const look = mark.verdict !== "added" && !mark.id && this.#looks.get(key);
      if (look) look.item.marks.push(mark);
      else if (!lineOf(mark)) this.strays += 1;
      else if (mark.verdict !== "rejected" || mark.id) loose.push([key, mark]);
    }
    this.list = [...found, ...loose.map(([key, mark]) => Object.assign(this.#ownItem(key, mark), { marks: [mark] }))];
    for (const item of this.list) {
      const has = (verdict) => item.marks.some((mark) => mark.verdict === verdict);
      item.verdict = ["added", "confirmed", "rejected"].find(has) ?? "unreviewed";
      item.note = [...new Set(item.marks.map((mark) => mark.note).filter(Boolean))].join("; ");
    }
  }

  /** `values` has a verdict or a note, which then holds for every sighting. */
  mark(item, values) {
    const { verdict, note } = { verdict: item.verdict.replace("unreviewed", ""), note: item.note, ...values };
    const purpose = "note" in values && item;
    if (item.isOwn) {
      const [mark] = item.marks;
      const id = mark.id || mark.verdict === "added" ? item.id : undefined; // Only a box that was drawn has one.
      const kept = { verdict: verdict === "confirmed" && id ? "added" : verdict, note: verdict || purpose ? note : "" };
      this.review.change([{ ...mark, id, ...kept }], purpose);
    } else {
      const marks = item.looks
        .map(markOn)
        .map((mark) => ({ ...this.review.marks.get(keyOf(mark)), ...mark, verdict, note }));
      const replaced = item.marks.filter((old) => !marks.some((mark) => keyOf(mark) === keyOf(old)));
      this.review.change([...replaced.map(blanked), ...marks], purpose);
    }
    this.refresh();
  }

  add(look) {
    const mark = { ...markOn(look), verdict: "added", id: this.#freeId() };
    this.review.change([mark]);
    this.refresh();
    return this.withMark(mark);
  }

  withMark(mark) {
    return (
      this.list.find((item) => item.marks.some((one) => keyOf(one) === keyOf(mark))) ??
      this.#looks.get(keyOf(mark))?.item
    );
  }

  /**
   * Of two marks on one thing whose boxes differ, the later stays. Verdicts from the vehicle's log are put on the same
   * sightings in its recordings, so that they can be learnt from.
   */
  reconcile() {
    const outdates = (mark, old) =>
      mark.changed > old.changed &&
      lineOf(mark) === lineOf(old) &&
      mark.side === old.side &&
      overlap(edgesOf(mark), edgesOf(old)) > 0;
    const outdated = found.flatMap(({ marks }) => marks.filter((old) => marks.some((mark) => outdates(mark, old))));
    if (outdated.length) this.review.change(outdated.map(blanked));
    this.refresh();
    const isForeign = (item) => item.marks.length && !item.marks.some(lineOf) && lines[item.best.line].cells;
    const adopted = found.filter(isForeign).flatMap((item) => {
      const values = { verdict: item.verdict.replace("unreviewed", ""), note: item.note };
      return item.looks.map((look) => ({ ...markOn(look), ...values }));
    });
    if (adopted.length) this.review.change(adopted);
    this.refresh();
  }

  #ownItem(key, mark) {
    if (!this.#own.has(key)) {
      const isFree = /^A\d+$/.test(mark.id) && ![...this.#own.values()].some((item) => item.id === mark.id);
      this.#own.set(key, itemOfMark(mark, isFree ? mark.id : this.#freeId()));
    }
    return this.#own.get(key);
  }

  #freeId() {
    const ids = [...this.review.marks.values(), ...this.#own.values()].map(({ id }) =>
      Number(/^A(\d+)$/.exec(id)?.[1] ?? 0),
    );
    return `A${ids.reduce((most, id) => Math.max(most, id), 0) + 1}`;
  }
}
