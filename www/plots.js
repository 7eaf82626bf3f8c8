// Drawing figures: those in sight at once, the rest when the controls come to rest.

const CONFIG = { displayModeBar: false, showSendToCloud: false };
// Where only the points have moved, redrawing the axes would take most of the time.
const TRACES_ONLY = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
const POINTS = new Set(["x", "y", "array", "arrayminus"]);
const withoutPoints = (key, value) => (POINTS.has(key) && Array.isArray(value) ? null : value);
const REST_MS = 250;
const waiting = new Map();
const inSight = new WeakSet();
let restTimer;

// Plotly is large. The page has it fetched and compiled in the background, but it runs only after
// the answer in words is on screen.
const loadPlotly = () => import("../plotly.min.js");

function draw(plot, width = plot.clientWidth) {
  const figure = waiting.get(plot);
  waiting.delete(plot);
  if (!figure || !width) return;
  const text = JSON.stringify([figure, width]);
  if (text === plot.drawn) return;
  const { data, layout } = structuredClone(figure);
  const frame = JSON.stringify([figure, width], withoutPoints);
  if (frame === plot.frame && layout.xaxis.range && layout.yaxis.range) {
    // The points are set now and not by the animation, which runs later and may be overtaken.
    data.forEach((trace, n) => Object.assign(plot.data[n], trace));
    Plotly.animate(plot, { data: data.map(() => ({})) }, TRACES_ONLY).catch(() => {});
  } else {
    Plotly.react(plot, data, { ...layout, width }, { ...CONFIG, staticPlot: layout.hovermode === false });
  }
  Object.assign(plot, { frame, drawn: text, drawnWidth: width });
}

function drawOneAtRest() {
  const [plot] = waiting.keys();
  if (!plot) return;
  draw(plot);
  restTimer = setTimeout(drawOneAtRest, 0);
}

export async function drawWaiting() {
  await loadPlotly();
  // Every width is read first: reading one after a plot is drawn would lay the page out again.
  const seen = [...waiting.keys()].filter((plot) => inSight.has(plot));
  for (const [plot, width] of seen.map((plot) => [plot, plot.clientWidth])) draw(plot, width);
  clearTimeout(restTimer);
  restTimer = setTimeout(drawOneAtRest, REST_MS);
}

const sight = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) inSight[isIntersecting ? "add" : "delete"](target);
  if (waiting.size) drawWaiting();
});

const width = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (!target.isConnected) forget(target);
    else if (target.figure && target.clientWidth && target.clientWidth !== target.drawnWidth) {
      waiting.set(target, target.figure);
    }
  }
  if (waiting.size) drawWaiting();
});

function forget(plot) {
  sight.unobserve(plot);
  width.unobserve(plot);
  window.Plotly?.purge(plot);
}

export function showFigure(plot, figure) {
  Object.assign(plot, { figure, hidden: !figure });
  if (!figure) return waiting.delete(plot);
  plot.style.height = `${figure.layout.height}px`;
  waiting.set(plot, figure);
  sight.observe(plot);
  width.observe(plot);
}

export async function imageOf(figure, format) {
  await loadPlotly();
  const size = { width: 800, height: figure.layout.height, scale: format === "png" ? 3 : 1 };
  return (await fetch(await Plotly.toImage(figure, { format, ...size }))).blob();
}
