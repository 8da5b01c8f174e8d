// Building the page. Strings always go in as text, since names come from users' files.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

export function svgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** `choices` are pairs of a value and its label. */
export function fillSelect(select, choices) {
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
}

export function swatch(colour) {
  return element("i", { className: "swatch", style: { background: colour } });
}

export function tableRow(heading, cells) {
  const row = element("tr", {}, element("th", {}, heading));
  row.append(...cells.map((cell) => element("td", {}, ...[cell].flat())));
  return row;
}

/** Shows a message over the scene, or with "" takes it away. */
export function say(text) {
  Object.assign(byId("message"), { textContent: text, hidden: !text, onclick: () => say("") });
}
