// Draws each <figure> that page.c wrote. page.h says what the rows of each kind of layer hold.
"use strict";

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b5b00"];
const TONES = { "-4": "#ffffff", "-3": "#1f2933", "-2": "#9aa5b1", "-1": "#d32f2f" };
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const BOX_WIDTH = 0.28;

const brief = (value) =>
  Number(value.toPrecision(10))[
    value && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e7) ? "toExponential" : "toString"
  ]();
const rough = (value) => brief(Number(value.toPrecision(3)));
const clipped = (text) => (text.length > 60 ? text.slice(0, 59) + "…" : text);
const point = (x, y) => (Number.isNaN(x + y) ? { x: null, y: null } : { x, y });
const GAP = point(NaN, NaN);

function ramp(share) {
  const place = Math.min(Math.max(share || 0, 0), 0.9999) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * (place % 1)))})`;
}

// Each kind of layer, as Chart.js datasets. The first one stands in the legend.
const stroke = (data, more) => ({ data, showLine: true, pointRadius: 0, borderWidth: 1.6, ...more });
const points = (rows) => rows.map(([x, y]) => point(x, y));
const dots = (rows, pointRadius) => ({ data: points(rows), pointRadius, borderWidth: 0 });
const strokes = (paths) => stroke(paths.flatMap((path) => [...points(path), GAP]));
const across = (data, more) => stroke(data, { borderDash: [5, 4], borderWidth: 1.2, ...more });
const shades = (rows, [low, high]) =>
  rows.map((row) => ramp(Math.log(row[2] / low) / Math.log(high / low)));
const distinct = (rows, column) => new Set(rows.map((row) => row[column])).size;

const KINDS = {
  line: (rows) => [stroke(points(rows), { pointRadius: rows.length <= 25 ? 2 : 0 })],
  steps: (rows) => [stroke(points(rows), { stepped: "before" })],
  dots: (rows) => [dots(rows, 3.5)],
  frame: (rows) => [dots(rows, 0)],
  cloud: (rows, colour) => [{ ...dots(rows, 1.7), backgroundColor: colour + "99" }],
  shaded: (rows, colour, limits) => [{ ...dots(rows, 2), backgroundColor: shades(rows, limits) }],
  cells(rows, colour, limits) {
    const [wide, high] = [distinct(rows, 0) - 1, distinct(rows, 1) - 1];
    const size = ({ chart: { chartArea: area } }) =>
      area ? 0.75 * Math.max(area.width / wide, area.height / high) : 1;
    return [{ ...dots(rows, size), pointStyle: "rect", clip: 0, backgroundColor: shades(rows, limits) }];
  },
  band: (rows, colour) => [
    stroke(points(rows), { fill: "+1", borderWidth: 0, backgroundColor: colour + "38" }),
    stroke(rows.map((row) => point(row[0], row[2])), { borderWidth: 0 }),
  ],
  ranges: (rows) => [
    dots(rows, 4),
    strokes(rows.flatMap(([x, y, low, high, left = x, right = x]) =>
      [[[x, low], [x, high]], [[left, y], [right, y]]])),
  ],
  boxes: (rows) => [
    strokes(rows.flatMap(([x, low, lower, median, upper, high]) => {
      const [left, right] = [x - BOX_WIDTH / 2, x + BOX_WIDTH / 2];
      return [
        [[left, lower], [right, lower], [right, upper], [left, upper], [left, lower]],
        [[left, median], [right, median]], [[x, low], [x, lower]], [[x, upper], [x, high]],
      ];
    })),
  ],
  spans: (rows, colour) => [
    stroke(rows.flatMap(([first, last]) => [point(first, 1), point(last, 1), GAP]),
      { yAxisID: "height", fill: "start", borderWidth: 0, backgroundColor: colour + "30" }),
  ],
  level: (rows) => [
    across(rows.flatMap(([y]) => [point(0, y), point(1, y), GAP]), { xAxisID: "width" }),
  ],
  divider: (rows) => [
    across(rows.flatMap(([x]) => [point(x, 0), point(x, 1), GAP]), { yAxisID: "height" }),
  ],
};

function readLayers(figure) {
  return [...figure.querySelectorAll("[data-kind]")]
    .map(({ dataset: { kind, name, tone }, textContent }) => ({
      kind,
      name,
      colour: TONES[tone] ?? SERIES[tone % SERIES.length],
      rows: textContent.split(/\s+/).filter(Boolean).map((row) => row.split(",").map(Number)),
    }))
    .filter((layer) => layer.rows.length);
}

// Figures that shade the same quantity share one scale, which ignores the extremes.
function shadeLimits(figures, shade) {
  const values = figures
    .filter(({ figure }) => figure.dataset.shade === shade)
    .flatMap(({ layers }) => layers.filter(({ kind }) => kind === "shaded" || kind === "cells"))
    .flatMap(({ rows }) => rows.map((row) => row[2]))
    .filter((value) => value > 0)
    .sort((a, b) => a - b);
  return [0.02, 0.98].map((share) => values[Math.floor(share * values.length)] ?? 1);
}

function addScale(figure, [low, high]) {
  const scale = figure.appendChild(document.createElement("div"));
  const bar = document.createElement("i");
  scale.className = "scale";
  bar.style.background = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`;
  scale.append(`${figure.dataset.shade}: ${rough(low)}`, bar, rough(high));
}

function axis(figure, name, tight) {
  const logarithmic = figure.classList.contains("log-" + name);
  const isRound = (value) => /^[125]e/.test(Number(value.toPrecision(6)).toExponential());
  return {
    type: logarithmic ? "logarithmic" : "linear",
    bounds: tight ? "data" : "ticks",
    title: { display: name in figure.dataset, text: clipped(figure.dataset[name] ?? "") },
    grid: { color: "#eef1f4" },
    ticks: {
      maxRotation: 0,
      includeBounds: false,
      precision: figure.classList.contains("whole-" + name) ? 0 : undefined,
      callback: (value) => (logarithmic && !isRound(value) ? null : brief(value)),
    },
  };
}

function categoryAxis(figure, names) {
  return {
    ...axis(figure, "x"),
    min: -0.5,
    max: names.length - 0.5,
    afterBuildTicks: (scale) => (scale.ticks = names.map((name, value) => ({ value }))),
    ticks: { callback: (value) => clipped(names[value]) },
  };
}

function draw({ figure, layers }, figures) {
  const limits = "shade" in figure.dataset ? shadeLimits(figures, figure.dataset.shade) : null;
  const named = new Set([undefined]);
  const datasets = layers.flatMap(({ kind, name, colour, rows }, layer) => {
    const listed = !named.has(name);
    named.add(name);
    return KINDS[kind](rows, colour, limits).map((dataset, part) => ({
      label: clipped(name ?? ""),
      listed: listed && !part,
      order: -layer,
      borderColor: colour,
      backgroundColor: colour,
      ...dataset,
    }));
  });
  const names = [...figure.querySelectorAll("[data-category]")].map((p) => p.dataset.category);
  const filled = layers.some(({ kind }) => kind === "cells");
  const wide = figure.classList.contains("wide");
  const frame = figure.appendChild(document.createElement("div"));
  const canvas = frame.appendChild(document.createElement("canvas"));
  frame.className = "chart";
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${figure.dataset.y} against ${figure.dataset.x ?? "setting"}`);
  if (limits) addScale(figure, limits);
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {
        x: names.length ? categoryAxis(figure, names) : axis(figure, "x", filled || wide),
        // Wide figures stand one over another, and so need the same left edge.
        y: { ...axis(figure, "y", filled), afterFit: (y) => wide && (y.width = Math.max(y.width, 76)) },
        width: { axis: "x", type: "linear", display: false, min: 0, max: 1 },
        height: { axis: "y", type: "linear", display: false, min: 0, max: 1 },
      },
      plugins: {
        legend: {
          display: named.size > 1,
          align: "end",
          onClick: null,
          labels: {
            boxWidth: 12,
            filter: (item) => datasets[item.datasetIndex].listed,
            sort: (a, b) => a.datasetIndex - b.datasetIndex,
          },
        },
        tooltip: {
          callbacks: {
            label: ({ dataset, parsed: { x, y } }) =>
              `${dataset.label} ${names[Math.round(x)] ?? rough(x)}, ${rough(y)}`,
          },
        },
      },
    },
  });
}

Chart.defaults.color = "#3e4c59";
Chart.defaults.font.family = "system-ui, sans-serif";
const figures = [...document.querySelectorAll("figure")].map((figure) => ({
  figure,
  layers: readLayers(figure),
}));
figures.forEach((figure) => draw(figure, figures));
