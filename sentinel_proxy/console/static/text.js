// Text from agents, with every character that would be hidden, or would reorder others, shown as a chip.

import { h } from "./dom.js";

const HIDDEN = /[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]+/gv;
const TAGS = /^[\u{E0020}-\u{E007F}]+$/u;
const EMOJI_GLUE = /(?<=\p{Extended_Pictographic})\uFE0F?(?:\u200D(?=\p{Extended_Pictographic}))?/gu;
const NAMED_IN_A_RUN = 4;
const TAG_OFFSET = 0xe0000;

/** Nodes for a text, character for character. */
export function exact(text) {
  const nodes = [];
  let done = 0;
  for (const run of text.matchAll(HIDDEN)) {
    nodes.push(text.slice(done, run.index), h("span.unseen", { title: "Invisible characters" }, spelled(run[0])));
    done = run.index + run[0].length;
  }
  return [...nodes, text.slice(done)];
}

/** The same for text that is only read, where line ends and the joints of emoji are no news. */
export function prose(text) {
  return exact(text.replaceAll("\r\n", "\n").replace(EMOJI_GLUE, ""));
}

/** One of the guard's own sentences, in which backticks enclose code. */
export function sentence(text) {
  const whole = text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
  return whole.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", exact(part)) : exact(part)));
}

/** A text with passages marked in it, and the passages that it does not hold word for word. */
export function marked(text, spans) {
  const places = spans.map((span) => ({ span, start: text.indexOf(span.text) }));
  const nodes = [];
  let done = 0;
  for (const { span, start } of places.filter((each) => each.start >= 0).sort((a, b) => a.start - b.start)) {
    const from = Math.max(start, done);
    const end = Math.max(start + span.text.length, done);
    nodes.push(prose(text.slice(done, from)), end > from && mark(span, text.slice(from, end)));
    done = end;
  }
  const missing = places.filter((each) => each.start < 0).map((each) => each.span);
  return { nodes: [...nodes, prose(text.slice(done))], missing };
}

export function mark(span, text = span.text) {
  return h("mark", { "data-tone": span.flagged ? "flagged" : "ask", "data-span": span.text.slice(0, 80) }, prose(text));
}

function spelled(run) {
  const codes = Array.from(run, (character) => character.codePointAt(0));
  // Tag characters mirror ASCII, and a model reads them.
  if (TAGS.test(run)) return `hidden: ${codes.map((code) => String.fromCodePoint(code - TAG_OFFSET)).join("")}`;
  const names = codes.slice(0, NAMED_IN_A_RUN).map((code) => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`);
  return names.join(" ") + (codes.length > NAMED_IN_A_RUN ? ` and ${codes.length - NAMED_IN_A_RUN} more` : "");
}
