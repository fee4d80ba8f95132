// @ts-check
// Helpers that change the page in place. An element that is replaced loses its focus, its selection and any drag.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} parent @param {string} className */
export const partOf = (parent, className) => /** @type {HTMLElement} */ (parent.querySelector(`.${className}`));

/** @param {string} id */
export const fromTemplate = (id) =>
  /** @type {HTMLElement} */ (/** @type {HTMLTemplateElement} */ (byId(id)).content.children[0].cloneNode(true));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Gives parent these children, and moves none that is in its place. @param {Element} parent @param {Element[]} children */
export function setChildren(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

/** Gives parent so many children, and returns them. @param {Element} parent @param {number} count @param {() => HTMLElement} create */
export function keepChildren(parent, count, create) {
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(create());
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** Whether keys that go to this element are text. @param {EventTarget | null} target */
export const takesText = (target) => target instanceof Element && target.matches("textarea, [type=text]");
