// Finding and making elements.

/** The first element that matches, or null. */
export function find(selector, within = document) {
  return within.querySelector(selector);
}

/** An array of all the elements that match. */
export function findAll(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

/** A new element. Children that are strings become text, never markup. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A state told by word, shape and colour, as templates/components/marks.html draws it. */
export function makeMark(state, label) {
  return make("span", { className: `mark ${state}` }, label);
}

/** A line that stands out, as templates/components/notice.html draws it. */
export function makeWarning(text) {
  return make("p", { className: "notice warning" }, text);
}

/** The first element of some HTML. Give it only what the server has drawn, where all text is escaped. */
export function parseHtml(html) {
  return make("template", { innerHTML: html }).content.firstElementChild;
}
