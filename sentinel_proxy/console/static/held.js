// The approval cards. They stay in sight in every view, and never take the focus by themselves.

import { post } from "./api.js";
import { action, badge, folding, h, toast } from "./dom.js";
import { findings, payload, reason } from "./evidence.js";
import { byline, countdown } from "./format.js";
import { live, on } from "./live.js";
import { exact, prose } from "./text.js";

const root = document.getElementById("held");
// A click that was meant for whatever stood there a moment ago must not allow a call.
const SETTLING_MS = 600;
const HEADLINES = 4;
const HEADLINE_LENGTH = 120;
const DONE = {
  allow: "Allowed once.",
  allow_conversation: "Allowed for this conversation.",
  allow_always: "Allowed. The rule is listed under Rules.",
  block: "Blocked.",
};
const cards = new Map();

export function focus(selector) {
  root.querySelector(selector)?.focus();
}

function draw(held) {
  const ids = new Set(held.map((approval) => approval.id));
  const gone = [...cards.keys()].filter((id) => !ids.has(id));
  for (const id of gone) {
    cards.get(id).element.remove();
    cards.delete(id);
  }
  if (gone.length) cards.forEach((card) => card.settle());
  for (const approval of held.filter((each) => !cards.has(each.id))) {
    cards.set(approval.id, new Card(approval));
    root.append(cards.get(approval.id).element);
  }
  root.hidden = !held.length;
}

class Card {
  left = h("time", { title: "Withheld when this runs out" });
  note = h("input", { "aria-label": "Reason for blocking", placeholder: "Reason for a block (the model is told)" });
  buttons = {
    block: this.button("block", "Block"),
    allow: this.button("allow", "Allow once"),
    conversation: this.button("allow_conversation", "Allow for this conversation", "This effect, on this target"),
    always: this.button("allow_always", "Always allow", "This effect, on this target, in this project"),
  };

  constructor(approval) {
    const { entry } = (this.approval = approval);
    const { block, allow, conversation, always } = this.buttons;
    const warns = entry.verdict === "warn";
    const who = byline(entry, entry.thread && "sub-agent", entry.tool, `conversation ${entry.conversation.slice(0, 6)}`);
    // A tool with no command or path is summarised by its JSON, which the rows below show better.
    const headline = entry.summary.startsWith(`${entry.tool} {`) ? entry.tool : entry.summary;
    block.classList.toggle("danger", warns);
    allow.classList.toggle("primary", !warns);
    for (const lasting of [conversation, always]) lasting.classList.add("quiet");
    this.note.maxLength = 4000;
    this.note.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && block.click());
    this.element = h(
      "section.card",
      { "data-tone": entry.verdict, "aria-label": `Held call: ${entry.summary}` },
      h("header", { role: "alert" }, badge(entry.verdict), h("h2", warns ? "This looks harmful" : "Needs your approval")),
      this.left,
      h(
        "div.case",
        h("a.facts", { href: `#/conversations/${entry.conversation}` }, prose(who)),
        h("p.headline", exact(headline)),
        headlines(headline, entry.detail.arguments),
        reason(entry.detail),
        folding(h("summary", "Exact payload"), () => payload(entry.detail.arguments), !saysItAll(entry)),
        findings(entry),
      ),
      h(
        "footer",
        this.note,
        h("div.row", warns ? [block, allow] : [allow, block]),
        !entry.detail.protective && h("div.row", conversation, always),
      ),
    );
    this.tick();
    this.settle();
  }

  button(answer, label, title) {
    return h("button", { "data-answer": answer, title, onclick: action(() => this.answer(answer)) }, label);
  }

  async answer(answer) {
    this.element.inert = true;
    try {
      await post(`approvals/${this.approval.id}`, { answer, note: answer === "block" ? this.note.value : "" });
    } catch (error) {
      this.element.inert = false;
      throw error;
    }
    toast(DONE[answer]);
  }

  settle() {
    const disable = (disabled) => Object.values(this.buttons).forEach((button) => (button.disabled = disabled));
    disable(true);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => disable(false), SETTLING_MS);
  }

  tick() {
    const { expires, entry } = this.approval;
    const seconds = expires - live.skew - Date.now() / 1000;
    this.left.textContent = countdown(seconds);
    this.element.style.setProperty("--left", Math.max(0, seconds / (expires - entry.time)));
  }
}

/** The short arguments that the call's one line leaves out. */
function headlines(headline, values) {
  const short = Object.entries(values)
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)])
    .filter(([name, text]) => name.length + text.length <= HEADLINE_LENGTH && !headline.includes(text))
    .slice(0, HEADLINES);
  return short.length > 0 && h("dl.headlines", short.map(([name, text]) => [h("dt", exact(name)), h("dd", exact(text))]));
}

function saysItAll({ summary, detail }) {
  return Object.values(detail.arguments).every((value) => value === summary);
}

on("held", draw);
setInterval(() => cards.forEach((card) => card.tick()), 500);
