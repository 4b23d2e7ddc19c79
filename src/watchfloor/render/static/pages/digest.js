// The Digest page: the button that copies it as Markdown.
import { find } from "../lib/dom.js";

async function copyMarkdown({ target: button }) {
  const text = find("#as-markdown pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // The browser refused, or has no clipboard, as on plain HTTP from another machine. The reader can copy it.
    find("#as-markdown").open = true;
    window.getSelection().selectAllChildren(text);
    text.scrollIntoView();
  }
}

find("#copy")?.addEventListener("click", copyMarkdown);
