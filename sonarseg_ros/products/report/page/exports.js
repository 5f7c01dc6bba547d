// Rows as files to hand on.

const exported = (item) => ({ ...item.record, verdict: item.verdict, note: item.note });

function csv(rows) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const text = /^ *[=+\-@\t\r\n]/.test(value) ? `'${value}` : value; // Or a spreadsheet would run it.
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const columns = [...content.columns, "verdict", "note"];
  return [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))]
    .map((cells) => `${cells.join(",")}\r\n`)
    .join("");
}

function geojson(rows) {
  const feature = (row) => ({
    type: "Feature",
    geometry: { type: "Point", coordinates: [row.lon, row.lat] },
    properties: row,
  });
  return `${JSON.stringify({ type: "FeatureCollection", features: rows.map(feature) })}\n`;
}

function gpx(rows) {
  const space = "http://www.topografix.com/GPX/1/1";
  const tree = document.implementation.createDocument(space, "gpx");
  const add = (parent, tag, attributes, text = "") => {
    const child = tag ? parent.appendChild(tree.createElementNS(space, tag)) : parent;
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    child.textContent = text.replace(/[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, " "); // XML 1.0 allows no others.
    return child;
  };
  add(tree.documentElement, "", { version: "1.1", creator: "sonarseg" });
  for (const row of rows) {
    const point = add(tree.documentElement, "wpt", { lat: fixed(row.lat, 7), lon: fixed(row.lon, 7) });
    const sizes = {
      length: row.length_m,
      width: row.width_m,
      height: row.height_m,
      "position error": row.position_error_m,
    };
    const facts = Object.entries(sizes).flatMap(([name, size]) => (size == null ? [] : `${name} ${fixed(size, 1)} m`));
    const parts = {
      time: row.time_utc,
      name: String(row.id),
      cmt: row.note,
      desc: facts.join(", "),
      type: row.verdict,
    };
    for (const [tag, text] of Object.entries(parts)) if (text) add(point, tag, {}, text);
  }
  return `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(tree)}\n`;
}

const FORMATS = {
  csv: [csv, "text/csv"],
  geojson: [geojson, "application/geo+json"],
  gpx: [gpx, "application/gpx+xml"],
};

function exportItems(items, format) {
  const rows = items.map(exported).filter((row) => format === "csv" || row.lat != null);
  const [write, type] = FORMATS[format];
  const left = items.length - rows.length;
  tell(left ? `${left} of these ${items.length} have no latitude and longitude, so only the CSV holds them.` : "");
  download(`shortlist.${format}`, type, write(rows));
}
