// A Leaflet map whose tiles are painted on canvases. Points are [x, y], with y down.

const TILE_PIXELS = 256;
const MARK_PIXELS = 60; // How far a mark and its number reach.
const OPACITY = { labels: 0.35, classes: 0.35, coverage: 0.25 };
// Two zoom levels to a doubling. Leaflet's own fractions would stretch the tiles, and their words with them.
const FLAT = { ...L.CRS.Simple, scale: (zoom) => 2 ** (zoom / 2), zoom: (scale) => 2 * Math.log2(scale) };
const LEAST_ZOOM = -32;
const latLng = ([x, y]) => L.latLng(-y, x);
const pointOf = ({ lat, lng }) => [lng, -lat];
const isShown = (layer) => $(`show-${layer === "gaps" ? "coverage" : layer}`)?.checked ?? layer === "level";

/** What a painter is told. `pixel` takes a point to the canvas, and `enter` makes the context count in points. */
function viewOf([left, top], scale, width, height, again) {
  return {
    scale,
    again,
    size: [width, height],
    bounds: [left, top, left + width / scale, top + height / scale],
    pixel: ([x, y]) => [(x - left) * scale, (y - top) * scale],
    enter: (context) => context.transform(scale, 0, 0, scale, -left * scale, -top * scale),
  };
}

const sheet = element("canvas");

/** The layers that are switched on, on one canvas, since each canvas costs the browser time in every frame. */
function paintLayers(canvas, painters, view, sharpness) {
  const [width, height] = view.size;
  const context = cleared(canvas, width, height, sharpness);
  for (const [layer, paint] of Object.entries(painters).filter(([name]) => isShown(name))) {
    context.save();
    paint(OPACITY[layer] ? cleared(sheet, width, height, sharpness) : context, view);
    if (OPACITY[layer]) Object.assign(context, { globalAlpha: OPACITY[layer] }).drawImage(sheet, 0, 0, width, height);
    context.restore();
  }
  return context;
}

const PaintedLayer = L.GridLayer.extend({
  createTile({ x, y, z }) {
    const canvas = element("canvas", { width: 1, height: 1 });
    const paint = () => {
      if (!canvas.isConnected) return;
      paintLayers(canvas, this.options.painters, canvas.view);
      finish(canvas);
    };
    const corner = [x, y].map((index) => (index * TILE_PIXELS) / FLAT.scale(z));
    canvas.view = viewOf(corner, FLAT.scale(z), TILE_PIXELS, TILE_PIXELS, () => soon(paint));
    canvas.view.again();
    return canvas;
  },

  /** All of it, or the tiles near these bounds. */
  repaint(places) {
    for (const { view } of this.getContainer()?.querySelectorAll("canvas") ?? []) {
      if (places?.some((bounds) => touches(bounds, view.bounds, MARK_PIXELS / view.scale)) ?? true) view.again();
    }
  },
});

/** Of the items that a view is to show, those whose verdicts have changed; or null if the items themselves have. */
function changesTo(view, items) {
  const before = view.verdicts;
  view.verdicts = new Map(items.map((item) => [item, item.verdict]));
  const areSame = before?.size === items.length && items.every((item) => before.has(item));
  return areSame ? items.filter((item) => before.get(item) !== item.verdict) : null;
}

class Viewer {
  /** `painters` has a function of a context and a view for each layer, from the bottom up. */
  constructor(name, painters, { mostScale, readout, onClick }) {
    const still = { zoomAnimation: false, fadeAnimation: false, markerZoomAnimation: false };
    this.leaflet = L.map(`${name}-view`, {
      crs: FLAT,
      minZoom: LEAST_ZOOM,
      maxZoom: FLAT.zoom(mostScale),
      zoomDelta: 2,
      wheelPxPerZoomLevel: 40,
      attributionControl: false,
      ...still,
    });
    this.leaflet.setView([0, 0], 0);
    this.element = this.leaflet.getContainer();
    this.tiles = new PaintedLayer({ painters, tileSize: TILE_PIXELS, minZoom: LEAST_ZOOM, keepBuffer: 0 });
    soon(() => this.tiles.addTo(this.leaflet)); // Once the view has found its place.
    const read = (place) => ($(`${name}-readout`).textContent = readout(pointOf(place)));
    this.leaflet.on("mousemove", ({ latlng }) => read(latlng));
    this.leaflet.on("moveend", () => read(this.leaflet.getCenter()));
    this.leaflet.on("click", ({ latlng }) => onClick(pointOf(latlng), 1 / this.scale));
    new ResizeObserver(() => this.element.clientWidth && this.leaflet.invalidateSize()).observe(this.element);
  }

  get scale() {
    return FLAT.scale(this.leaflet.getZoom());
  }

  fit([left, top, right, bottom], mostScale = Infinity) {
    this.leaflet.fitBounds([latLng([left, top]), latLng([right, bottom])], {
      animate: false,
      maxZoom: FLAT.zoom(mostScale),
    });
  }

  /** Moves only if the point is out of view, so that a click leaves its place under the pointer. */
  reveal(point) {
    if (!this.leaflet.getBounds().pad(-0.05).contains(latLng(point)))
      this.leaflet.panTo(latLng(point), { animate: false });
  }

  /** Replaces the outline of what is selected. */
  ring(shape) {
    this.ringed?.remove();
    this.ringed = shape?.setStyle({
      color: COLOURS.selected,
      weight: 3,
      fill: false,
      interactive: false,
      className: "selected",
    });
    this.ringed?.addTo(this.leaflet);
  }
}
