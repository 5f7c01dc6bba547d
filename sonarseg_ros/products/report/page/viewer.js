// A Leaflet map whose layers are painted on canvases. Points are [x, y], with y down.

const TILE_PIXELS = 256;
const OPACITY = { level: 1, labels: 0.35, classes: 0.35, coverage: 0.25, gaps: 1, marks: 1 };
const latLng = ([x, y]) => L.latLng(-y, x);
const pointOf = ({ lat, lng }) => [lng, -lat];
const isShown = (layer) => $(`show-${layer === "gaps" ? "coverage" : layer}`)?.checked ?? layer === "level";

/** What a painter is told. `pixel` takes a point to the canvas, and `enter` makes the context count in points. */
function viewOf([left, top], scale, width, height, again) {
  return {
    scale,
    again,
    bounds: [left, top, left + width / scale, top + height / scale],
    pixel: ([x, y]) => [(x - left) * scale, (y - top) * scale],
    enter: (context) => context.transform(scale, 0, 0, scale, -left * scale, -top * scale),
  };
}

// Tiles are painted a few at a time, so that a key never waits for them.
const unpainted = new Set();

function paintSoon(paint) {
  if (!unpainted.size) setTimeout(paintSome);
  unpainted.add(paint);
}

function paintSome() {
  const end = performance.now() + 8;
  for (const paint of unpainted) {
    if (performance.now() > end) return setTimeout(paintSome);
    unpainted.delete(paint);
    paint();
  }
}

const PaintedLayer = L.GridLayer.extend({
  createTile({ x, y, z }) {
    const canvas = element("canvas", { width: 1, height: 1 });
    const paint = () => {
      if (!canvas.isConnected) return;
      const corner = [x, y].map((index) => (index * TILE_PIXELS) / 2 ** z);
      this.options.paint(cleared(canvas, TILE_PIXELS, TILE_PIXELS), viewOf(corner, 2 ** z, TILE_PIXELS, TILE_PIXELS, canvas.again));
    };
    canvas.again = () => paintSoon(paint);
    canvas.again();
    return canvas;
  },

  repaint() {
    for (const canvas of this.getContainer()?.querySelectorAll("canvas") ?? []) canvas.again();
  },
});

class Viewer {
  /** `painters` has a function of a context and a view for each layer, from the bottom up. */
  constructor(name, painters, { maxZoom, readout, onClick }) {
    const still = { zoomAnimation: false, fadeAnimation: false, markerZoomAnimation: false };
    this.leaflet = L.map(`${name}-view`, { crs: L.CRS.Simple, minZoom: -16, maxZoom, zoomSnap: 0.5, attributionControl: false, ...still });
    this.leaflet.setView([0, 0], 0);
    this.element = this.leaflet.getContainer();
    this.layers = Object.entries(painters).map(([layer, paint], zIndex) => {
      const options = { paint, zIndex, tileSize: TILE_PIXELS, opacity: OPACITY[layer], minZoom: -16, keepBuffer: 1 };
      return [layer, new PaintedLayer({ ...options, className: layer })];
    });
    this.showLayers();
    const read = (place) => ($(`${name}-readout`).textContent = readout(pointOf(place)));
    this.leaflet.on("mousemove", ({ latlng }) => read(latlng));
    this.leaflet.on("moveend", () => read(this.leaflet.getCenter()));
    this.leaflet.on("click", ({ latlng }) => onClick(pointOf(latlng), 1 / this.scale));
    new ResizeObserver(() => this.element.clientWidth && this.leaflet.invalidateSize()).observe(this.element);
  }

  get scale() {
    return 2 ** this.leaflet.getZoom();
  }

  showLayers() {
    for (const [name, layer] of this.layers) this.leaflet[isShown(name) ? "addLayer" : "removeLayer"](layer);
  }

  repaint(only) {
    for (const [name, layer] of this.layers) if (!only || name === only) layer.repaint();
  }

  fit([left, top, right, bottom], maxZoom) {
    this.leaflet.fitBounds([latLng([left, top]), latLng([right, bottom])], { animate: false, maxZoom });
  }

  /** Moves only if the point is out of view, so that a click leaves its place under the pointer. */
  reveal(point) {
    if (!this.leaflet.getBounds().pad(-0.05).contains(latLng(point))) this.leaflet.panTo(latLng(point), { animate: false });
  }

  /** Replaces the outline of what is selected. */
  ring(shape) {
    this.ringed?.remove();
    this.ringed = shape?.setStyle({ color: COLOURS.selected, weight: 3, fill: false, interactive: false, className: "selected" });
    this.ringed?.addTo(this.leaflet);
  }
}
