// The map: mosaic, coverage, gaps, tracks and contacts.

const COARSEST_DRAPE = 1; // Metres a pixel.

class MapView {
  chart = null;
  items = [];

  constructor(onChoose) {
    this.painters = {
      level: (context, view) => this.#paintGround(context, view, "level"),
      labels: (context, view) => this.#paintGround(context, view, "labels"),
      coverage: (context, view) => this.#paintCoverage(context, view),
      gaps: (context, view) => this.#paintGaps(context, view),
      marks: (context, view) => this.#paintMarks(context, view),
    };
    const onClick = (point, pixel) => {
      const near = this.placed.filter((item) => distance(item.place, point) < 14 * pixel);
      if (near.length) onChoose(near.sort((a, b) => distance(a.place, point) - distance(b.place, point))[0]);
    };
    this.viewer = new Viewer("map", this.painters, {
      mostScale: 256,
      readout: (point) => (this.chart ? placeText(this.chart, point) : ""),
      onClick,
    });
    this.#show(charts[0]);
    if (this.chart) L.control.scale({ imperial: false }).addTo(this.viewer.leaflet);
  }

  showItems(items) {
    const changed = changesTo(this, items)?.filter((item) => item.place);
    if (changed) return this.viewer.tiles.repaint(changed.map(({ place }) => [...place, ...place]));
    this.items = items;
    this.placed = items.filter((item) => item.place && charts[lines[item.best.line].chart] === this.chart);
    this.numbered = numbered(this.placed, (item) => item.place);
    this.viewer.tiles.repaint();
  }

  showLine(line) {
    this.#show(charts[line?.chart] ?? this.chart);
    const runs = Object.values(line?.sides ?? {}).flatMap((side) => side.track);
    if (runs.length) this.viewer.fit(boundsOfNodes(runs.flat()));
    else this.showAll();
  }

  showAll() {
    if (this.chart) this.viewer.fit([0, 0, this.chart.width, this.chart.height]);
  }

  select(item) {
    const place = item?.place;
    if (place) this.#show(charts[lines[item.best.line].chart]);
    $("map-status").textContent = item && !place ? "Not on the map" : "";
    const error =
      place &&
      item.record.position_error_m &&
      L.circle(latLng(place), { radius: item.record.position_error_m, dashArray: "2 6" });
    this.viewer.ring(
      place && L.featureGroup([L.circleMarker(latLng(place), { radius: 11 }), ...(error ? [error] : [])]),
    );
    if (place) this.viewer.reveal(place);
  }

  zoomTo({ place, record }) {
    const reach = Math.max(record.length_m, record.width_m, 6);
    if (place) this.viewer.fit([place[0] - reach, place[1] - reach, place[0] + reach, place[1] + reach]);
  }

  /** The whole chart as one picture. */
  print(canvas) {
    if ((canvas.hidden = !this.chart)) return;
    const [width, margin] = [700, 30];
    const scale = Math.min((width - 2 * margin) / this.chart.width, (800 - 2 * margin) / this.chart.height);
    const height = Math.ceil(this.chart.height * scale) + 2 * margin;
    const view = viewOf([(this.chart.width - width / scale) / 2, -margin / scale], scale, width, height, () => {});
    scaleBar(paintLayers(canvas, this.painters, { ...view, isPrinted: true }, 2), scale, width, height);
  }

  #show(chart) {
    $("map-caption").textContent = chart?.caption ?? "There is no map, as nothing has a position.";
    if (!chart || chart === this.chart) return;
    this.chart = chart;
    this.lines = lines.filter((line) => charts[line.chart] === chart);
    this.gaps = this.lines.flatMap((line) => line.gaps.flatMap((gap) => gapShapes(line, gap)));
    for (const [first] of Object.values(chart.sheets)) if (first) loaded(first[0], () => {}); // Printing cannot wait for them.
    this.verdicts = null;
    this.showItems(this.items);
    this.showAll();
  }

  #paintSheets(context, view, sheets) {
    for (const [url, left, top, width, height] of sheets) {
      const image = touches([left, top, left + width, top + height], view.bounds) && loaded(url, view.again);
      if (image) context.drawImage(image, left, top, width, height);
    }
  }

  #paintGround(context, view, layer) {
    if (!this.chart?.pixel) return;
    view.enter(context);
    context.imageSmoothingQuality = "medium";
    const isDraped = !view.isPrinted && view.scale * Math.min(this.chart.pixel / 1.5, COARSEST_DRAPE) >= 1;
    if (!isDraped || layer === "level") this.#paintSheets(context, view, this.chart.sheets[layer]);
    context.imageSmoothingQuality = "low";
    if (isDraped) drape(context, view, this.lines, layer);
  }

  #paintCoverage(context, view) {
    const [overview, ...parts] = this.chart?.sheets.coverage ?? [];
    view.enter(context);
    context.imageSmoothingEnabled = view.scale < 2;
    if (overview)
      this.#paintSheets(context, view, parts.length && view.scale >= 0.5 && !view.isPrinted ? parts : [overview]);
  }

  #paintGaps(context, view) {
    for (const { points, bounds, gap } of this.gaps?.filter((shape) =>
      touches(shape.bounds, view.bounds, 200 / view.scale),
    ) ?? []) {
      context.beginPath();
      trace(context, points.map(view.pixel));
      context.closePath();
      Object.assign(context, { fillStyle: COLOURS.gap + (gap.share ? "18" : "55") }).fill();
      Object.assign(context, {
        strokeStyle: COLOURS.gap,
        lineWidth: points.length > 2 ? 1 : 5,
        lineCap: "round",
      }).stroke();
      const middle = view.pixel(between(bounds.slice(0, 2), bounds.slice(2), 0.5));
      const isRoomy =
        Math.min(distance(points[0], points[points.length / 2 - 1 || 1]), distance(points[0], points.at(-1))) *
          view.scale >
        60;
      if (isRoomy) write(context, `${gap.share ? "partly: " : ""}${gap.cause}`.slice(0, 28), ...middle, "#ffb3bd");
    }
  }

  #paintMarks(context, view) {
    if (!this.chart) return;
    context.beginPath();
    for (const run of this.lines.flatMap((line) => Object.values(line.sides)[0]?.track ?? [])) {
      if (touches((run.bounds ??= boundsOfNodes(run)), view.bounds))
        trace(
          context,
          run.map((node) => view.pixel(node.slice(1))),
        );
    }
    Object.assign(context, { strokeStyle: "#2a7de1", lineWidth: 1 }).stroke();
    const near = this.placed.filter(({ place }) =>
      touches([...place, ...place], view.bounds, MARK_PIXELS / view.scale),
    );
    const named = this.numbered(view.scale);
    for (const item of near.filter((one) => !named.has(one))) {
      const [x, y] = view.pixel(item.place);
      Object.assign(context, { fillStyle: "#000a" }).fillRect(x - 2.5, y - 2.5, 5, 5);
      Object.assign(context, { fillStyle: COLOURS[item.verdict] }).fillRect(x - 1.5, y - 1.5, 3, 3);
    }
    for (const item of near.filter((one) => named.has(one))) {
      const [x, y] = view.pixel(item.place);
      context.beginPath();
      context.arc(x, y, 6, 0, 2 * Math.PI);
      outline(context, COLOURS[item.verdict]);
      write(context, item.id, x + 10, y - 8, COLOURS[item.verdict]);
    }
  }
}

/** The swath of a gap's pings if they have a place, or else the way from its start to its end. */
function gapShapes(line, gap) {
  const swaths = gap.sides.flatMap((name) => (line.sides[name] ? swathOutlines(line.sides[name], gap.pings) : []));
  const ends = gap.ends.filter(Boolean);
  const outlines = swaths.length || !ends.length ? swaths : [[ends[0], ends.at(-1).map((value) => value + 1e-3)]];
  return outlines.map((points) => ({ points, bounds: boundsOf(points), gap }));
}
