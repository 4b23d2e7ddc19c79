// Showing the row that the address links to: the words of a search hit, or the result of a check.
import { find, findAll } from "../../lib/dom.js";
import { openDetails, openRow } from "./insides.js";
import { query } from "./parts.js";
import { readingLine } from "./viewport.js";

/** Open the linked row, and scroll to what the link is about. */
export async function showLinkedRow(row) {
  row.scrollIntoView();
  await openRow(row);
  const mark = query.get("q") ? await revealBestMark(row) : null;
  row.scrollIntoView();
  if (mark) {
    scrollToMark(mark);
  } else if (row.matches(".check")) {
    scrollToResult(row);
  }
}

/** A word may stand only in the raw record, as that of a command's description or of a link's address does. */
async function revealBestMark(row) {
  const inText = findAll(":is(.prose, .input, .diff, .output) mark", row);
  if (inText.length > 0) return longest(inText);

  const raw = find("details.raw", row);
  if (raw) await openDetails(raw);
  const mark = longest(findAll("mark", row));
  if (mark) mark.closest("details").open = true;
  return mark;
}

/** The first of the longest marks, so that a phrase wins over its single words. Undefined if there are none. */
function longest(marks) {
  return marks.toSorted((one, other) => other.textContent.length - one.textContent.length).at(0);
}

/** The row's head stays in sight if the mark is near enough to it. */
function scrollToMark(mark) {
  // The output of a check scrolls by itself, and then this is needed even for a mark that lies within the window.
  mark.scrollIntoView({ block: "nearest" });
  const { top, bottom } = mark.getBoundingClientRect();
  const lowerEdge = window.innerHeight * 0.8;
  if (top < readingLine() || bottom > lowerEdge) mark.scrollIntoView({ block: "center" });
}

/** A check's summary stands at the end of its output, which in a linked row scrolls by itself. */
function scrollToResult(row) {
  const output = find(".output", row);
  if (!output) return;
  output.scrollTop = output.scrollHeight;
  output.scrollIntoView({ block: "nearest" });
}
