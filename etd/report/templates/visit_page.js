const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const list = byId("visits").tBodies[0];
const shownRows = () => [...list.rows].filter((row) => !row.hidden);
const sheetOf = (row) => data.sheets[row.dataset.visit - 1];
const openRow = () => [...list.rows].find((row) => location.hash === `#visit-${row.dataset.visit}`);

function append(parent, name, text = "") {
  return parent.appendChild(Object.assign(document.createElement(name), { textContent: text }));
}

function buildSheet(sheet) {
  const page = byId("sheet").content.firstElementChild.cloneNode(true);
  const { chart: readings } = sheet;
  const period = readings.is_monthly ? "month" : "day";
  const facts = {
    ...sheet,
    unit: `kWh a ${period}` + (readings.step > 1 ? `, ${readings.step}-${period} means` : ""),
    peer_count: readings.peer_count,
    is_routine: !sheet.is_suspected,
    has_past: readings.expected,
    has_peers: readings.peer_low,
    has_day: readings.day_after,
    has_day_before: readings.day_before,
  };
  for (const node of page.querySelectorAll("[data-text]")) node.textContent = facts[node.dataset.text];
  for (const node of page.querySelectorAll("[data-if]")) node.hidden = !facts[node.dataset.if];
  for (const [name, text] of sheet.attributes.filter(([, text]) => text)) {
    const pair = append(page.querySelector(".attributes"), "div");
    append(pair, "dt", name);
    append(pair, "dd", text);
  }
  for (const reason of sheet.reasons.split(/(?<=\.) (?=[A-Z0-9])/)) append(page.querySelector("ul"), "li", reason);
  const start = /^\d/.test(sheet.start) ? Date.parse(sheet.start) : NaN;
  if (readings.recorded) drawHistory(page.querySelector(".history"), readings, start);
  if (readings.day_after) drawDay(page.querySelector(".day"), readings);
  return page;
}

function neighbour(step) {
  const rows = shownRows();
  return rows[rows.indexOf(openRow()) + step];
}

function go(row) {
  if (row) location.hash = `visit-${row.dataset.visit}`;
}

/** Sheets are built only while shown or printed, which keeps a long list quick. */
let lastOpened;
function route() {
  const row = openRow();
  byId("overview").hidden = Boolean(row);
  byId("sheet-bar").hidden = !row;
  byId("sheets").replaceChildren(...(row ? [buildSheet(sheetOf(row))] : []));
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
  if (row) scrollTo(0, 0);
  else lastOpened?.querySelector("a").focus();
  lastOpened = row;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  for (const row of list.rows) {
    const { reasons, attributes } = sheetOf(row);
    const cells = [...row.cells].map((cell) => cell.textContent);
    const text = [...cells, reasons, ...attributes.map(([, value]) => value)].join("\n").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  byId("shown").textContent = `${shownRows().length} of ${list.rows.length} shown`;
}

/** Numbers sort largest first and text from A; a second click turns the order round. */
function sortBy(heading) {
  const isNumber = heading.classList.contains("number");
  const order = heading.getAttribute("aria-sort") ?? (isNumber && heading.cellIndex ? "ascending" : "descending");
  const sign = order === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [isNumber ? Number(cell.dataset.value) || 0 : cell.textContent, row];
  });
  body.append(...keyed.sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row));
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
list.addEventListener("click", (event) => {
  if (getSelection().isCollapsed && !event.target.closest("a")) go(event.target.closest("tr"));
});
byId("search").addEventListener("input", search);
byId("previous").addEventListener("click", () => go(neighbour(-1)));
byId("next").addEventListener("click", () => go(neighbour(1)));
for (const id of ["print-all", "print-one"]) byId(id)?.addEventListener("click", () => print());
addEventListener("hashchange", route);
addEventListener("afterprint", route);
addEventListener("beforeprint", () => {
  if (!openRow()) byId("sheets").replaceChildren(...shownRows().map((row) => buildSheet(sheetOf(row))));
});
drawCurve(byId("curve"), data);
search();
route();
