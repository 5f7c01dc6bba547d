"use strict";

for (const box of document.querySelectorAll("input[data-layer]")) {
  box.onchange = () => document.body.classList.toggle(`hide-${box.dataset.layer}`, !box.checked);
  box.onchange();
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.onclick = () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const compare = heading.classList.contains("number") ? (a, b) => a - b : (a, b) => a.localeCompare(b);
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    // Unknown values go last either way.
    rows.sort(([a], [b]) => !a - !b || sign * compare(a, b));
    body.append(...rows.map(([, row]) => row));
  };
}

function steer(chart) {
  const view = chart.viewBox.baseVal;
  const whole = { x: 0, y: 0, width: view.width, height: view.height };
  const unit = () => 1 / chart.getScreenCTM().a;
  const pointOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());

  function show(box) {
    Object.assign(view, box);
    chart.style.setProperty("--unit", unit());
    const metres = unit() * chart.dataset.metres;
    // Numbers would hide a crowded map.
    chart.classList.toggle("crowded", (chart.querySelectorAll("circle").length * view.width) / whole.width > 200);
    const decade = 10 ** Math.floor(Math.log10(160 * metres));
    const length = [5, 2, 1].map((step) => step * decade).find((step) => step <= 160 * metres);
    const scale = document.getElementById("scale");
    scale.style.width = `${length / metres}px`;
    scale.textContent = `${+length.toPrecision(1)} m`;
  }

  function zoom(factor, { x, y }) {
    const [width, height] = [view.width * factor, view.height * factor];
    show({ x: x - (x - view.x) * factor, y: y - (y - view.y) * factor, width, height });
  }

  chart.ondblclick = (event) => zoom(event.shiftKey ? 2 : 0.5, pointOf(event));
  chart.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.2 : 1 / 1.2, pointOf(event));
  };
  chart.onpointermove = (event) => {
    if (event.buttons) show({ x: view.x - event.movementX * unit(), y: view.y - event.movementY * unit() });
  };
  for (const button of document.querySelectorAll("[data-zoom]")) {
    const middle = () => ({ x: view.x + view.width / 2, y: view.y + view.height / 2 });
    button.onclick = () => (+button.dataset.zoom ? zoom(+button.dataset.zoom, middle()) : show(whole));
  }
  for (const link of document.querySelectorAll("[data-mark]")) {
    link.onclick = () => {
      const mark = document.getElementById(link.dataset.mark);
      if (!mark) return;
      chart.querySelector(".found")?.classList.remove("found");
      mark.classList.add("found");
      const { e: x, f: y } = mark.transform.baseVal[0].matrix;
      const size = 50 / chart.dataset.metres;
      show({ x: x - size / 2, y: y - size / 2, width: size, height: size });
    };
  }
  window.onresize = () => show({});
  show(whole);
}

const chart = document.getElementById("chart");
if (chart) steer(chart);
