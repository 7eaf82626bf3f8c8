// Drawing figures: those in sight at once, the rest when the controls come to rest.

const CONFIG = { displayModeBar: false, showSendToCloud: false };
const REST_MS = 250;
const waiting = new Map();
const inSight = new WeakSet();
let loading, restTimer;

// Plotly is large, so it loads only after the answer in words is on screen.
function loadPlotly() {
  return (loading ??= new Promise((onload) => {
    const script = Object.assign(document.createElement("script"), { src: "plotly.min.js", onload });
    document.head.append(script);
  }));
}

function draw(plot) {
  const figure = waiting.get(plot);
  waiting.delete(plot);
  if (!figure || !plot.clientWidth) return;
  const { data, layout } = structuredClone(figure);
  const staticPlot = layout.hovermode === false;
  Plotly.react(plot, data, { ...layout, width: plot.clientWidth }, { ...CONFIG, staticPlot });
  plot.drawnWidth = plot.clientWidth;
}

function drawOneAtRest() {
  const [plot] = waiting.keys();
  if (!plot) return;
  draw(plot);
  restTimer = setTimeout(drawOneAtRest, 0);
}

export async function drawWaiting() {
  await loadPlotly();
  for (const plot of waiting.keys()) if (inSight.has(plot)) draw(plot);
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

export function showFigure(plot, figure, heading) {
  Object.assign(plot, { figure, heading, hidden: !figure });
  if (!figure) return waiting.delete(plot);
  plot.style.height = `${figure.layout.height}px`;
  waiting.set(plot, figure);
  sight.observe(plot);
  width.observe(plot);
}

export async function imageOf(plot, format) {
  await loadPlotly();
  const { data, layout } = structuredClone(plot.figure);
  const size = { width: 800, height: plot.heading.height, scale: format === "png" ? 3 : 1 };
  const address = await Plotly.toImage({ data, layout: { ...layout, ...plot.heading } }, { format, ...size });
  return (await fetch(address)).blob();
}
