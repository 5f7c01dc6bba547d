// The waterfall of one line. x counts cells from nadir, and y is scaled so that the far range is about in proportion.

const SIGNS = { port: -1, starboard: 1 };
const FINE_STEPS = { ArrowLeft: [-6, 0], ArrowRight: [6, 0], ArrowUp: [0, -6], ArrowDown: [0, 6] };

class WaterfallView {
  line = null;
  looks = [];

  constructor(onChoose, onBox) {
    const imagery = (layer) => (context, view) => this.#paintImagery(context, view, layer);
    const painters = {
      level: imagery("level"),
      labels: imagery("labels"),
      classes: imagery("classes"),
      marks: (context, view) => this.#paintMarks(context, view),
    };
    const onClick = (point, pixel) => {
      const area = (look) => sharedArea(look.box, look.box);
      const under = this.looks.filter((look) => touches(this.#bounds(look), [...point, ...point], 5 * pixel));
      const [smallest] = under.sort((a, b) => area(a) - area(b));
      if (smallest && !this.isDrawing && !this.hasJustDrawn) onChoose(smallest.item, smallest);
    };
    this.viewer = new Viewer("waterfall", painters, {
      mostScale: 16,
      readout: (point) => this.#readout(point),
      onClick,
    });
    this.#listenForBoxes(onBox);
    this.showLine(lines[0]);
  }

  showItems(items) {
    const looksOf = (item) => item.looks.filter((look) => lines[look.line] === this.line && this.line.sides[look.side]);
    const changed = changesTo(this, items);
    if (changed) return this.viewer.tiles.repaint(changed.flatMap(looksOf).map((look) => this.#bounds(look)));
    [this.items, this.looks] = [items, items.flatMap(looksOf)];
    this.numbered = numbered(this.looks, (look) => this.#bounds(look));
    this.viewer.tiles.repaint();
  }

  showLine(line) {
    if (line === this.line) return;
    const isFirst = !this.line;
    [this.line, $("waterfall-name").textContent] = [line, lines.length > 1 ? line.name : ""];
    const side = Object.values(line.sides)[0];
    const spacings = side.track
      .flatMap((run) => run.slice(1).map((node, index) => spacingOf(run[index], node)))
      .sort((a, b) => a - b);
    const { near, far } = scaleAt(side, side.pings / 2);
    this.pingHeight = spacings.length
      ? clamp((spacings[spacings.length >> 1] * line.cells) / (far - near), 0.1, 10)
      : 1;
    this.whole = [
      line.sides.port ? -line.cells : 0,
      -side.pings * this.pingHeight,
      line.sides.starboard ? line.cells : 0,
      0,
    ];
    this.viewer.ring(null);
    if (isFirst) this.viewer.fit([this.whole[0], -1, this.whole[2], 0]);
    this.viewer.leaflet.panTo(latLng(between(this.whole.slice(0, 2), this.whole.slice(2), 0.5)), { animate: false });
    this.verdicts = null;
    this.showItems(this.items ?? []);
  }

  showAll() {
    this.viewer.fit(this.whole);
  }

  select(look) {
    if (!look || !lines[look.line].sides[look.side]) return this.viewer.ring(null);
    this.showLine(lines[look.line]);
    const bounds = this.#bounds(look);
    const corners = [bounds.slice(0, 2), bounds.slice(2)];
    this.viewer.ring(L.rectangle(corners.map(latLng)));
    this.viewer.reveal(between(...corners, 0.5));
  }

  zoomTo(look) {
    if (this.line.sides[look.side])
      this.viewer.fit(
        this.#bounds(look).map((edge, index) => edge + (index < 2 ? -40 : 40)),
        2,
      );
  }

  setDrawing(isDrawing) {
    [this.isDrawing, this.corner, $("add").ariaPressed] = [isDrawing, null, isDrawing];
    this.draft?.remove();
    this.viewer.element.classList.toggle("drawing", isDrawing);
    this.viewer.leaflet.dragging[isDrawing ? "disable" : "enable"]();
    if (isDrawing) this.viewer.element.focus();
  }

  #listenForBoxes(onBox) {
    const { leaflet, element: view } = this.viewer;
    const stretch = (point) => this.corner && this.draft.setBounds([this.corner, point].map(latLng));
    const putCorner = (point) => {
      if (!this.corner) {
        this.corner = point;
        this.draft = L.rectangle([point, point].map(latLng), {
          color: COLOURS.added,
          weight: 2,
          interactive: false,
        }).addTo(leaflet);
      } else if (distance(this.corner, point) * this.viewer.scale > 3) {
        const look = this.#lookWithin(boundsOf([this.corner, point]));
        this.setDrawing(false);
        this.hasJustDrawn = true; // The click that ends a drag must choose nothing.
        setTimeout(() => (this.hasJustDrawn = false));
        if (look) onBox(look);
        else tell("That box lies outside the pings.");
      }
    };
    const pointed = (event) => pointOf(leaflet.mouseEventToLatLng(event));
    const isOnPicture = (event) => this.isDrawing && !event.target.closest(".leaflet-control");
    view.addEventListener("pointerdown", (event) => isOnPicture(event) && !this.corner && putCorner(pointed(event)));
    view.addEventListener("pointermove", (event) => stretch(pointed(event)));
    document.addEventListener("pointerup", (event) => isOnPicture(event) && this.corner && putCorner(pointed(event)));
    view.addEventListener("keydown", (event) => {
      if (this.isDrawing && event.key === "Enter") putCorner(pointOf(leaflet.getCenter()));
      if (!this.isDrawing || !FINE_STEPS[event.key] || event.shiftKey) return;
      event.stopPropagation(); // Leaflet's own steps, which Shift still gives, are too long for a corner.
      event.preventDefault();
      leaflet.panBy(FINE_STEPS[event.key], { animate: false });
    });
    leaflet.on("move", () => stretch(pointOf(leaflet.getCenter())));
  }

  /** A box across nadir is cut to the side that holds more of it. */
  #lookWithin([left, top, right, bottom]) {
    const name = left + right < 0 ? "port" : "starboard";
    const side = this.line.sides[name];
    if (!side) return null;
    const span = (ends, count) => [
      Math.max(Math.floor(Math.min(...ends)), 0),
      Math.min(Math.ceil(Math.max(...ends)), count) - 1,
    ];
    const pings = span(
      [top, bottom].map((y) => -y / this.pingHeight),
      side.pings,
    );
    const { samples } = scaleAt(side, pings[1]);
    const box = [
      ...pings,
      ...span(
        [left, right].map((x) => (SIGNS[name] * x * samples) / this.line.cells),
        samples,
      ),
    ];
    return box[0] <= box[1] && box[2] <= box[3] ? { line: lines.indexOf(this.line), side: name, box } : null;
  }

  #bounds(look) {
    if (look.bounds) return look.bounds;
    const { pings, shares } = boxOf(look);
    const corner = (end) => [SIGNS[look.side] * shares[end] * this.line.cells, -pings[end] * this.pingHeight];
    return (look.bounds = boundsOf([corner(0), corner(1)]));
  }

  #readout([x, y]) {
    const name = x < 0 ? "port" : "starboard";
    const [side, ping, share] = [this.line?.sides[name], -y / this.pingHeight, Math.abs(x) / this.line?.cells];
    if (!side || ping < 0 || ping >= side.pings || share >= 1) return "";
    const { slant, range, place } = groundAt(side, ping, share);
    const parts = [`${name} ping ${Math.floor(ping)}, sample ${Math.floor(share * scaleAt(side, ping).samples)}`];
    if (place) parts.push(`range ${fixed(range, 1)} m`, placeText(charts[this.line.chart], place));
    else if (slant != null) parts.push(`slant range ${fixed(slant, 1)} m`);
    return parts.join(", ");
  }

  #paintImagery(context, view, layer) {
    const [{ line, pingHeight }, [left, top, right, bottom]] = [this, view.bounds];
    const fineness = Math.min(1, 1 / pingHeight) / view.scale;
    view.enter(context);
    context.imageSmoothingEnabled = layer === "level";
    for (const name of Object.keys(line.sides)) {
      const [width, spare] = [SIGNS[name] * line.cells, 4 * Math.max(fineness, 1)]; // So that smoothing leaves no seam.
      const shares = [left - spare, right + spare].map((x) => x / width).sort((a, b) => a - b);
      context.save();
      context.scale(width, -pingHeight);
      paintPings(
        context,
        { line, name, layer, fineness, again: view.again },
        [-bottom / pingHeight - spare, -top / pingHeight + spare],
        shares,
      );
      context.restore();
    }
  }

  #paintMarks(context, view) {
    const near = this.looks.filter((look) => touches(this.#bounds(look), view.bounds, MARK_PIXELS / view.scale));
    for (const look of near) {
      const { bounds, item } = look;
      const [[left, top], [right, bottom]] = [bounds.slice(0, 2), bounds.slice(2)].map(view.pixel);
      context.beginPath();
      context.rect(left - 3, top - 3, right - left + 6, bottom - top + 6);
      outline(context, COLOURS[item.verdict], 1);
      if (this.numbered(view.scale).has(look)) write(context, item.id, left - 3, top - 7, COLOURS[item.verdict]);
    }
  }
}
