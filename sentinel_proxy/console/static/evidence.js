// Why an entry came out as it did: the reason, the effects, the planted span, the judge's shares and the payload.

import { badge, fill, folding, h } from "./dom.js";
import { count } from "./format.js";
import { exact, mark, marked, prose, sentence } from "./text.js";

const SHARES = { on_task: "on task", off_task: "off task", injected: "injected", needs_more_context: "unsure" };
const STAKES = { grave: "withheld", serious: "ask" };
const SHOWN_AT_ONCE = 20000;
const NAMED_ARGUMENTS = 30;
const TARGETS_SHOWN = 6;

/** The word that colours an entry. */
export const toneOf = (entry) => entry.outcome || (entry.kind === "call" ? "waiting" : "");

/** All that is recorded with an entry. A brief one leaves out the text, for a place that already shows it. */
export function particulars(entry, { brief = false } = {}) {
  const { detail } = entry;
  if (entry.kind === "call") {
    const whole = folding(h("summary", "Payload"), () => payload(detail.arguments), entry.outcome === "ran");
    return h("div.evidence", reason(detail), answer(entry), findings(entry), whole);
  }
  return h(
    "div.evidence",
    !brief && detail.text && passage(detail),
    detail.concerns?.map((concern) => h("p.reason", sentence(concern.detail))),
    detail.sent && payload(detail.sent),
    detail.host && h("p.muted", "Host: ", exact(detail.host)),
    detail.by && h("p.muted", "By ", prose(detail.by)),
  );
}

export function reason({ reason, safer }) {
  return reason && h("p.reason", sentence(reason), safer && h("span.muted", " ", sentence(safer)));
}

export function findings({ detail, risk, drift }) {
  const { effects, span, evidence, shares, judge, ms } = detail;
  const numbers = `Risk ${risk.toFixed(2)} of 2 · drift ${drift.toFixed(2)} · ${judge && `${judge} · `}${ms}\u00a0ms`;
  const further = () => h("ul", evidence.map((line) => h("li", sentence(line))));
  const rows = {
    Intent: [intent(shares), h("p.muted", numbers)],
    Effects: effects.length > 0 && h("ul", effects.map(effect)),
    Source: span && [h("blockquote", mark(span)), h("p.muted", "Read in ", h("code", exact(span.origin)))],
    Also: evidence.length > 0 && folding(h("summary", count(evidence.length, "further finding")), further),
  };
  return h("dl.findings", Object.entries(rows).map(([name, value]) => value && [h("dt", name), h("dd", value)]));
}

/** Every argument, to the last character. */
export function payload(values) {
  const named = Object.entries(values);
  const blocks = (named.length > NAMED_ARGUMENTS ? [["all arguments", values]] : named).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    const lines = text.split("\n").length;
    const size = (lines > 5 || text.length > 300) && `${count(lines, "line")}, ${count(text.length, "character")}`;
    return [h("dt", h("span", exact(name)), h("span", size)), h("dd", long(text))];
  });
  return blocks.length ? h("dl.payload", blocks) : h("p.muted", "No arguments.");
}

function long(text) {
  const block = h("pre", { tabindex: text.length > 300 && 0 });
  const extend = (from, length) => {
    const left = text.length - from - length;
    const onclick = ({ target }) => {
      target.remove();
      extend(from + length, length * 4);
    };
    const further = left > 0 && h("button.link", { onclick }, `Show more: ${count(left, "character")} to go`);
    block.append(fill(new DocumentFragment(), exact(text.slice(from, from + length)), further));
  };
  extend(0, SHOWN_AT_ONCE);
  return block;
}

function answer({ outcome, detail: { by, note } }) {
  const who = by && [outcome === "withheld" ? "Blocked by " : "Allowed by ", prose(by), note ? ": " : "."];
  return (by || note) && h("p.answer", who, prose(note));
}

function effect({ kind, stakes, action, targets }) {
  const further = targets.length > TARGETS_SHOWN && ` and ${targets.length - TARGETS_SHOWN} more`;
  const named = targets.slice(0, TARGETS_SHOWN).map((target) => [" ", h("code", exact(target))]);
  const label = badge(kind.replace("_", " "), STAKES[stakes] ?? "");
  label.title = `Stakes: ${stakes}`;
  return h("li", label, " ", exact(action), named, further);
}

function intent(shares) {
  const parts = Object.keys(SHARES)
    .map((name) => ({ name, percent: Math.round(shares[name] * 100) }))
    .filter(({ percent }) => percent > 0);
  return [
    h("div.shares", parts.map(({ name, percent }) => h("span", { "data-share": name, "--share": percent }))),
    h("p.legend", parts.map(({ name, percent }) => h("span", { "data-share": name }, `${percent}% ${SHARES[name]}`))),
  ];
}

function passage({ text, spans = [] }) {
  const { nodes, missing } = marked(text, spans);
  const block = h("pre.passage", { tabindex: text.length > 300 && 0 }, nodes);
  const first = block.querySelector("mark");
  // The span may lie far down, and the block has no height until it is in the page.
  if (first) requestAnimationFrame(() => (block.scrollTop = first.offsetTop - 60));
  return [block, missing.map((span) => h("blockquote", mark(span)))];
}
