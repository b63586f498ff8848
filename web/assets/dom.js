// Builds elements. Strings only ever become text nodes, and the page's policy forbids HTML strings outright.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

// put replaces an element's children. Arrays are flattened, and false and null are left out.
export function put(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child !== false && child != null && child !== ""),
  );
  return element;
}

// h("a.button", {href}, "text") makes an element. The attributes may be left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = fill(document.createElement(tag || "div"), attributes, rest);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// select makes a menu of values, or of [value, label] pairs.
export function select(attributes, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

// form calls submit with its fields' values, in place of leaving the page.
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h(`form${selector}`, { onsubmit }, ...children);
}
