/* The lists. The filter, the order and the open sheet live in the address, so reload and Back keep them. */

const FIRST_ROWS = 200;
const FILTERS = ["search", "field", "crew"];
const collator = new Intl.Collator("en", { numeric: true });
const sheetsOfList = readJson("lists");
const lists = [...document.querySelectorAll(".list")].map((section) => ({
  name: section.dataset.list,
  section,
  headings: [...section.querySelectorAll("th")],
  sheets: sheetsOfList[section.dataset.list],
  shown: [],
  rowLimit: FIRST_ROWS,
}));
const allSheets = lists.flatMap((list) => list.sheets);
const defaultFields = lists[0].headings.map((heading) => heading.dataset.field)
  .filter((field) => /^(meter_id|attribute|pattern)/.test(field));
for (const sheet of allSheets) sheet.pattern = [sheet.kind, sheet.is_random && "random check"].filter(Boolean).join(", ");

const readState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(changes) {
  return `#${new URLSearchParams(Object.entries({ ...readState(), ...changes }).filter(([, value]) => value))}`;
}

function change(changes) {
  history.replaceState(null, "", addressOf(changes));
  render();
}

function describeFilter({ search, field, crew }) {
  const place = field ? ` ${byId("field").selectedOptions[0]?.text.replace("In", "in")}` : "";
  const parts = [crew && `crew ${crew}`, search?.trim() && `“${search.trim()}”${place}`].filter(Boolean);
  return parts.length ? `filter: ${parts.join(", ")}` : "";
}

/** One crew's visits come in the order of its stops, unless another order was asked for. */
function selectSheets({ search = "", field, crew, sort = crew && "stop", order }) {
  const hasPhrase = phraseTest(allSheets, field ? [field] : defaultFields, search);
  const keyOf = (sheet) => (sort === "found" ? findingOf(sheet.ticket)?.outcome : sheet.order[sort] ?? sheet[sort]) ?? "";
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
  const sign = order === "descending" ? -1 : 1;
  for (const list of lists) {
    list.shown = list.sheets.filter((sheet) => (!crew || String(sheet.crew) === crew) && hasPhrase(sheet));
    if (sort) list.shown.sort((a, b) => sign * compare(keyOf(a), keyOf(b)) || a.stop - b.stop);
  }
}

function buildRow(sheet, headings) {
  const row = document.createElement("tr");
  for (const { className, textContent: title, dataset: { field } } of headings) {
    const cell = Object.assign(append(row, "td"), { className });
    if (field === "meter_id") append(cell, "a", sheet.meter_id).href = addressOf({ meter: sheet.meter_id });
    else cell.textContent = field === "found" ? findingOf(sheet.ticket)?.outcome ?? "" : sheet[field];
    if (/^(meter_id|attribute)/.test(field)) cell.classList.add("title");
    else cell.dataset.label = title;
    cell.classList.toggle("date", field === "start");
  }
  return row;
}

function showList({ section, headings, sheets, shown }, state, rowLimit) {
  section.querySelector("tbody").replaceChildren(...shown.slice(0, rowLimit).map((sheet) => buildRow(sheet, headings)));
  const count = `${shown.length.toLocaleString("en")} of ${sheets.length.toLocaleString("en")}`;
  section.querySelector(".shown").textContent = [count, describeFilter(state)].filter(Boolean).join(" · ");
  const more = section.querySelector(".more");
  more.hidden = shown.length <= rowLimit;
  more.textContent = `These are the first ${rowLimit}. Show all ${shown.length.toLocaleString("en")}`;
  for (const heading of headings) heading.ariaSort = heading.dataset.field === state.sort ? state.order : null;
}

function sheetHeading(sheet, filter) {
  const place = sheet.visit ? `Visit ${sheet.visit}` : "For a technician";
  return [place, sheet.crew && `crew ${sheet.crew}, stop ${sheet.stop}`, `plan ${about.plan}`, filter].filter(Boolean).join(" · ");
}

const openSheet = () => allSheets.find((sheet) => sheet.meter_id === readState().meter);

function neighbour(step) {
  const sheet = openSheet();
  const shown = lists.find((list) => list.shown.includes(sheet))?.shown ?? [];
  return shown[shown.indexOf(sheet) + step];
}

function showCurve(width) {
  const parent = byId("curve");
  if (parent) drawCurve({ parent, width: width ?? parent.clientWidth }, JSON.parse(parent.dataset.curve));
}

function render() {
  const state = readState();
  const sheet = openSheet();
  for (const name of FILTERS) {
    if (byId(name).value !== (state[name] ?? "")) byId(name).value = state[name] ?? "";
  }
  selectSheets(state);
  byId("overview").hidden = Boolean(sheet);
  byId("sheet-bar").hidden = !sheet;
  byId("sheets").replaceChildren();
  if (sheet) {
    addSheet(sheet, sheetHeading(sheet));
    byId("back").href = addressOf({ meter: "" });
    byId("previous").disabled = !neighbour(-1);
    byId("next").disabled = !neighbour(1);
    return;
  }
  for (const list of lists) showList(list, state, list.rowLimit);
  byId("download-others").hidden = !unsentOfOtherPlans().length;
  showCurve();
}

/** A page that a later plan replaced must not strand what was typed on it. */
function unsentOfOtherPlans() {
  const tickets = new Set(allSheets.map((sheet) => sheet.ticket));
  return allFindings().filter(({ ticket, is_sent }) => !is_sent && !tickets.has(ticket) && !ticket.includes(about.plan));
}

let printedList = "visits";
function preparePrint() {
  const state = readState();
  const list = lists.find(({ name }) => name === printedList);
  const filter = openSheet() ? "" : describeFilter(state);
  byId("sheets").replaceChildren();
  for (const other of lists) other.section.classList.toggle("screen-only", other !== list);
  showList(list, state, Infinity);
  showCurve(PRINTED_WIDTHS.curve);
  for (const sheet of openSheet() ? [openSheet()] : list.shown) addSheet(sheet, sheetHeading(sheet, filter), true);
}

/** Figures sort largest first, and text and counts from the start. A second click turns the order round. */
function sortBy(field) {
  const { sort, order } = readState();
  const isDescending = sort === field ? order === "ascending" : ["probability", "missing", "gain"].includes(field);
  change({ sort: field, order: isDescending ? "descending" : "ascending" });
}

for (const list of lists) {
  for (const heading of list.headings) heading.addEventListener("click", () => sortBy(heading.dataset.field));
  list.section.querySelector("tbody").addEventListener("click", ({ target }) => {
    if (getSelection().isCollapsed && !target.closest("a")) target.closest("tr")?.querySelector("a").click();
  });
  list.section.querySelector(".more").addEventListener("click", () => {
    list.rowLimit = Infinity;
    render();
  });
}
for (const name of FILTERS) byId(name).addEventListener("input", ({ target }) => change({ [name]: target.value }));
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => location.assign(addressOf({ meter: neighbour(step).meter_id })));
}
for (const button of document.querySelectorAll("[data-prints], #print-one")) {
  button.addEventListener("click", () => {
    printedList = button.dataset.prints ?? "visits";
    print();
  });
}
for (const button of document.querySelectorAll(".download")) {
  button.addEventListener("click", () => {
    download(allSheets.map((sheet) => findingOf(sheet.ticket)).filter(Boolean), `findings-${about.plan}`);
  });
}
byId("download-others").addEventListener("click", () => {
  download(unsentOfOtherPlans(), "findings-of-other-plans");
  render();
});
addEventListener("hashchange", ({ oldURL }) => {
  render();
  if (openSheet()) return scrollTo(0, 0);
  const left = new URLSearchParams(new URL(oldURL).hash.slice(1)).get("meter");
  [...document.querySelectorAll(".list a")].find((link) => link.textContent === left)?.focus();
});
addEventListener("beforeprint", preparePrint);
addEventListener("afterprint", () => {
  printedList = "visits";
  for (const list of lists) list.section.classList.remove("screen-only");
  render();
});
onNewWidth(render);
render();
