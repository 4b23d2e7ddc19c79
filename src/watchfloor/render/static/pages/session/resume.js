// The button that copies the command which resumes the session.
import { find } from "../../lib/dom.js";

/** The button may come later, when the column of facts is redrawn. */
export function startCopyButton() {
  find("#about").addEventListener("click", ({ target }) => {
    if (target.id === "copy") copyResumeCommand(target);
  });
}

/** The command is also selected, so that the reader can copy it where the page may not use the clipboard. */
async function copyResumeCommand(button) {
  const command = find("#resume");
  window.getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // The browser refused, or has no clipboard, as on plain HTTP from another machine.
  }
}
