// Lines, words and scale bars on a canvas.

const COLOURS = {
  unreviewed: "#ffe600",
  confirmed: "#22e05a",
  added: "#22e05a",
  rejected: "#a8b0b8",
  selected: "#00e5ff",
  gap: "#e61e3c",
};

/** Sizes the canvas, and returns its context in CSS pixels. */
function cleared(canvas, width, height, sharpness = devicePixelRatio) {
  [canvas.width, canvas.height] = [Math.round(width * sharpness), Math.round(height * sharpness)];
  const context = canvas.getContext("2d");
  context.scale(sharpness, sharpness);
  return context;
}

/** A canvas only notes what is drawn until it is read, and all that would then fall on the next frame. */
function finish(canvas) {
  (finish.reader ??= element("canvas", { width: 1, height: 1 }).getContext("2d")).drawImage(canvas, 0, 0);
  finish.reader.clearRect(0, 0, 1, 1);
}

/** Strokes the path so that it shows on any ground. */
function outline(context, colour, width = 1.5) {
  for (const [strokeStyle, lineWidth] of [
    ["#000a", width + 1.5],
    [colour, width],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
  }
}

function write(context, text, x, y, fillStyle) {
  Object.assign(context, {
    font: "bold 13px system-ui, sans-serif",
    strokeStyle: "#000",
    lineWidth: 3,
    lineJoin: "round",
    fillStyle,
  });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/** Which of these things get their number at a scale: the first in each small square, whichever tile it falls on. */
function numbered(things, pointOf) {
  const byScale = new Map();
  return (scale) => {
    if (!byScale.has(scale)) {
      const squares = new Map();
      for (const thing of things) {
        const [x, y] = pointOf(thing);
        const square = Math.floor((x * scale) / 56) * 1e7 + Math.floor((y * scale) / 28);
        if (!squares.has(square)) squares.set(square, thing);
      }
      byScale.set(scale, new Set(squares.values()));
    }
    return byScale.get(scale);
  };
}

function trace(context, points) {
  points.forEach((point, index) => context[index ? "lineTo" : "moveTo"](...point));
}

/** In the picture itself, so that it stays true however that is scaled. */
function scaleBar(context, pixelsAMetre, width, height, remark = "") {
  const longest = width / 3 / pixelsAMetre;
  const metres = [5, 2, 1].map((step) => step * 10 ** Math.floor(Math.log10(longest))).find((step) => step <= longest);
  const [left, right, y] = [10, 10 + metres * pixelsAMetre, height - 10];
  Object.assign(context, { fillStyle: "#000a" }).fillRect(left - 4, y - 22, right - left + 8, 27);
  context.beginPath();
  trace(context, [
    [left, y - 5],
    [left, y],
    [right, y],
    [right, y - 5],
  ]);
  outline(context, "#fff", 2);
  write(context, `${+metres.toPrecision(1)} m${remark}`, left + 5, y - 7, "#fff");
  Object.assign(context.canvas.dataset, { metres, bar: (right - left) / width });
}
