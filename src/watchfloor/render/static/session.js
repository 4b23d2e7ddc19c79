// A session: bodies and further rows on demand, and following it while it runs.
import { $, $$, base, follow, make, markSeen, parse, showTimes } from "./common.js";

const { id, source, last } = $(".session").dataset;
const query = new URLSearchParams(location.search);
const list = $(".rows");
const REVISITED = 30; // A call's result and a reply's claims arrive after their row.
const position = (row) => Number(row.closest(".row").dataset.position);

async function part(name, parameters) {
  const answer = await fetch(new URL(`part/${name}?${new URLSearchParams({ id, source, ...parameters })}`, base));
  if (!answer.ok) throw new Error((await answer.json()).error);
  const element = parse(await answer.text());
  showTimes(element);
  return element;
}

const failure = (error) => make("p", { className: "notice warning body" }, `It could not be loaded: ${error.message}`);
const rows = (parameters) => part("rows", { show: query.get("show") ?? "", ...parameters });

async function fill(details) {
  if (!details.open || !details.dataset.view) return;
  const body = await part("event", { position: position(details), view: details.dataset.view }).catch(failure);
  $(":scope > .body", details)?.remove();
  details.append(body);
}

async function later(after, limit = 100) {
  const page = await rows({ after, limit });
  for (const row of $$(".row", page)) {
    const old = document.getElementById(row.id);
    const news = (each) => $$(".results, .claims", each).map((part) => part.textContent).join();
    if (!old) list.append(row);
    else if (news(old) !== news(row)) {
      if ($("details", old).open) $("details", row).open = true;
      old.replaceWith(row);
    }
    $("#no-rows")?.remove();
  }
  $("#later").hidden = !page.dataset.later;
  const state = page.dataset.state;
  if (state) $("#state").replaceChildren(make("span", { className: `mark ${state}` }, state));
}

let fetching = Promise.resolve();
let queued = false;

function catchUp() {
  if (queued || !$("#later").hidden) return;
  queued = true;
  fetching = fetching.then(async () => {
    queued = false;
    const atEnd = list.getBoundingClientRect().bottom < innerHeight + 60;
    const anchor = $$(".row", list).at(-REVISITED);
    const first = $(".row", list);
    await later(anchor ? position(anchor) : first ? position(first) - 1 : 0, 500).catch(() => {}); // The stream shows an outage.
    if (atEnd) $("#stream").scrollIntoView({ block: "nearest" });
  });
}

function start() {
  list.addEventListener("toggle", ({ target }) => fill(target), true);
  $$("details[open]", list).forEach(fill);
  list.addEventListener("click", async ({ target }) => {
    if (!target.matches(".whole")) return;
    const text = await part("event", { position: position(target), view: "text" }).catch(failure);
    $(".prose", target.parentElement).replaceWith(text);
    target.remove();
  });
  $("#earlier").addEventListener("click", async ({ target: button }) => {
    const first = $(".row", list);
    const top = first.getBoundingClientRect().top;
    button.disabled = true;
    const page = await rows({ before: position(first) }).catch((error) => make("div", {}, failure(error)));
    list.prepend(...page.children);
    Object.assign(button, { disabled: false, hidden: page.dataset.earlier === "" });
    scrollBy(0, first.getBoundingClientRect().top - top);
  });
  $("#later").addEventListener("click", () => later(position($$(".row", list).at(-1))).catch((error) => list.append(failure(error))));
  if (query.has("at")) $(".linked")?.scrollIntoView();
  else $("#stream").scrollIntoView({ block: "nearest" });

  let live = false;
  follow(
    ({ keys, changed }) => {
      const key = `/${id}`;
      if (key in changed) markSeen(id, parse(changed[key]).dataset.since);
      if (key in changed || (live && !keys.includes(key))) catchUp();
      live = keys.includes(key);
    },
    { whileHidden: false },
  );
}

markSeen(id, last);
if (list) start();
$("#copy")?.addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren($("#resume"));
  await navigator.clipboard?.writeText($("#resume").textContent).then(() => (target.textContent = "Copied"), () => {});
});
