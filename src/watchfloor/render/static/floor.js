// The Floor: cards that change in place, the strip of those that need you, and notifications.
import "./audit.js";
import { $, $$, follow, load, make, markSeen, parse, save, showTimes } from "./common.js";

const floor = $("#cards");
const cards = new Map($$(".card", floor).map((card) => [card.dataset.key, card]));
const URGENCY = { permission: 0, question: 0, failed: 1, finished: 2 };
const title = document.title;
let announced = null;

/** Make `old` like `fresh`, keeping the elements that stay, so that focus and open details survive. */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const slot = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((candidate) => slot(candidate) === slot(child));
    return [index < 0 ? null : unused.splice(index, 1)[0], child];
  });
  unused.forEach((node) => node.remove());
  pairs.forEach(([kept, child], index) => {
    if (old.childNodes[index] !== (kept ?? child)) old.insertBefore(kept ?? child, old.childNodes[index] ?? null);
    if (kept) morph(kept, child);
  });
}

/** A subagent goes under its parent. Any other new card goes to the end, so that nothing on screen moves. */
function arrange() {
  for (const card of cards.values()) {
    let head = card;
    for (let depth = 0; depth < 16 && cards.has(head.dataset.parent); depth++) head = cards.get(head.dataset.parent);
    if (!head.parentElement) floor.append(make("div", { className: "family" }, head));
    if (card.parentElement !== head.parentElement) head.parentElement.append(card);
  }
  const machine = $("#machine")?.value;
  for (const family of $$(".family", floor)) {
    const head = family.firstElementChild;
    if (!head) family.remove();
    else family.hidden = Boolean(machine) && (head.dataset.machine || "local") !== machine;
  }
  $("#latest").hidden = cards.size > 0;
}

function entry(card) {
  const { key, id, need, since } = card.dataset;
  const name = $("h3 a", card);
  const mark = $("header .mark", card);
  const item = make(
    "li",
    {},
    make("span", { className: mark.className }, mark.textContent),
    make("a", { className: "title", href: name.href }, name.textContent),
    make("span", { className: "what" }, $(".doing span", card).textContent),
    ...$$(".doing time", card).map((time) => time.cloneNode(true)),
    ...(URGENCY[need] ? [make("button", { ariaLabel: `Mark ${name.textContent} as seen` }, "Seen")] : []),
  );
  Object.assign(item.dataset, { key, id, need, since });
  return item;
}

function showNeeds() {
  const seen = load("seen", {});
  const needy = [...cards.values()]
    .filter(({ dataset }) => dataset.need && !(URGENCY[dataset.need] && seen[dataset.id] >= dataset.since))
    .sort(({ dataset: a }, { dataset: b }) => URGENCY[a.need] - URGENCY[b.need] || a.since.localeCompare(b.since));
  const items = needy.map(entry);
  const news = new Map(items.map((item) => [`${item.dataset.key} ${item.dataset.need} ${item.dataset.since}`, item]));
  if (announced && load("notify", false) && window.Notification?.permission === "granted") {
    for (const [tag, item] of news) {
      if (announced.has(tag)) continue;
      const words = `${$(".title", item).textContent}: ${$(".mark", item).textContent}`;
      new Notification(words, { body: $(".what", item).textContent, tag }).onclick = () => focus();
    }
  }
  announced = new Set(news.keys());
  morph($("#needs"), make("ul", { id: "needs", className: "needs" }, ...items));
  $("#nobody-waits").hidden = needy.length > 0;
  $("#needs-title").textContent = needy.length ? `Needs you (${needy.length})` : "Needs you";
  document.title = needy.length ? `(${needy.length}) ${title}` : title;
}

function update({ generated_at, warnings, keys, changed }) {
  const staying = new Set(keys);
  for (const [key, card] of cards) if (!staying.has(key)) (card.remove(), cards.delete(key));
  for (const [key, html] of Object.entries(changed)) {
    const fresh = parse(html);
    showTimes(fresh);
    if (cards.has(key)) morph(cards.get(key), fresh);
    else cards.set(key, fresh);
  }
  floor.dataset.generated = generated_at;
  $$("main > .notice.warning").filter((old) => warnings.includes(old.textContent)).forEach((old) => old.remove());
  $("#warnings").replaceChildren(...warnings.map((text) => make("p", { className: "notice warning" }, text)));
  arrange();
  showNeeds();
}

$("#needs").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  markSeen(target.parentElement.dataset.id, target.parentElement.dataset.since);
  showNeeds();
});
addEventListener("storage", showNeeds);

const machine = $("#machine");
if (machine) {
  machine.value = new URLSearchParams(location.search).get("machine") ?? "";
  machine.addEventListener("change", () => {
    history.replaceState(null, "", machine.value ? `?${new URLSearchParams({ machine: machine.value })}` : "./");
    arrange();
  });
}

const notify = $("#notify");
function showNotify(on) {
  const denied = window.Notification?.permission === "denied";
  const textContent = on ? "Notifications on" : denied ? "Notifications are blocked" : "Notify me";
  Object.assign(notify, { hidden: !window.Notification, ariaPressed: String(on), textContent });
}
notify.addEventListener("click", async () => {
  save("notify", notify.ariaPressed !== "true" && (await Notification.requestPermission()) === "granted");
  showNotify(load("notify", false));
});
showNotify(load("notify", false) && window.Notification?.permission === "granted");

showTimes(floor);
arrange();
showNeeds();
follow(update, { whileHidden: true });
