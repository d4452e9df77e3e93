/* What crews type is kept in the browser's storage, under each visit's ticket, until it is cleared. */

const FINDING_COLUMNS = ["meter_id", "outcome", "visit_date", "recovered_kwh", "fraud_kind", "crew", "note", "ticket"];
const KEY_PREFIX = "etd finding ";
/** Findings that the browser refused to store. They last until the page is closed. */
const unstored = new Map();
let lastCrew = "";

/** Some browsers give a page that was opened from a file no storage at all. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function findingOf(ticket) {
  return unstored.get(ticket) ?? JSON.parse(storage()?.getItem(KEY_PREFIX + ticket) ?? "null");
}

function allFindings() {
  const keys = Object.keys(storage() ?? {}).filter((key) => key.startsWith(KEY_PREFIX));
  const tickets = new Set([...keys.map((key) => key.slice(KEY_PREFIX.length)), ...unstored.keys()]);
  return [...tickets].sort().map(findingOf);
}

function keep(finding) {
  try {
    storage().setItem(KEY_PREFIX + finding.ticket, JSON.stringify(finding));
    unstored.delete(finding.ticket);
  } catch {
    unstored.set(finding.ticket, finding);
  }
}

function forget(ticket) {
  storage()?.removeItem(KEY_PREFIX + ticket);
  unstored.delete(ticket);
}

function today() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

/** Fill a sheet's form with its finding, and keep every change to it. */
function connectForm(form, { meter_id, ticket, crew }) {
  const fields = form.elements;
  const showState = () => {
    const finding = findingOf(ticket);
    fields.visit_date.classList.toggle("blank", !fields.visit_date.value);
    form.querySelector(".saved").textContent =
      !finding ? "Entries are saved on this device as you type."
      : unstored.has(ticket) ? "This browser cannot save entries. Download the findings before you close the page."
      : finding.is_complete ? "Saved on this device. Download the findings to send them in."
      : "Saved, but not complete: it needs an outcome, a date, and the kWh as a plain number.";
  };
  fields.crew.defaultValue = crew;
  fields.visit_date.max = today();
  for (const [name, value] of Object.entries(findingOf(ticket) ?? {})) {
    if (fields[name]) fields[name].value = value;
  }
  form.addEventListener("input", ({ target }) => {
    if (target.name === "crew") lastCrew = target.value;
    if (target.name === "outcome") {
      fields.visit_date.value ||= today();
      fields.crew.value ||= lastCrew;
    }
    const typed = Object.fromEntries(new FormData(form));
    keep({ ...typed, meter_id, ticket, is_complete: form.checkValidity() });
    showState();
  });
  form.addEventListener("reset", (event) => {
    if (findingOf(ticket) && !confirm("Clear what was entered for this meter?")) return event.preventDefault();
    forget(ticket);
    setTimeout(showState); // the fields are emptied after this event
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  showState();
}

/** A quoted cell that a spreadsheet will not run, escaped as in etd/field/spreadsheet.py. */
function csvCell(text = "") {
  const safe = text.replaceAll("\r", "").replace(/(^|[;\t\n])('* *[=+\-@])/g, "$1'$2");
  return `"${safe.replaceAll('"', '""')}"`;
}

/** Save the complete findings as a file for `etd outcomes`, and name those that are left out. */
function download(findings, name) {
  const complete = findings.filter((finding) => finding.is_complete);
  const others = findings.filter((finding) => !finding.is_complete).map((finding) => finding.meter_id);
  if (others.length) alert(`Left out, because the entry is not complete: meter ${others.join(", ")}.`);
  else if (!complete.length) alert("Nothing has been entered yet. Open a meter's sheet to record a finding.");
  if (!complete.length) return;
  const rows = complete.map((finding) => {
    const row = { ...finding, recovered_kwh: finding.recovered_kwh.trim().replace(",", ".") };
    return FINDING_COLUMNS.map((column) => csvCell(row[column]));
  });
  const text = [FINDING_COLUMNS, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  for (const finding of complete) keep({ ...finding, is_sent: true });
}
