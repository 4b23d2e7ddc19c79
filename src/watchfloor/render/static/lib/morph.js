// Changing an element in place. Replacing it would lose the reader's focus, and close the details that they opened.

/** Make the node `shown` like `wanted`, keeping the nodes that both have. It takes `wanted` apart. */
export function morph(shown, wanted) {
  const isSameElement = shown.nodeType === Node.ELEMENT_NODE && shown.nodeName === wanted.nodeName;
  // An element with a digest may hold what was fetched for it, which stays for as long as the digest does.
  if (isSameElement && shown.dataset.digest && shown.dataset.digest === wanted.dataset.digest) return;
  if (isSameElement) {
    morphAttributes(shown, wanted);
    morphChildren(shown, wanted);
  } else if (!shown.isEqualNode(wanted)) {
    shown.replaceWith(wanted);
  }
}

function morphAttributes(shown, wanted) {
  // The server says only whether details are open at first. From then on that is the reader's doing.
  wanted.removeAttribute("open");
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

function morphChildren(shown, wanted) {
  const spare = [...shown.childNodes];
  const pairs = [...wanted.childNodes].map((child) => ({ child, kept: takeMatch(spare, child) }));
  for (const node of spare) node.remove();

  for (const [index, { child, kept }] of pairs.entries()) {
    const node = kept ?? child;
    const occupant = shown.childNodes[index] ?? null;
    // A node that is inserted loses the focus, even if it lands where it was.
    if (occupant !== node) shown.insertBefore(node, occupant);
    if (kept) morph(kept, child);
  }
}

/** Take from `candidates` the first node that plays the same part as `node`. Null if there is none. */
function takeMatch(candidates, node) {
  const part = partOf(node);
  const index = candidates.findIndex((candidate) => partOf(candidate) === part);
  if (index < 0) return null;
  const [match] = candidates.splice(index, 1);
  return match;
}

/** The part that a node plays among its siblings: its tag, with its key or else its first class, as in "P doing". */
function partOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const name = node.dataset.key ?? node.classList.item(0) ?? "";
  return `${node.nodeName} ${name}`;
}
