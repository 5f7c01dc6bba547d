// The selected contact, large and in true proportion, with its other sightings and its facts.

const SLICES = 24;
const MOST_PASSES = 24;

/** Ground range, but for the last part below the vehicle, which would shrink to nothing and hide the water column. */
function unfolded(altitude) {
  const knee = altitude / Math.cos(Math.PI / 6);
  return {
    ground: (slant) => (slant >= knee ? groundRange(slant, altitude) : knee / 2 + 2 * (slant - knee)),
    slant: (ground) => (ground >= knee / 2 ? Math.hypot(ground, altitude) : knee + (ground - knee / 2) / 2),
  };
}

/** How a look's pings and shares become lengths. Without a range these are cells, and without a track cells are square. */
function measureOf(look) {
  const { side, scale, pings, shares } = boxOf(look);
  const [near, far] = scale.far ? [scale.near, scale.far] : [0, lines[look.line].cells];
  const footprint = footprintAt(side, middleOf(pings));
  const [spacing, altitude] = [look.spacing || footprint?.spacing, look.altitude ?? footprint?.altitude];
  const { ground, slant } = unfolded(scale.far ? (altitude ?? 0) : 0);
  const across = shares.map((share) => ground(near + share * (far - near)));
  const along = (scale.far && spacing) || (far - near) / lines[look.line].cells;
  return {
    pings,
    along,
    across,
    size: [across[1] - across[0], (pings[1] - pings[0]) * along],
    least: (96 * (far - near)) / lines[look.line].cells,
    share: (length) => (slant(length) - near) / (far - near),
    remark: !scale.far ? null : spacing ? "" : " across; no scale along",
  };
}

function paintLook(canvas, look) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (!width) return;
  const context = cleared(canvas, width, height);
  const again = (canvas.again ??= () =>
    soon(() => canvas.isConnected && canvas.look && paintLook(canvas, canvas.look)));
  canvas.look = look;
  delete canvas.dataset.metres;
  const [line, small] = [lines[look.line], look.picture && loaded(look.picture, again)];
  const measure = line.sides[look.side] && measureOf(look);
  const isToScale = look.span.length && look.span.every(Boolean);
  const span = isToScale
    ? [look.span[1], look.span[0]]
    : (measure?.size.map((size) => size + measure.least / 2) ?? [small?.width, small?.height]);
  const room = measure ? measure.size.map((size) => Math.max(1.5 * size, measure.least)) : span;
  const scale = Math.min(width / room[0], height / room[1]);

  context.save();
  context.translate(width / 2, height / 2);
  context.scale(scale, scale);
  const hasTiles = measure && paintAround(context, look, measure, [width / scale, height / scale], scale, again);
  // The page's own small picture stands in until they come, and where there are none.
  if (small && !hasTiles) context.drawImage(small, -span[0] / 2, -span[1] / 2, ...span);
  context.restore();

  if (measure) bracket(context, width / 2, height / 2, ...measure.size.map((size) => (size * scale) / 2 + 6));
  const remark = measure ? measure.remark : isToScale ? "" : null;
  if (remark != null) scaleBar(context, scale, width, height, remark);
  else write(context, measure || small ? "No scale is known" : "No picture", 10, height - 12, "#fff");
}

function paintAround(context, look, { pings, along, across, share }, [width, height], scale, again) {
  const source = { line: lines[look.line], name: look.side, layer: "level", fineness: 1 / (scale * along) / 2, again };
  const [middle, step] = [middleOf(pings), width / SLICES];
  let hasPainted = false;
  for (let slice = 0; slice < SLICES; slice++) {
    const left = slice * step - width / 2;
    const [near, far] = [left, left + step + 1.5 / scale].map((length) => share(middleOf(across) + length));
    context.save();
    context.scale(SIGNS[look.side], -along);
    context.transform((step + 1.5 / scale) / (far - near), 0, 0, 1, left, -middle);
    context.translate(-near, 0);
    if (paintPings(context, source, [middle - height / along / 2, middle + height / along / 2], [near, far]))
      hasPainted = true;
    context.restore();
  }
  return hasPainted;
}

/** Corners only, which hide nothing. */
function bracket(context, x, y, halfWidth, halfHeight) {
  context.beginPath();
  for (const [right, down] of [
    [1, 1],
    [1, -1],
    [-1, 1],
    [-1, -1],
  ]) {
    const corner = [x + right * halfWidth, y + down * halfHeight];
    trace(context, [[corner[0] - right * 9, corner[1]], corner, [corner[0], corner[1] - down * 9]]);
  }
  outline(context, COLOURS.selected);
}

function remarksOn({ record, looks, isOwn }) {
  const pieces = record.continues && looks.length > 1;
  const remarks = [
    record.kind,
    record.in_turn && "in a turn",
    pieces && "long, in pieces",
    isOwn && "measured by its box",
  ];
  return remarks.filter(Boolean).join(", ");
}

function factsOf(item) {
  const { record } = item;
  const metres = (value, before = "") => (value == null ? "" : `${before}${fixed(value, 1)} m`);
  const local = record.x_m == null ? "unknown" : `${fixed(record.x_m, 1)} m east, ${fixed(record.y_m, 1)} m north`;
  const meaning = content.meanings[record.terrain];
  return {
    Position: record.lat == null ? local : `${fixed(record.lat, 6)}, ${fixed(record.lon, 6)} (WGS 84)`,
    "Position error": metres(record.position_error_m),
    Range: metres(record.ground_range_m),
    Length: metres(record.length_m),
    Width: metres(record.width_m),
    Height: metres(record.height_m, record.height_is_least ? "at least " : ""),
    Bearing: record.bearing_deg == null ? "" : `${record.bearing_deg}\u00b0`,
    Score: fixed(record.score, 2),
    Passes: record.looks ? `${record.looks} saw it${record.missed ? `, ${record.missed} did not` : ""}` : "",
    Kind: remarksOn(item),
    Terrain: meaning ? `${record.terrain} (${meaning})` : record.terrain,
    Time: record.time_utc && `${record.time_utc.slice(0, 19).replace("T", " ")} UTC`,
  };
}

const captionOf = (look) => `${look.side}, ping ${look.box[0]}${lines.length > 1 ? `, ${lines[look.line].name}` : ""}`;

function showDetail(item, look, onChoose) {
  $("name").textContent = item ? `Contact ${item.id}` : "No contact";
  for (const button of all("[data-verdict]")) {
    button.disabled = !item;
    button.ariaPressed = button.dataset.verdict === item?.verdict.replace("added", "confirmed");
  }
  Object.assign($("note"), { disabled: !item, value: item?.note ?? "" });
  const facts = Object.entries(item ? factsOf(item) : {}).filter(([, text]) => text);
  $("facts").replaceChildren(
    ...facts.map(([name, text]) => element("div", {}, element("dt", {}, `${name} `), element("dd", {}, text))),
  );

  const others = item?.looks.filter((other) => other !== look).slice(0, MOST_PASSES) ?? [];
  const figureOf = (other) =>
    element(
      "figure",
      { onclick: () => onChoose(item, other) },
      element("canvas"),
      element("figcaption", { title: captionOf(other) }, captionOf(other)),
    );
  $("passes").replaceChildren(...others.map(figureOf));
  const [canvas, caption] = $("look").children;
  caption.textContent = look ? captionOf(look) : "";
  if (look) paintLook(canvas, look);
  else cleared(Object.assign(canvas, { look: null }), 1, 1);
  all("#passes canvas").forEach((small, index) => soon(() => paintLook(small, others[index])));
}
