// Building elements. A string only ever becomes a text node, so nothing that an agent wrote can become markup.

const ICONS = {
  user: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM4.5 20.5a7.5 6 0 0 1 15 0",
  call: "m5 7 5 5-5 5M13 17h6",
  output: "M7 3h7l5 5v13H7zM14 3v5h5",
  reply: "M4 5h16v11H10l-4 4v-4H4z",
  control: "M4 8h16M4 16h16M9 5v6M15 13v6",
  judge: "M5 12h14m-5-5 5 5-5 5",
  traffic: "M4 8h15m-4-4 4 4-4 4M20 16H5m4-4-4 4 4 4",
  withheld: "m7 7 10 10M17 7 7 17",
  flagged: "M6 21V4h12l-3 4.5 3 4.5H6",
  waiting: "M9 6v12M15 6v12",
  allowed: "m5 13 4.5 4.5L19 7",
  pin: "M9 4h6v6l3 4H6l3-4zM12 14v7",
  back: "m14 6-6 6 6 6",
  theme: "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14.5h8",
};

/** An element. `tag` may carry classes, as in "p.muted". Children that are false, null or empty are left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElement(name), classes, rest);
}

export function svg(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", name), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

export function badge(label, tone = label) {
  return h("span.badge", { "data-tone": tone }, label);
}

/** What a view shows in place of its content. */
export function blank(title, ...more) {
  return h("div.blank", h("h2", title), ...more);
}

export function failure(error, retry) {
  return blank("This could not be loaded", h("p", error.message), h("button", { onclick: retry }, "Try again"));
}

/** A `details` element whose content is built when it first opens. */
export function folding(summary, content, open = false) {
  const details = h("details", { open }, summary);
  const build = () => details.open && details.children.length === 1 && details.append(content());
  details.addEventListener("toggle", build);
  build();
  return details;
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message[0].toUpperCase() + message.slice(1);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 5000);
}

/** An event handler that tells the operator if its work fails. */
export function action(work) {
  return (event) => {
    event.preventDefault();
    work(event).catch((error) => toast(error.message));
  };
}

function build(element, classes, rest) {
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}
