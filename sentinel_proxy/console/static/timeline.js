// The steps of a conversation in order, with sub-agents indented and a line from each planted span to its call.

import { badge, fill, folding, h, icon, svg } from "./dom.js";
import { particulars, toneOf } from "./evidence.js";
import { clock, count } from "./format.js";
import { exact, prose } from "./text.js";

const SHORT_TEXT = 700;
const PREVIEW = 120;
const MARKED = ["waiting", "withheld", "allowed", "flagged"];
const THREAD_HUES = 4;

export class Timeline {
  list = h("ol.steps");
  lines = svg("svg.traces", { "aria-hidden": "true" });
  element = h("div.timeline", this.list, this.lines);
  steps = new Map();
  observer = new ResizeObserver(() => this.trace());

  constructor() {
    this.observer.observe(this.list);
    this.list.addEventListener("scroll", () => this.trace(), true);
  }

  close() {
    this.observer.disconnect();
  }

  /** Steps that are already there stay as they are, open or closed. */
  draw(entries) {
    const kept = (entry, before) => this.steps.get(entry.id) ?? { entry, element: step(entry, before) };
    const steps = new Map(entries.map((entry, index) => [entry.id, kept(entry, entries[index - 1])]));
    for (const [id, { element }] of this.steps) if (!steps.has(id)) element.remove();
    this.steps = steps;
    const threads = [];
    let previous = "";
    let next = this.list.firstChild;
    for (const { entry, element } of steps.values()) {
      if (element === next) next = next.nextSibling;
      else this.list.insertBefore(element, next);
      if (entry.thread) {
        const number = threads.indexOf(entry.thread) + 1 || threads.push(entry.thread);
        element.dataset.hue = number % THREAD_HUES;
        element.dataset.thread = entry.thread === previous ? "" : `Sub-agent ${number}`;
      }
      previous = entry.thread;
    }
    this.trace();
  }

  reveal(id) {
    const { element } = this.steps.get(id);
    element.querySelector("details").open = true;
    element.scrollIntoView({ block: "center" });
    element.querySelector("summary").focus({ preventScroll: true });
  }

  trace() {
    const frame = this.element.getBoundingClientRect();
    const paths = [];
    for (const { entry, element } of this.steps.values()) {
      const source = entry.outcome !== "ran" && this.steps.get(entry.detail.span?.entry)?.element;
      if (!source) continue;
      const from = origin(source, entry.detail.span);
      const to = element.querySelector("summary").getBoundingClientRect();
      const [x, edge] = [source.getBoundingClientRect().right - frame.left, frame.width - 10];
      const [y1, y2] = [from - frame.top, to.top + to.height / 2 - frame.top];
      const route = `M${x} ${y1}H${edge - 8}q8 0 8 8V${y2 - 8}q0 8-8 8H${x + 3}m5-4-5 4 5 4`;
      paths.push(svg("circle", { cx: x, cy: y1, r: 3.5 }), svg("path", { d: route }));
    }
    fill(this.lines, paths);
  }
}

/** The height at which a span is seen in its output: its mark, or the nearest edge if that is scrolled away. */
function origin(source, span) {
  const marks = source.querySelector("details").open ? [...source.querySelectorAll("mark")] : [];
  const mark = marks.find((each) => each.dataset.span === span.text.slice(0, 80)) ?? marks[0];
  const box = (mark ?? source.querySelector("summary")).getBoundingClientRect();
  const frame = mark?.parentElement.getBoundingClientRect() ?? box;
  return Math.min(Math.max(box.top + box.height / 2, frame.top + 8), frame.bottom - 8);
}

function step(entry, before) {
  const tone = toneOf(entry);
  const dot = h("span.dot", icon(MARKED.includes(tone) ? tone : entry.kind));
  const body = (BODIES[entry.kind] ?? note)(entry, before);
  return h("li.step", { "data-kind": entry.kind, "data-tone": tone }, dot, body);
}

const time = (entry) => h("time", clock(entry.time));

function speech(entry) {
  const { text } = entry.detail;
  const body = h("p.speech", prose(text.length > SHORT_TEXT ? `${text.slice(0, SHORT_TEXT)}… ` : text));
  if (text.length > SHORT_TEXT) body.append(h("button.link", { onclick: () => fill(body, prose(text)) }, "Show all"));
  const who = h("b", entry.kind === "user" ? "User" : "Agent");
  const head = h("div.line", who, entry.outcome && badge(entry.outcome), time(entry));
  return h("div.body", head, body, entry.outcome && particulars(entry, { brief: true }));
}

function call(entry) {
  const tone = toneOf(entry);
  const named = !entry.summary.startsWith(entry.tool) && h("span.tool", exact(entry.tool));
  const head = h("summary.line", h("code", exact(entry.summary)), named, tone !== "ran" && badge(tone), time(entry));
  return h("div.body", folding(head, () => particulars(entry), ["withheld", "observed"].includes(tone)));
}

function output(entry, before) {
  const { length, level, text } = entry.detail;
  // Right below its call, an output needs no introduction.
  const plain = !entry.outcome && before?.kind === "call" && before.summary === entry.summary;
  const start = prose(text.trim().split("\n", 1)[0].slice(0, PREVIEW) || "No output");
  const head = h(
    "summary.line",
    h("span.what", plain ? h("code", start) : [entry.tool ? "Output of " : "Read ", h("code", exact(entry.summary))]),
    h("span.tool", count(length, "character")),
    entry.outcome ? badge("planted instructions", "flagged") : level === "trusted" && badge("trusted"),
    time(entry),
  );
  return h("div.body", folding(head, () => particulars(entry), Boolean(entry.outcome)));
}

function note(entry) {
  const { by, sent } = entry.detail;
  const parts = [h("span.what", prose(entry.summary)), by && h("span.tool", "by ", prose(by)), time(entry)];
  return h("div.body", sent ? folding(h("summary.line", parts), () => particulars(entry)) : h("div.line", parts));
}

const BODIES = { user: speech, reply: speech, call, output };
