// From pings and samples to metres and degrees. A "share" is how far along its ping a sample lies, from 0 to 1.

/** The index of the last item whose first number is not above `value`, or 0. */
function lastUpTo(items, value, first = (item) => item[0]) {
  let [low, high] = [0, items.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (first(items[middle]) <= value) low = middle;
    else high = middle;
  }
  return low;
}

/** `near` and `far` are slant ranges, or null. */
function scaleAt(side, ping) {
  const [, samples, near, far] = side.scales[lastUpTo(side.scales, ping)];
  return { samples, near, far };
}

const between = (one, other, share) => one.map((value, axis) => value + share * (other[axis] - value));
const groundRange = (slant, altitude) => Math.sqrt(Math.max(slant ** 2 - altitude ** 2, 0));
const distance = ([x, y], [otherX, otherY]) => Math.hypot(otherX - x, otherY - y);

const spacingOf = (before, after) => distance(before.slice(1), after.slice(1)) / (after[0] - before[0]);

/** Where this ping lay, or null. */
function footprintAt(side, ping) {
  const run = side.track[lastUpTo(side.track, ping, (nodes) => nodes[0][0])];
  if (!run || ping < run[0][0] || ping > run.at(-1)[0]) return null;
  const index = Math.min(lastUpTo(run, ping), run.length - 2);
  const [before, after] = [run[index], run[index + 1]];
  const node = between(before, after, (ping - before[0]) / (after[0] - before[0]));
  return { nadir: node.slice(1, 3), end: node.slice(3, 5), altitude: node[5], spacing: spacingOf(before, after) };
}

/** The ranges of a point of the waterfall and its place on the chart, as far as they are known. */
function groundAt(side, ping, share) {
  const [{ near, far }, footprint] = [scaleAt(side, ping), footprintAt(side, ping)];
  const slant = far ? near + share * (far - near) : null;
  if (!footprint) return { slant };
  const range = groundRange(slant, footprint.altitude);
  return {
    slant,
    range,
    place: between(footprint.nadir, footprint.end, range / (groundRange(far, footprint.altitude) || 1)),
  };
}

/** The outline on the chart of these pings, as one polygon for each unbroken run. */
function swathOutlines(side, [first, end]) {
  return side.track
    .map((run) => [Math.max(first, run[0][0]), Math.min(end, run.at(-1)[0]), run])
    .filter(([from, to]) => from < to)
    .map(([from, to, run]) => {
      const inner = run.map(([ping]) => ping).filter((ping) => from < ping && ping < to);
      const footprints = [from, ...inner, to - 1e-6].map((ping) => footprintAt(side, ping));
      return [...footprints.map((one) => one.nadir), ...footprints.map((one) => one.end).reverse()];
    });
}

function degreesAt({ graticule, width, height }, [x, y]) {
  if (!graticule) return null;
  const steps = graticule.length - 1;
  const [across, down] = [(x / width) * steps, (y / height) * steps];
  const [column, row] = [across, down].map((value) => clamp(Math.floor(value), 0, steps - 1));
  const along = (points) => between(points[column], points[column + 1], across - column);
  const [u, v, w] = between(along(graticule[row]), along(graticule[row + 1]), down - row);
  return { lat: (Math.atan2(w, Math.hypot(u, v)) * 180) / Math.PI, lon: (Math.atan2(v, u) * 180) / Math.PI };
}

function placeText(chart, place) {
  const degrees = degreesAt(chart, place);
  if (degrees) return `${fixed(degrees.lat, 6)}, ${fixed(degrees.lon, 6)} (WGS 84)`;
  return `${fixed(chart.corner[0] + place[0], 1)} m east, ${fixed(chart.corner[1] - place[1], 1)} m north`;
}

/** A look's box as pings and shares, each with an exclusive end, and what is in force there. */
function boxOf({ line, side: name, box }) {
  const side = lines[line].sides[name];
  const scale = scaleAt(side, box[1]);
  return { side, scale, pings: [box[0], box[1] + 1], shares: [box[2] / scale.samples, (box[3] + 1) / scale.samples] };
}

const middleOf = ([one, other]) => (one + other) / 2;

function boundsOf(points) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    bounds.splice(0, 4, Math.min(bounds[0], x), Math.min(bounds[1], y), Math.max(bounds[2], x), Math.max(bounds[3], y));
  }
  return bounds;
}

const touches = (a, b, margin = 0) =>
  a[0] <= b[2] + margin && b[0] <= a[2] + margin && a[1] <= b[3] + margin && b[1] <= a[3] + margin;
