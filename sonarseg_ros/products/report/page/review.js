// The marks, as review.json has them. The browser keeps each change at once, so that closing the page loses nothing.

const EDGES = ["first_ping", "last_ping", "first_sample", "last_sample"];
const edgesOf = (mark) => EDGES.map((edge) => mark[edge]);
const keyOf = (mark) => JSON.stringify([mark.file, mark.side, ...edgesOf(mark)]);
const isBlank = (mark) => !mark.verdict && !mark.note;
const blanked = (mark) => ({ ...mark, verdict: "", note: "" });
const linesByName = new Map(lines.map((line) => [line.name, line]));

/** contacts.csv puts an apostrophe before a name that looks like a formula, and a recording may have been renamed. */
function lineOf(mark) {
  const named = linesByName.get(mark.file) ?? linesByName.get(mark.file.replace(/^'/, ""));
  if (named && (!mark.recording || mark.recording === named.recording)) return named;
  return lines.find((line) => line.recording === mark.recording);
}

function parsedReview(review) {
  if (!Array.isArray(review?.marks)) throw new Error('it has no list of "marks"');
  if (Number(review.version) !== 1) throw new Error(`its version is ${review.version}, and this page reads 1`);
  const { version, marks, notes, ...others } = review;
  const checked = (verdicts) => (given, index) => {
    const word = (key) =>
      String(given?.[key] ?? "")
        .trim()
        .toLowerCase();
    const mark = { ...given, verdict: word("verdict"), side: word("side"), note: String(given?.note ?? "") };
    for (const edge of EDGES) mark[edge] = word(edge) ? Number(mark[edge]) : NaN;
    const box = edgesOf(mark);
    const faults = [
      [typeof mark.file !== "string", 'names no "file"'],
      [!verdicts.includes(mark.verdict), `has the verdict "${mark.verdict}"`],
      [!["port", "starboard"].includes(mark.side), `has the side "${mark.side}"`],
      [
        !box.every((edge) => Number.isInteger(edge) && edge >= 0) || box[0] > box[1] || box[2] > box[3],
        "has no proper box",
      ],
    ];
    for (const [isSo, fault] of faults) if (isSo) throw new Error(`mark ${index + 1} ${fault}`);
    return mark;
  };
  return {
    others,
    marks: [...marks.map(checked(["confirmed", "rejected", "added"])), ...(notes ?? []).map(checked([""]))],
  };
}

class Review {
  /** A mark that was taken back stays as a blank one, or the review.json built into the page would bring it back. */
  marks = new Map();
  #others = {};
  #undoable = [];
  #purpose = null;
  #filed = new Map();
  #shelves = new Set(lines.map((line) => line.recording));

  constructor(builtIn) {
    if (builtIn) this.#take(parsedReview(builtIn), () => true).forEach((mark) => this.marks.set(keyOf(mark), mark));
    this.recall();
  }

  /** Takes what the browser has kept, perhaps from another tab. */
  recall() {
    this.#withStorage(() => {
      for (const name of Object.keys(localStorage)) {
        const [product, shelf] = name.split(" ", 2);
        if (product !== "sonarseg" || !this.#shelves.has(shelf)) continue;
        const { mark, isFiled } = JSON.parse(localStorage.getItem(name));
        if (this.marks.get(keyOf(mark))?.changed > mark.changed) continue;
        this.marks.set(keyOf(mark), mark);
        if (isFiled) this.#filed.set(keyOf(mark), mark.changed);
      }
    });
  }

  /** Changes in a row that have one `purpose`, such as the letters of a note, are undone together. */
  change(marks, purpose) {
    const isMore = purpose && purpose === this.#purpose;
    this.#purpose = purpose;
    if (!isMore) this.#undoable.push(marks.map((mark) => this.marks.get(keyOf(mark)) ?? blanked(mark)));
    this.#stamp(marks, purpose === "load");
  }

  /** Returns the marks that it has put back. */
  undo() {
    const marks = this.#undoable.pop() ?? [];
    this.#purpose = null;
    this.#stamp(marks);
    return marks;
  }

  /** Adds a file's marks to those here. Of two on one box the later stays, but one that was taken away comes back. */
  load(text) {
    const review = parsedReview(JSON.parse(text));
    const taken = this.#take(review, (mark, own) => !own || isBlank(own) || !(own.changed > mark.changed));
    this.#purpose = null;
    this.change(taken, "load");
    this.#file(taken.map((mark) => this.marks.get(keyOf(mark))));
    return { taken: taken.length, older: review.marks.length - taken.length };
  }

  /** The text of review.json. */
  save() {
    const order = (a, b) => a.file.localeCompare(b.file) || a.first_ping - b.first_ping;
    const marks = [...this.marks.values()].sort(order);
    this.#file(marks);
    const notes = marks.filter((mark) => !mark.verdict && mark.note).map(({ verdict, ...note }) => note);
    const review = { version: 1, ...this.#others, marks: marks.filter((mark) => mark.verdict), notes };
    return `${JSON.stringify(review, null, 1)}\n`;
  }

  get unsaved() {
    const differs = ([key, mark]) => (this.#filed.has(key) ? this.#filed.get(key) !== mark.changed : !isBlank(mark));
    return [...this.marks].filter(differs).length;
  }

  #take({ others, marks }, wins) {
    Object.assign(this.#others, others);
    const taken = marks.filter((mark) => wins(mark, this.marks.get(keyOf(mark))));
    for (const mark of taken) this.#filed.set(keyOf(mark), mark.changed);
    return taken;
  }

  #stamp(marks, keepsTimes) {
    const now = new Date().toISOString();
    for (const mark of marks) {
      this.marks.set(keyOf(mark), { ...mark, changed: (keepsTimes && mark.changed) || now });
      this.#keep(keyOf(mark), false);
    }
  }

  #file(marks) {
    for (const mark of marks) {
      this.#filed.set(keyOf(mark), mark.changed);
      this.#keep(keyOf(mark), true);
    }
  }

  #keep(key, isFiled) {
    const mark = this.marks.get(key);
    const name = `sonarseg ${(lineOf(mark) ?? lines[0]).recording} ${key}`;
    this.#withStorage(() => localStorage.setItem(name, JSON.stringify({ mark, isFiled })));
  }

  #withStorage(use) {
    try {
      use();
    } catch (error) {
      this.isAtRisk = true;
      tell(`This browser cannot keep your marks (${error.name}). Save the review before you close the page.`);
    }
  }
}
