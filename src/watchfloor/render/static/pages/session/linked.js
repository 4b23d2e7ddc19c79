// Showing the row that the address links to: the words of a search hit, or the result of a check.
import { find, findAll, make } from "../../lib/dom.js";
import { openDetails, openRow } from "./insides.js";
import { query } from "./parts.js";
import { readingLine } from "./viewport.js";

const MIN_SHARED_WORDS = 2;
// The line of an open row sticks above its inside, and would cover a mark that is higher than this.
const STUCK_LINE_PIXELS = 60;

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
  if (top < readingLine() + STUCK_LINE_PIXELS || bottom > lowerEdge) mark.scrollIntoView({ block: "center" });
}

/** The output of a linked check scrolls by itself: to the line that decided it, or else to its end. */
function scrollToResult(row) {
  const output = find(".output", row);
  if (!output) return;
  const line = markDecidingLine(output, row.dataset.decidedBy);
  output.scrollTop = output.scrollHeight;
  if (line) {
    // The line goes to the middle, between what led up to it and what followed.
    const below = line.getBoundingClientRect().top - output.getBoundingClientRect().top;
    output.scrollTop += below - output.clientHeight / 2;
  }
  output.scrollIntoView({ block: "nearest" });
}

/**
 * Mark the last of the lines that share most words with `summary`, and give the mark. Null if none is like it.
 * A summary is no exact quote: it may join a count to the name of a test, or leave out the middle of a line.
 */
function markDecidingLine(output, summary) {
  const wanted = wordsOf(summary);
  const lines = output.textContent.split("\n");
  const likeness = lines.map((line) => [...wordsOf(line)].filter((word) => wanted.has(word)).length);
  const most = likeness.reduce((one, other) => Math.max(one, other));
  if (most === 0 || most < Math.min(MIN_SHARED_WORDS, wanted.size)) return null;

  const index = likeness.lastIndexOf(most);
  const mark = make("mark", { className: "deciding" }, lines[index]);
  const before = lines.slice(0, index).map((line) => `${line}\n`);
  const after = lines.slice(index + 1).map((line) => `\n${line}`);
  output.replaceChildren(before.join(""), mark, after.join(""));
  return mark;
}

function wordsOf(text) {
  return new Set(text.match(/\w+/g));
}
