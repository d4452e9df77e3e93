/* Line charts in SVG. A frame is the element to draw in, and the width in pixels that it has. */

const DAY_MS = 86400000;

function shape(parent, name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

/** Round numbers that span `low` to `high`, at least `least` apart. */
function ticks(low, high, least = 0) {
  const rough = Math.max((high - low) / 5, least) || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

/** Each unbroken run of positions that have a value: a gap in the readings stays a gap. */
function runs(values) {
  const found = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if (index === 0 || values[index - 1] === null) found.push([]);
    found.at(-1).push(index);
  });
  return found;
}

/** Axes for the series, which all stand at `xs`, with functions that draw on them. */
function chart({ parent, width }, { height, title, xs, series, labels }) {
  parent.replaceChildren();
  const svg = shape(parent, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  const values = series.flat().filter((value) => value !== null);
  const levels = ticks(Math.min(0, ...values), Math.max(0, ...values));
  const box = { left: 38, right: width - 28, top: 20, bottom: height - 24 };
  const x = (at) => box.left + ((at - xs[0]) / (xs.at(-1) - xs[0] || 1)) * (box.right - box.left);
  const y = (at) => box.bottom - ((at - levels[0]) / (levels.at(-1) - levels[0])) * (box.bottom - box.top);
  const behind = shape(svg, "g", {});
  for (const level of levels) {
    const text = level.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
    shape(svg, "path", { class: "grid", d: `M${box.left} ${y(level)}H${box.right}` });
    shape(svg, "text", { x: box.left - 6, y: y(level) + 4, "text-anchor": "end" }, text);
  }
  for (const [at, text] of labels) {
    shape(svg, "path", { class: "grid", d: `M${x(at)} ${box.bottom}v5` });
    shape(svg, "text", { x: x(at), y: height - 6, "text-anchor": "middle" }, text);
  }
  const trace = (run, line) => run.map((at) => `${x(xs[at]).toFixed(1)} ${y(line[at]).toFixed(1)}`).join("L");
  const draw = (style, parts) => shape(svg, "path", { class: style, d: parts.join("") });
  return {
    svg, behind, box, x, y,
    line: (style, line) => line && draw(style, runs(line).map((run) => `M${trace(run, line)}h0`)),
    band: (style, low, high) =>
      low && draw(style, runs(low).map((run) => `M${trace(run, low)}L${trace([...run].reverse(), high)}Z`)),
  };
}

/** Up to `most` dates between two times: months' first days, or days where the span is short. */
function dateLabels(first, last, most) {
  const days = (last - first) / DAY_MS;
  const isShort = days < 75;
  const style = { timeZone: "UTC", month: "short", [isShort ? "day" : "year"]: "numeric" };
  const format = new Intl.DateTimeFormat("en-GB", style);
  const times = Array.from({ length: days + 1 }, (_, day) => first + day * DAY_MS)
    .filter((time) => isShort || new Date(time).getUTCDate() === 1);
  return times.filter((_, index) => index % Math.ceil(times.length / most) === 0)
    .map((time) => [time, format.format(time)]);
}

/** A lettered flag for each day of each kind of event. The list under the chart has the same letters. */
function drawEvents({ svg, box, x }, events) {
  Object.values(events).forEach((days, kind) => {
    const cy = box.top + 10 + 17 * (kind % 8);
    for (const day of days) {
      const cx = Math.min(Math.max(x(Date.parse(day)), box.left), box.right);
      shape(svg, "path", { class: "event", d: `M${cx} ${cy}V${box.bottom}` });
      shape(svg, "circle", { class: "event", cx, cy, r: 8 });
      shape(svg, "text", { class: "event", x: cx, y: cy + 4, "text-anchor": "middle" }, String.fromCharCode(65 + (kind % 26)));
    }
  });
}

function drawHistory(frame, readings, start) {
  const xs = readings.recorded.map((_, index) => {
    const date = new Date(readings.first);
    const periods = index * readings.step + Math.floor(readings.step / 2); // a mean stands mid-span
    return readings.is_monthly ? date.setUTCMonth(date.getUTCMonth() + periods) : +date + periods * DAY_MS;
  });
  const plot = chart(frame, {
    height: 210, xs,
    title: "The meter's readings against what was expected and against similar meters",
    series: [readings.recorded, readings.expected, readings.peer_high],
    labels: dateLabels(xs[0], xs.at(-1), Math.floor(frame.width / 95)),
  });
  plot.band("peers", readings.peer_low, readings.peer_high);
  if (start > xs[0]) {
    const { top, bottom, right } = plot.box;
    const left = plot.x(Math.min(start, xs.at(-1)));
    shape(plot.behind, "rect", { class: "since", x: left, y: top, width: right - left, height: bottom - top });
    shape(plot.svg, "path", { class: "onset", d: `M${left} ${top - 4}V${bottom}` });
    shape(plot.svg, "text", { class: "note", x: Math.min(left, right - 16), y: top - 8, "text-anchor": "middle" }, "Likely start");
  }
  plot.line("expected", readings.expected);
  plot.line("recorded", readings.recorded);
  for (const at of readings.estimated.filter((at) => readings.recorded[at] !== null)) {
    shape(plot.svg, "circle", { class: "estimate", cx: plot.x(xs[at]), cy: plot.y(readings.recorded[at]), r: 3.5 });
  }
  drawEvents(plot, readings.events);
}

function drawDay(frame, { day_before: before, day_after: after }) {
  const plot = chart(frame, {
    height: 140,
    title: "Mean power through the day, in the four weeks before and after the likely start",
    xs: after.map((_, slot) => (slot * 24) / after.length),
    series: [before, after],
    labels: [0, 6, 12, 18].map((hour) => [hour, `${hour}:00`]),
  });
  plot.line("expected", before);
  plot.line("recorded", after);
}

function drawCurve(frame, { visits: xs, gains, chosen }) {
  const plot = chart(frame, {
    height: 190, xs, series: [gains],
    title: "Expected gain by number of visits",
    labels: ticks(0, xs.at(-1), 1).filter((at) => at <= xs.at(-1)).map((at) => [at, at.toLocaleString("en")]),
  });
  plot.line("recorded", gains);
  const [cx, cy] = [plot.x(chosen), plot.y(gains[xs.findIndex((at) => at >= chosen)])];
  shape(plot.svg, "circle", { cx, cy, r: 4.5 });
  shape(plot.svg, "text", { class: "note", x: Math.min(cx, plot.box.right - 16), y: cy - 9, "text-anchor": "middle" }, `${chosen} chosen`);
}
