// The sonar's pictures, painted from the tiles. Whoever paints gives a function to call when more have arrived.

const MOST_PIXELS = 120e6;
const images = new Map(); // In the order of last use.
const awaited = new Map(); // For each of those functions, how many images are still to come.
let keptPixels = 0;

/** The image if it has loaded, or else null. It is kept decoded, or every painting would decode it again. */
function loaded(url, again) {
  const entry = images.get(url) ?? request(url);
  images.delete(url);
  images.set(url, entry);
  if (!entry.isSettled && !entry.waiting.has(again)) {
    entry.waiting.add(again);
    awaited.set(again, (awaited.get(again) ?? 0) + 1);
  }
  return entry.bitmap;
}

function request(url) {
  const entry = { bitmap: null, waiting: new Set() };
  const settle = (bitmap) => {
    Object.assign(entry, { bitmap, isSettled: true, pixels: bitmap ? bitmap.width * bitmap.height : 0 });
    keptPixels += entry.pixels;
    forgetOldImages();
    for (const again of entry.waiting) {
      awaited.set(again, awaited.get(again) - 1);
      if (!awaited.get(again) && awaited.delete(again)) again();
    }
  };
  const miss = () => {
    tell("Pictures are missing. Keep the folder tiles, or lines for a survey, beside this page.");
    settle(null);
  };
  const onload = ({ target }) => soon(() => createImageBitmap(target).then(settle, miss));
  Object.assign(new Image(), { onload, onerror: miss, src: url });
  return entry;
}

/** The page's own pictures stay, since printing cannot wait for them. */
function forgetOldImages() {
  for (const [url, { bitmap, pixels }] of images) {
    if (keptPixels <= MOST_PIXELS) return;
    if (!bitmap || overviews.has(url)) continue;
    images.delete(url);
    keptPixels -= pixels;
  }
}

const overviews = new Set(Object.values(charts[0]?.sheets ?? {}).flatMap(([first]) => first?.[0] ?? []));

/** Paints with x as the share of a ping and y as the ping. `fineness` is how many pings or cells fall on a pixel. */
function paintPings(context, { line, name, layer, fineness, again }, [first, end], [near, far]) {
  const total = line.sides[name].pings;
  let [level, span] = [0, content.tileRows];
  while (span < total && fineness >= 0.75 * content.tileShrink ** (level + 1))
    [level, span] = [level + 1, span * content.tileShrink];
  [near, far] = [Math.max(near, 0), Math.min(far, 1)];
  let hasPainted = false;
  for (let index = Math.floor(Math.max(first, 0) / span); index * span < Math.min(end, total) && near < far; index++) {
    const image = loaded(
      `${line.tiles}/${name}_${layer}_${level}_${index}.${layer === "level" ? "jpg" : "png"}`,
      again,
    );
    if (!image) continue;
    const [start, stop] = [index * span, Math.min((index + 1) * span, total)];
    const [from, to, rows] = [Math.max(first, start), Math.min(end, stop), image.height / (stop - start)];
    const source = [near * image.width, (from - start) * rows, (far - near) * image.width, (to - from) * rows];
    context.drawImage(image, ...source, near, from, far - near, to - from);
    hasPainted = true;
  }
  return hasPainted;
}

// Shares of the ground range, closest where slant range bends most. As in the mosaic, mid-range is painted last and wins.
const FINE_BANDS = bands([0, 0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.27, 0.35, 0.45, 0.57, 0.7, 0.85, 1]);
const COARSE_BANDS = bands([0, 0.1, 0.25, 0.55, 1]);

function bands(edges) {
  const demerit = (band) => Math.abs(middleOf(band) - 0.4);
  return edges
    .slice(1)
    .map((edge, index) => [edges[index], edge])
    .sort((a, b) => demerit(b) - demerit(a));
}

const boundsOfNodes = (nodes) => boundsOf(nodes.flatMap((node) => [node.slice(1, 3), node.slice(3, 5)]));

function* stretchesIn(view, chartLines) {
  for (const line of chartLines) {
    for (const [name, side] of Object.entries(line.sides)) {
      for (const run of side.track) {
        if (!touches((run.bounds ??= boundsOfNodes(run)), view.bounds)) continue;
        const step = Math.ceil(8 / view.scale / (distance(run[0].slice(1), run[1].slice(1)) + 0.5));
        for (let index = 0; index < run.length - 1; index += step) {
          const nodes = [run[index], run[Math.min(index + step, run.length - 1)]];
          if (touches(boundsOfNodes(nodes), view.bounds)) yield { line, name, nodes, ...scaleAt(side, nodes[0][0]) };
        }
      }
    }
  }
}

/** The waterfall laid on the map, which is finer than the mosaic of a long line. */
function drape(context, view, chartLines, layer) {
  const stretches = [...stretchesIn(view, chartLines)];
  const base = context.getTransform();
  for (const band of stretches[0]?.far * view.scale > 150 ? FINE_BANDS : COARSE_BANDS) {
    for (const { line, name, nodes, near, far } of stretches) {
      const altitude = middleOf(nodes.map((node) => node[5]));
      const shares = band.map(
        (ground) => (Math.hypot(ground * groundRange(far, altitude), altitude) - near) / (far - near),
      );
      const [before, after] = nodes.map((node) =>
        band.map((ground) => between(node.slice(1, 3), node.slice(3, 5), ground)),
      );
      const pings = nodes.map(([ping]) => ping);
      const [inner, outer] = [0, 1].map((edge) => between(before[edge], after[edge], 0.5));
      const [start, stop] = [before, after].map(([one, other]) => between(one, other, 0.5));
      const [width, length] = [distance(inner, outer), distance(start, stop)];
      const isSweep = distance(before[1], after[1]) < far && width * length > 0; // A jump in heading is none.
      if (!isSweep || !touches(boundsOf([...before, ...after]), view.bounds)) continue;

      const [across, along] = [shares[1] - shares[0], pings[1] - pings[0]];
      context.setTransform(base);
      context.translate(...between(start, stop, 0.5));
      context.transform(
        (outer[0] - inner[0]) / across,
        (outer[1] - inner[1]) / across,
        (stop[0] - start[0]) / along,
        (stop[1] - start[1]) / along,
        0,
        0,
      );
      context.translate(-middleOf(shares), -middleOf(pings));
      // A pixel more all round leaves no seam, and the outside of a turn needs more still.
      const wedge = Math.max(distance(before[1], after[1]) - length, 0) / 2;
      const [sharePad, pingPad] = [
        across / width / view.scale,
        Math.min(((wedge + 1 / view.scale) * along) / length, along),
      ];
      const part = [
        [pings[0] - pingPad, pings[1] + pingPad],
        [shares[0] - sharePad, shares[1] + sharePad],
      ];
      if (layer !== "level") context.clearRect(shares[0], pings[0], across, along);
      const fineness = Math.min(along / length, line.cells / far) / view.scale;
      paintPings(context, { line, name, layer, fineness, again: view.again }, ...part);
    }
  }
  context.setTransform(base);
}
