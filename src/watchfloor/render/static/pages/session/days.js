// A divider before each day's first row. Days are cut in the reader's time zone, as the rows' own times are.
import { find, make } from "../../lib/dom.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

/** Give the rows in `list` their dividers, and take away those that are no longer right. */
export function divideDays(list) {
  const spare = new Set(list.querySelectorAll(":scope > .day"));
  let latestDay = null;

  for (const row of list.querySelectorAll(":scope > .row")) {
    const instant = new Date(find(".stamp time", row)?.dateTime);
    if (Number.isNaN(instant.getTime()) || instant.toDateString() === latestDay) continue;
    latestDay = instant.toDateString();

    const label = DAY.format(instant);
    const above = row.previousElementSibling;
    if (spare.has(above) && above.textContent === label) {
      spare.delete(above);
    } else {
      row.before(make("h2", { className: "day" }, label));
    }
  }
  for (const divider of spare) divider.remove();
}
