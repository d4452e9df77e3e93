/* Case sheets. Each is built only while it is shown or printed, which keeps a long list quick. */

const PRINTED_WIDTHS = { history: 700, day: 230, curve: 280 };
const LEAST_WIDTH = 200;
const byId = (id) => document.getElementById(id);
const readJson = (id) => JSON.parse(byId(id).textContent);
const about = readJson("about");
let charts;

function append(parent, name, text = "") {
  return parent.appendChild(Object.assign(document.createElement(name), { textContent: text }));
}

function describeEvent(name, days) {
  return days.length <= 3 ? `${name}: ${days.join(", ")}` : `${name}: ${days.length} days, from ${days[0]} to ${days.at(-1)}`;
}

/** Add a sheet to the page. Charts are drawn at the width they get, so their text keeps its size. */
function addSheet(sheet, heading, isPrinted) {
  charts ??= new Map(readJson("charts"));
  const readings = { ...charts.get(sheet.meter_id), is_monthly: about.is_monthly };
  if (!sheet.is_suspected) readings.expected = null;
  const page = byId("sheets").appendChild(byId("sheet").content.firstElementChild.cloneNode(true));
  const period = about.is_monthly ? "month" : "day";
  const facts = {
    ...sheet,
    heading,
    unit: `kWh a ${period}` + (readings.step > 1 ? `, ${readings.step}-${period} means` : ""),
    expected_from: sheet.is_from_balance ? "Expected from the transformer's loss" : "Expected",
    peer_count: readings.peer_count,
    is_routine: !sheet.is_suspected,
    has_estimates: readings.estimated.length,
    has_expected: readings.expected,
    has_peers: readings.peer_low,
    has_day: sheet.is_suspected && readings.day_after,
    has_day_before: readings.day_before,
  };
  for (const node of page.querySelectorAll("[data-text]")) node.textContent = facts[node.dataset.text];
  for (const node of page.querySelectorAll("[data-if]")) node.hidden = !facts[node.dataset.if];
  page.querySelector(".stamp").classList.toggle("calm", facts.is_routine);
  for (const reason of sheet.reasons) append(page.querySelector(".reasons"), "li", reason);
  for (const [name, days] of Object.entries(readings.events)) append(page.querySelector(".events"), "li", describeEvent(name, days));
  connectForm(page.querySelector("form"), sheet);

  const frame = (name) => {
    const parent = page.querySelector(`.${name}`);
    return { parent, width: isPrinted ? PRINTED_WIDTHS[name] : Math.max(parent.clientWidth, LEAST_WIDTH) };
  };
  const start = /^\d/.test(sheet.start) ? Date.parse(sheet.start) : NaN;
  if (readings.recorded) drawHistory(frame("history"), readings, start);
  if (facts.has_day) drawDay(frame("day"), readings);
}

/** A phone's keyboard changes only the height, and must not rebuild the form that is being filled. */
function onNewWidth(redraw) {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width === innerWidth || matchMedia("print").matches) return;
    width = innerWidth;
    redraw();
  });
}
