// What the cards show, in the form that the audit takes.
// Values are read from the text on screen, and not from the stream, so that a fault in drawing is found too.
import { find, findAll } from "../../lib/dom.js";
import { now } from "../../lib/time.js";

// What each wording stands for, with or without "probably". `activity` in render/figures.py chooses the words.
const STATE_BY_WORDS = new Map([
  ["needs permission", { activity: "needs-input", need: "permission" }],
  ["has a question", { activity: "needs-input", need: "question" }],
  ["waiting", { activity: "needs-input" }],
  ["working", { activity: "working", need: null }],
  ["retrying", { activity: "working", need: null }],
  ["idle", { activity: "idle", need: null }],
  ["finished", { activity: "idle", need: "finished" }],
  ["failed", { activity: "idle", need: "failed" }],
  ["crashed", { activity: "idle", need: null }],
  ["suspended", { activity: "idle", need: null }],
  ["waiting on its own task", { activity: "idle", need: null }],
  ["unknown", { activity: "unknown", need: null }],
]);
const ASKING = ["permission", "question"];

// A terminal's colour or cursor code, such as ESC[1m; or one control character; or a turn of the writing direction.
const TERMINAL_CODE = /\x1b\[[0-9;?]*[@-~]/u;
const CONTROL_CHARACTER = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
const UNPRINTED = new RegExp(`${TERMINAL_CODE.source}|${CONTROL_CHARACTER.source}`, "gu");

/** Every card on the Floor and its entry in Needs you, as they stand at this moment. */
export function captureCards() {
  const cards = findAll("#cards .card");
  const keys = new Set(cards.map((card) => card.dataset.key));
  const entries = new Map(findAll("#needs li").map((entry) => [entry.dataset.key, entry]));
  const strays = [...entries.values()].filter((entry) => !keys.has(entry.dataset.key));
  return {
    captured_at: new Date(now()).toISOString(),
    scene_generated_at: find("#cards").dataset.generated,
    cards: cards.map((card) => captureCard(card, entries.get(card.dataset.key))),
    stray_entries: strays.map((entry) => ({
      instance_id: entry.dataset.id,
      display_name: find(".title", entry).textContent,
    })),
  };
}

function captureCard(card, entry) {
  const field = (name) => find(`[data-field="${name}"]`, card);
  return {
    instance_id: card.dataset.id,
    display_name: field("display_name").textContent,
    machine: card.dataset.machine || undefined,
    task: readTask(field("task")),
    presence: field("presence").textContent,
    ...readState(field("activity")),
    attention: readAttention(entry),
    lifecycle: field("lifecycle").textContent,
    ledger_state: field("ledger_state").textContent || null,
    updated_at: card.dataset.updated,
    source: card.dataset.source,
    cursor: card.dataset.cursor,
  };
}

/** Words that stand for no state are sent as they are, for the audit to compare. */
function readState(element) {
  const words = withoutDoubt(element);
  return STATE_BY_WORDS.get(words) ?? { activity: words };
}

/** The reason that an entry gives. One that the menu of machines hides still counts as there. */
function readAttention(entry) {
  if (!entry || (entry.hidden && !find("#machine")?.value)) return null;
  const words = withoutDoubt(find(".mark", entry));
  // "Probably waiting" does not say for what.
  if (words === "waiting" && ASKING.includes(entry.dataset.attention)) return entry.dataset.attention;
  return STATE_BY_WORDS.get(words)?.need ?? words;
}

function withoutDoubt(element) {
  return element.textContent.replace(/^probably /, "");
}

/**
 * A page drops control codes, so a task with a pasted ESC[1m would never match its record.
 * The exact task stands in for the text on screen, but only if such codes are all that they differ by.
 */
function readTask(element) {
  const shown = element.textContent;
  const exact = JSON.parse(element.dataset.exact);
  if (printed(exact ?? "") === printed(shown)) return exact;
  return shown || null;
}

function printed(text) {
  return text.replace(UNPRINTED, "");
}
