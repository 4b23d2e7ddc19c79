// What the cards show, in the form that the audit takes.
// Values are read from the text on screen, and not from the stream, so that a fault in drawing is found too.
import { find, findAll } from "../../lib/dom.js";
import { now } from "../../lib/time.js";

// The activity that each wording stands for. `activity` in render/figures.py chooses the words.
const ACTIVITY_BY_WORDS = new Map([
  ["needs permission", "needs-input"],
  ["has a question", "needs-input"],
  ["waiting", "needs-input"],
  ["probably waiting", "needs-input"],
  ["working", "working"],
  ["probably working", "working"],
  ["idle", "idle"],
  ["probably idle", "idle"],
  ["finished", "idle"],
  ["probably finished", "idle"],
  ["failed", "idle"],
  ["probably failed", "idle"],
  ["waiting on its own task", "idle"],
]);

// A terminal's colour or cursor code, such as ESC[1m; or one control character; or a turn of the writing direction.
const TERMINAL_CODE = /\x1b\[[0-9;?]*[@-~]/u;
const CONTROL_CHARACTER = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
const UNPRINTED = new RegExp(`${TERMINAL_CODE.source}|${CONTROL_CHARACTER.source}`, "gu");

/** Every card on the Floor, as it stands at this moment. */
export function captureCards() {
  return {
    captured_at: new Date(now()).toISOString(),
    scene_generated_at: find("#cards").dataset.generated,
    cards: findAll("#cards .card").map(captureCard),
  };
}

function captureCard(card) {
  const field = (name) => find(`[data-field="${name}"]`, card);
  return {
    instance_id: card.dataset.id,
    display_name: field("display_name").textContent,
    machine: card.dataset.machine || undefined,
    task: readTask(field("task")),
    presence: field("presence").textContent,
    activity: readActivity(field("activity")),
    lifecycle: field("lifecycle").textContent,
    ledger_state: field("ledger_state").textContent || null,
    updated_at: card.dataset.updated,
    source: card.dataset.source,
    cursor: card.dataset.cursor,
  };
}

/** Words that stand for no activity are sent as they are, for the audit to compare. */
function readActivity(element) {
  const words = element.textContent;
  return ACTIVITY_BY_WORDS.get(words) ?? words;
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
