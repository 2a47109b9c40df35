// SPDX-License-Identifier: GPL-2.0
// Building and updating the page. Text reaches it only as text nodes and attributes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} id
 * @returns {any}
 */
export function element(id) {
  return document.getElementById(id);
}

/**
 * @param {Child[]} children
 * @returns {Node[]}
 */
function nodesOf(children) {
  return children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
}

/**
 * @param {string} tag
 * @param {Record<string, any>} attributes and the properties `onclick` and `checked`
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick" || name === "checked") Object.assign(node, { [name]: value });
    else if (value !== undefined) node.setAttribute(name, String(value));
  }
  node.append(...nodesOf(children));
  return node;
}

/**
 * @param {any} old
 * @param {any} fresh a node of the same name
 */
function copyInto(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  if (old instanceof HTMLInputElement) old.checked = fresh.checked;
  patchChildren(old, [...fresh.childNodes]);
}

/**
 * @param {Element} parent
 * @param {Node[]} nodes
 */
function patchChildren(parent, nodes) {
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
  nodes.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else copyInto(old, node);
  });
}

/**
 * Change only what differs, so that the focus stays and a screen reader is told of nothing else.
 * If a control with a `data-key` has moved to another row, the focus goes with it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  patchChildren(parent, nodesOf(children));
  if (!key || document.activeElement?.getAttribute("data-key") === key) return;
  /** @type {HTMLElement | null} */ (parent.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus({ preventScroll: true });
}

/**
 * Put a reason in the place of a section's picture, and move the section to the foot of the page.
 * @param {HTMLElement} section with an `.absent` and a `.body`
 * @param {string} reason or ""
 * @returns {boolean} whether there is a picture
 */
export function setAbsent(section, reason) {
  const [absent, body] = /** @type {HTMLElement[]} */ ([".absent", ".body"].map((name) => section.querySelector(name)));
  patch(absent, [reason]);
  absent.hidden = !reason;
  body.hidden = Boolean(reason);
  section.classList.toggle("empty", Boolean(reason));
  return !reason;
}

/**
 * The clipboard's own interface is only for pages that come by HTTPS.
 * @param {HTMLElement} button
 * @param {string} label
 * @param {string} text
 */
export function copyText(button, label, text) {
  document.addEventListener("copy", (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  patch(button, [document.execCommand("copy") ? "Copied" : "Cannot copy"]);
  setTimeout(() => patch(button, [label]), 2000);
}

/**
 * @param {string} background
 * @returns {HTMLElement}
 */
export function swatch(background) {
  return make("span", { class: "swatch", style: `background: ${background}` });
}

/**
 * Let the browser paint and take input. Unlike a timer, this is not held back in a hidden tab.
 * @returns {Promise<void>}
 */
export function breathe() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
