// Draws each .chart from its data-chart, and lets the reader pick the models that are shown.
const CHART_WIDTH = 350; // one fits a phone, and three fit across a screen or, shrunk, a page
const CHART_HEIGHT = 290;
const FADED = 0.15;

const boxesOf = (figure) => [...(figure?.querySelectorAll(".picker input") ?? [])];

function draw(element, highlighted) {
  const chart = JSON.parse(element.dataset.chart);
  const unpicked = boxesOf(element.closest("figure")).filter((box) => !box.checked);
  const hidden = new Set(unpicked.map((box) => box.value));
  const traces = chart.lines.map((line) => ({
    name: line.name,
    x: line.x,
    y: line.y,
    mode: line.x.length > 1 ? "lines" : "markers",
    visible: line.is_guide || !hidden.has(line.name) || line.name === highlighted,
    opacity: highlighted && line.name !== highlighted ? FADED : 1,
    line: {
      color: line.colour,
      dash: line.dash,
      width: line.is_guide ? 1 : 2,
      shape: line.is_guide ? "linear" : chart.shape,
    },
    hovertemplate: line.is_guide
      ? null
      : `<b>%{fullData.name}</b><br>${chart.x_title}: %{x}<br>${chart.y_title}: %{y:.3f}<extra></extra>`,
    hoverinfo: line.is_guide ? "skip" : null,
  }));
  const axis = (text) => ({ title: { text, standoff: 6 }, fixedrange: true, zeroline: false });
  const layout = {
    width: Math.min(CHART_WIDTH, element.parentElement.clientWidth),
    height: CHART_HEIGHT,
    margin: { l: 52, r: 12, t: 34, b: 44 },
    font: { family: "system-ui, sans-serif", size: 12 },
    title: { text: chart.title, font: { size: 14 } },
    xaxis: axis(chart.x_title),
    yaxis: axis(chart.y_title),
    showlegend: Boolean(chart.has_legend),
    legend: { orientation: "h", y: -0.25 },
    hovermode: "closest",
    dragmode: false,
  };
  return Plotly.react(element, traces, layout, { displayModeBar: false });
}

function connectPicker(figure) {
  const redraw = (highlighted) => {
    for (const element of figure.querySelectorAll(".chart")) draw(element, highlighted);
  };
  for (const box of boxesOf(figure)) {
    const label = box.closest("label");
    box.addEventListener("change", () => redraw());
    label.addEventListener("pointerenter", (event) => {
      if (event.pointerType === "mouse") redraw(box.value);
    });
    label.addEventListener("pointerleave", () => redraw());
  }
  figure.querySelector("button")?.addEventListener("click", () => {
    for (const box of boxesOf(figure)) box.checked = true;
    redraw();
  });
}

async function drawAll() {
  for (const element of document.querySelectorAll(".chart")) {
    await draw(element);
    await new Promise((resume) => setTimeout(resume)); // a long report stays usable meanwhile
  }
  document.body.dataset.drawn = "all";
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  for (const element of document.querySelectorAll(".chart:empty")) draw(element);
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

document.querySelectorAll("figure").forEach(connectPicker);
drawAll();
