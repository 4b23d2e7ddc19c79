// The audit's panel: it has the server check what the cards show, and keeps the latest reports in this browser.
import { find, make, makeMark, makeWarning } from "../../lib/dom.js";
import { serverUrl } from "../../lib/server.js";
import { load, save } from "../../lib/storage.js";
import { captureCards } from "./capture.js";

const REPORTS = "audits.v1";
const MAX_REPORTS = 10;
const DOWNLOAD_STARTS_WITHIN_MS = 1000;
const FIELDS_IN_WORDS = { attention: "its entry in Needs you", entry: "its entry in Needs you" };
const CAUSES = {
  behind: "The card was right when it was drawn, and the agent has moved on since.",
  wrong: "The card was wrong when it was drawn.",
  unknown: "The earlier value cannot be replayed, so the cause is unknown.",
};

const auditButton = find("#audit");
const historyButton = find("#history");
const downloadButton = find("#download");
const panel = find("#report");
const panelTitle = find("#report-title");
const reportMenu = find("#reports");

// The reports that the menu lists, in its order. The browser's own list moves on whenever another tab runs an audit.
let listedReports = [];

/** Make the audit's buttons work. */
export function startAudit() {
  auditButton.addEventListener("click", runAudit);
  downloadButton.addEventListener("click", downloadReport);
  reportMenu.addEventListener("change", showChosenReport);
  historyButton.addEventListener("click", () => {
    listReports(loadReports());
    panelTitle.focus();
  });
  find("#close-report").addEventListener("click", () => {
    panel.hidden = true;
    auditButton.focus();
  });
  historyButton.hidden = loadReports().length === 0;
}

// Running and keeping

/** The reports that this browser has kept, newest first. Whatever else stands in their place is passed over. */
function loadReports() {
  return load(REPORTS, []).filter((report) => report?.summary && report.capture);
}

async function runAudit() {
  auditButton.disabled = true;
  const capture = captureCards();
  try {
    const report = await fetchReport(capture);
    const reports = [report, ...loadReports()].slice(0, MAX_REPORTS);
    save(REPORTS, reports);
    listReports(reports);
  } catch (error) {
    showFailure(`The audit could not be run (${error.message}).`);
  }
  auditButton.disabled = false;
  panelTitle.focus();
}

async function fetchReport(capture) {
  const response = await fetch(serverUrl("api/audit"), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(capture),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`status ${response.status}: ${answer.error}`);
  return answer;
}

/** Download the report that is on screen. */
function downloadReport() {
  const report = chosenReport();
  const file = new Blob([JSON.stringify(report, null, 2)], { type: "application/json" });
  const url = URL.createObjectURL(file);
  const time = report.capture.captured_at.replace(/[:.]/g, "-");
  make("a", { href: url, download: `watchfloor-audit-${time}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_STARTS_WITHIN_MS);
}

// Showing

/** Put these reports in the menu, and show the first. */
function listReports(reports) {
  if (reports.length === 0) {
    showFailure("This browser has kept no report.");
    return;
  }
  listedReports = reports;
  reportMenu.replaceChildren(...reports.map(reportOption));
  historyButton.hidden = false;
  showChosenReport();
}

function chosenReport() {
  return listedReports[reportMenu.selectedIndex];
}

function showChosenReport() {
  openPanel(reportParts(chosenReport()), { hasReport: true });
}

function showFailure(text) {
  openPanel([makeWarning(text)], { hasReport: false });
}

function openPanel(parts, { hasReport }) {
  find("#result").replaceChildren(...parts);
  panel.hidden = false;
  downloadButton.hidden = !hasReport;
  reportMenu.hidden = !hasReport;
}

function reportOption(report) {
  return make("option", {}, `${localTime(report.checked_at)}, ${report.summary.mismatches} mismatched`);
}

/** The elements that tell a report, from the top down. */
function reportParts(report) {
  const { findings, authority_read_state: readState, remote = [], not_compared = [], method = "" } = report;
  const parts = [summaryLine(report)];
  if (!readState.ok) {
    parts.push(makeWarning(`Not every source could be read: ${readState.reason}`));
  }
  if (findings.length > 0) {
    const rows = make("tbody", {}, ...findings.map(findingRow));
    parts.push(make("table", { className: "list" }, rows));
  }
  parts.push(...remote.map(remoteLine));
  parts.push(make("p", { className: "sub" }, `Outside the comparison: ${not_compared.join(", ")}. ${method}`));
  return parts;
}

function summaryLine(report) {
  const { checked, mismatches, unverified } = report.summary;
  const verdict = verdictOf(report);
  const counts = `${checked} checked, ${mismatches} mismatched, ${unverified} unverified.`;
  const line = make("p", {}, makeMark(verdict, counts));
  if (verdict === "verified" && checked > 0) line.append(" Every card checked matches a fresh read.");
  return line;
}

/** A report is verified only if it has no finding at all, and every source could be read. */
function verdictOf(report) {
  if (report.summary.mismatches > 0) return "mismatch";
  if (report.findings.length > 0 || !report.authority_read_state.ok) return "unverified";
  return "verified";
}

function findingRow(finding) {
  const { display_name: name, field, card: shown, known, severity, explanation, cause } = finding;
  let subject = `, ${FIELDS_IN_WORDS[field] ?? field}`;
  if (severity === "mismatch") subject += `: shown “${shown ?? "nothing"}”, known “${known ?? "nothing"}”`;

  const why = make("span", { className: "sub" }, `${explanation} ${CAUSES[cause] ?? ""}`);
  const label = cause && cause !== "unknown" ? `${severity}: ${cause}` : severity;
  return make(
    "tr",
    {},
    make("td", { className: "grow" }, make("strong", {}, name), subject, why),
    make("td", {}, makeMark(severity, label)),
  );
}

/** What is known of the cards of another machine, which this one cannot check. */
function remoteLine({ machine, cards, checked_at: checkedAt, summary }) {
  const line = make("p", {}, `${cards} of the cards come from ${machine}, and can be checked only there. `);
  if (summary) {
    const counts = `${summary.checked} checked, ${summary.mismatches} mismatched`;
    line.append(`Its own last audit, at ${localTime(checkedAt)}: ${counts}.`);
  }
  return line;
}

function localTime(instant) {
  return new Date(instant).toLocaleString();
}
