// On every page: times, the search key, filters, and how far the index is.
import { $, $$, base, showTimes } from "./common.js";

showTimes();
setInterval(() => document.hidden || showTimes(document, 'time:is([data-style="for"], [data-style="age"])'), 1000);

// The server cuts days in this browser's zone. A page that was drawn without knowing it is asked for again.
const cookie = `watchfloor_tz=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`;
if (!document.cookie.split("; ").includes(cookie)) {
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  const cutsDays = $("[data-zone]") || $$('input[type="date"]').some((input) => input.value);
  if (cutsDays && document.cookie.includes(cookie)) location.reload();
}

addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    $("#find").focus();
  }
});

// Empty fields are left out of the address, except an emptied start date, which turns the Debt page's default off.
$(".filters")?.addEventListener("formdata", ({ formData, target }) => {
  for (const [name, value] of [...formData]) {
    if (!value && !(name === "since" && target.action.endsWith("/debt"))) formData.delete(name);
  }
});

const log = $(".log");
if (log) log.scrollTop = log.scrollHeight;

async function watchIndex(notice) {
  const status = await fetch(new URL("api/status", base)).then((answer) => answer.json(), () => null);
  if (status?.index?.sessions_ready) {
    // Only a list that nobody has touched is replaced unasked.
    if ($("#cards, .session") || scrollY || document.activeElement !== document.body) {
      notice.replaceChildren("All records are read now. Reload to see them all.");
      notice.hidden = Boolean($("#cards .card, .session"));
    } else location.reload();
    return;
  }
  if (status?.index) Object.assign($("progress", notice), { max: status.index.bytes_total || 1, value: status.index.bytes_done });
  setTimeout(watchIndex, 500, notice);
}
if ($("#indexing")) watchIndex($("#indexing"));
