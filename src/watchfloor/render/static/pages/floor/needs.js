// The list of agents that need the reader, and their number in the tab's title. It is made from the cards.
import { find, findAll, make } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { loadSeen, markSeen } from "../../lib/storage.js";
import { allCards } from "./cards.js";
import { announce } from "./notifications.js";

// The server ranks the cards that need the reader. At this rank the agent cannot go on without an answer.
const MOST_URGENT = 0;

const list = find("#needs");
const titleWithoutCount = document.title;

/** Draw the list, and keep it in step with what the reader marks as seen, in this tab or another. */
export function startNeeds() {
  list.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    const { id, since } = target.parentElement.dataset;
    markSeen(id, since);
    showNeeds();
  });
  window.addEventListener("storage", showNeeds);
  showNeeds();
}

/** Draw the list from the cards as they stand, and announce what is new in it. */
export function showNeeds() {
  const seen = loadSeen();
  const cards = allCards().filter((card) => needsReader(card, seen));
  cards.sort(byUrgencyThenAge);

  announce(cards.map(notificationOf));
  morph(list, make("ul", { id: "needs", className: "needs" }, ...cards.map(makeEntry)));
  showCount(cards.length);
}

function needsReader(card, seen) {
  const { id, since, urgency } = card.dataset;
  if (urgency === "") return false;
  const wasSeen = seen[id] >= since;
  return !(wasSeen && canBeMarkedSeen(card));
}

/** A turn that has ended needs only to be seen. A question stays in the list until it is answered. */
function canBeMarkedSeen(card) {
  return urgencyOf(card) > MOST_URGENT;
}

function urgencyOf(card) {
  return Number(card.dataset.urgency);
}

function byUrgencyThenAge(first, second) {
  const difference = urgencyOf(first) - urgencyOf(second);
  if (difference !== 0) return difference;
  return first.dataset.since.localeCompare(second.dataset.since);
}

/** The elements of a card that say who needs the reader, in what state, and for what. */
function partsOf(card) {
  return {
    link: find("h3 a", card),
    mark: find("header .mark", card),
    doing: find(".doing span", card),
  };
}

function makeEntry(card) {
  const { link, mark, doing } = partsOf(card);
  const entry = make(
    "li",
    {},
    make("span", { className: mark.className }, mark.textContent),
    make("a", { className: "title", href: link.href }, link.textContent),
    make("span", { className: "what" }, doing.textContent),
    ...findAll(".doing time", card).map((time) => time.cloneNode(true)),
  );
  if (canBeMarkedSeen(card)) {
    entry.append(make("button", { ariaLabel: `Mark ${link.textContent} as seen` }, "Seen"));
  }
  const { key, id, need, since } = card.dataset;
  Object.assign(entry.dataset, { key, id, need, since });
  return entry;
}

/** The tag holds the time, so that an agent's second question is announced as well as its first. */
function notificationOf(card) {
  const { link, mark, doing } = partsOf(card);
  const { key, need, since } = card.dataset;
  return {
    tag: `${key} ${need} ${since}`,
    title: `${link.textContent}: ${mark.textContent}`,
    body: doing.textContent,
  };
}

function showCount(count) {
  const anybodyWaits = count > 0;
  find("#nobody-waits").hidden = anybodyWaits;
  find("#needs-title").textContent = anybodyWaits ? `Needs you (${count})` : "Needs you";
  document.title = anybodyWaits ? `(${count}) ${titleWithoutCount}` : titleWithoutCount;
}
