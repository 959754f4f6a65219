// Making elements. A string only ever becomes a text node or an attribute's value.

const present = (value) => value !== null && value !== undefined && value !== false && value !== "";

/** Makes an element from "tag.class.class", attributes if there are any, and children. */
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name === "style") for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and what is absent is skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

/** Puts a separator between the parts that are present. */
export function joined(parts, separator = " · ") {
  return parts.filter(present).flatMap((part, i) => (i ? [separator, part] : [part]));
}
