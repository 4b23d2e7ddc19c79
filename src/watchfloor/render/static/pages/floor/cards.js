// The cards of the Floor. They change in place, and are grouped in families: an agent with its subagents under it.
import { find, findAll, make, parseHtml } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { onRegionChange } from "../../lib/regions.js";
import { showTimes } from "../../lib/time.js";
import { showLatestDay } from "./latest.js";

// Parents come from records, and damaged ones may form a circle.
const MAX_FAMILY_DEPTH = 16;

const grid = find("#cards");
const cardsByKey = new Map(findAll(".card", grid).map((card) => [card.dataset.key, card]));

/** Arrange the cards that the page came with. */
export function startCards() {
  find('[data-region="machines"]').addEventListener("change", chooseMachine);
  onRegionChange("machines", showChosenMachine);
  showTimes(grid);
  showChosenMachine();
}

/** The element of every card, whether or not the menu of machines hides it. */
export function allCards() {
  return [...cardsByKey.values()];
}

/** Remove, alter and add cards as a change from the stream says. */
export function updateCards(change) {
  const staying = new Set(change.keys);
  for (const [key, card] of cardsByKey) {
    if (staying.has(key)) continue;
    card.remove();
    cardsByKey.delete(key);
  }

  for (const [key, html] of Object.entries(change.changed)) {
    const card = parseHtml(html);
    showTimes(card);
    if (cardsByKey.has(key)) {
      morph(cardsByKey.get(key), card);
    } else {
      cardsByKey.set(key, card);
    }
  }

  grid.dataset.generated = change.generated_at;
  arrange();
}

/** Show the chosen machine's cards, and put the choice in the address so that it outlasts a reload. */
function chooseMachine({ target }) {
  const machine = target.value;
  const address = machine ? `?${new URLSearchParams({ machine })}` : "./";
  history.replaceState(null, "", address);
  arrange();
}

/** Only the Floor of a team has the menu. A machine that the address names may not be in it yet, or any more. */
function showChosenMachine() {
  const menu = find("#machine");
  if (menu) {
    const named = new URLSearchParams(location.search).get("machine") ?? "";
    const isThisOne = named && named === menu.querySelector('[value="local"]').dataset.name;
    menu.value = isThisOne ? "local" : named;
    if (menu.selectedIndex < 0) menu.value = "";
  }
  arrange();
}

function arrange() {
  allCards().forEach(joinFamily);
  for (const family of findAll(".family", grid)) {
    const head = family.firstElementChild;
    if (head) {
      family.hidden = !isOfChosenMachine(head);
    } else {
      family.remove();
    }
  }
  showLatestDay(cardsByKey.size === 0);
}

/** A subagent goes under its parent. Any other new card goes to the end, so that nothing on screen moves. */
function joinFamily(card) {
  const head = headOfFamily(card);
  if (!head.parentElement) grid.append(make("div", { className: "family" }, head));

  const family = head.parentElement;
  if (card.parentElement !== family) family.append(card);
}

/** The card of the highest ancestor that has one, or else the card itself. */
function headOfFamily(card) {
  let head = card;
  for (let depth = 0; depth < MAX_FAMILY_DEPTH; depth++) {
    const parent = cardsByKey.get(head.dataset.parent);
    if (!parent) break;
    head = parent;
  }
  return head;
}

function isOfChosenMachine(card) {
  const chosen = find("#machine")?.value;
  if (!chosen) return true;
  const machine = card.dataset.machine || "local";
  return machine === chosen;
}
