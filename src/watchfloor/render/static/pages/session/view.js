// Redrawing a view other than the transcript, such as the outcome. The server draws it whole.
import { find } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { paced } from "./pacing.js";
import { fetchPart, session } from "./parts.js";

/** Show what is new. False if that was left for another call. */
export const refreshView = paced(async () => {
  morph(find("#view"), await fetchPart("view", { view: session.view }));
});
