// The audit: capture what the cards show, post it, and keep the latest reports in this browser.
import { $, $$, base, load, make, now, save } from "./common.js";

const HISTORY = "audits.v1";
const KEPT = 10;
const CAUSES = {
  behind: "The card was right when it was drawn, and the agent has moved on since.",
  wrong: "The card was wrong when it was drawn.",
  unknown: "The earlier value cannot be replayed, so the cause is unknown.",
};
const ACTIVITIES = [
  [/^(needs permission|has a question|(probably )?waiting)$/, "needs-input"],
  [/^(probably )?working$/, "working"],
  [/^((probably )?(idle|finished|failed)|waiting on its own task)$/, "idle"],
];
const reports = () => load(HISTORY, []).filter((report) => report?.summary && report.capture);

/** The values are read from the text on screen, so that a fault in drawing is found too. */
function read(card) {
  const element = (field) => $(`[data-field="${field}"]`, card);
  const text = (field) => element(field).textContent;
  // Pages drop control characters. The exact task stands in only if the text on screen is otherwise the same.
  const exact = JSON.parse(element("task").dataset.exact);
  const visible = (words) => (words ?? "").replace(/\x1b\[[0-9;?]*[@-~]|[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "");
  return {
    instance_id: card.dataset.id,
    display_name: text("display_name"),
    machine: card.dataset.machine || undefined,
    task: visible(exact) === visible(text("task")) ? exact : text("task") || null,
    presence: text("presence"),
    activity: ACTIVITIES.find(([words]) => words.test(text("activity")))?.[1] ?? text("activity"),
    lifecycle: text("lifecycle"),
    ledger_state: text("ledger_state") || null,
    updated_at: card.dataset.updated,
    source: card.dataset.source,
    cursor: card.dataset.cursor,
  };
}

function findingRow({ display_name, field, card, known, severity, explanation, cause }) {
  const values = severity === "mismatch" ? `: shown “${card ?? "nothing"}”, known “${known}”` : "";
  const why = make("span", { className: "sub" }, `${explanation} ${CAUSES[cause] ?? ""}`);
  return make(
    "tr",
    {},
    make("td", { className: "grow" }, make("strong", {}, display_name), `, ${field}${values}`, why),
    make("td", {}, make("span", { className: `mark ${severity}` }, cause ? `${severity}: ${cause}` : severity)),
  );
}

function remoteNote({ machine, cards, checked_at, summary }) {
  const own = summary && `Its own last audit, at ${new Date(checked_at).toLocaleString()}: ${summary.checked} checked, ${summary.mismatches} mismatched.`;
  return make("p", {}, `${cards} of the cards come from ${machine}, and can be checked only there. ${own || ""}`);
}

function open(...children) {
  $("#result").replaceChildren(...children);
  $("#report").hidden = false;
  $("#download").hidden = $("#reports").hidden = !reports().length;
}

function show(index) {
  const all = reports();
  const { summary, findings, authority_read_state: state, remote = [], not_compared = [], method = "" } = all[index];
  const label = (report) => `${new Date(report.checked_at).toLocaleString()}, ${report.summary.mismatches} mismatched`;
  $("#reports").replaceChildren(...all.map((report) => make("option", {}, label(report))));
  $("#reports").selectedIndex = index;
  const clear = !findings.length && state.ok;
  const tone = summary.mismatches ? "mismatch" : clear ? "verified" : "unverified";
  const counts = `${summary.checked} checked, ${summary.mismatches} mismatched, ${summary.unverified} unverified.`;
  open(
    make("p", {}, make("span", { className: `mark ${tone}` }, counts), clear && summary.checked ? " Every card checked matches a fresh read." : ""),
    state.ok ? "" : make("p", { className: "notice warning" }, `Not every source could be read: ${state.reason}`),
    findings.length ? make("table", { className: "list" }, make("tbody", {}, ...findings.map(findingRow))) : "",
    ...remote.map(remoteNote),
    make("p", { className: "sub" }, `Outside the comparison: ${not_compared.join(", ")}. ${method}`),
  );
  $("#history").hidden = false;
}

$("#audit").addEventListener("click", async ({ target: button }) => {
  button.disabled = true;
  const capture = {
    captured_at: new Date(now()).toISOString(),
    scene_generated_at: $("#cards").dataset.generated,
    cards: $$("#cards .card").map(read),
  };
  try {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(capture) };
    const answer = await fetch(new URL("api/audit", base), request);
    const report = await answer.json();
    if (!answer.ok) throw new Error(`status ${answer.status}: ${report.error}`);
    save(HISTORY, [report, ...reports()].slice(0, KEPT));
    show(0);
  } catch (error) {
    open(make("p", { className: "notice warning" }, `The audit could not be run (${error.message}).`));
  }
  button.disabled = false;
  $("#report-title").focus();
});

$("#download").addEventListener("click", () => {
  const report = reports()[Math.max(0, $("#reports").selectedIndex)];
  const href = URL.createObjectURL(new Blob([JSON.stringify(report, null, 2)], { type: "application/json" }));
  make("a", { href, download: `watchfloor-audit-${report.capture.captured_at.replace(/[:.]/g, "-")}.json` }).click();
  setTimeout(URL.revokeObjectURL, 1000, href);
});

$("#reports").addEventListener("change", ({ target }) => show(target.selectedIndex));
$("#history").addEventListener("click", () => (show(0), $("#report-title").focus()));
$("#close-report").addEventListener("click", () => (($("#report").hidden = true), $("#audit").focus()));
$("#history").hidden = !reports().length;
