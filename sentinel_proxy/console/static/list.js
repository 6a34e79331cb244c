// The list of conversations, and which of them is open.

import { get } from "./api.js";
import { action, badge, failure, fill, h } from "./dom.js";
import { ago, byline, count } from "./format.js";
import { live, on } from "./live.js";
import { prose } from "./text.js";

const root = document.getElementById("list");
const LISTED = 200;
let conversations = [];
let room = LISTED;
let more = false;
let loaded = false;
let chosen = "";
let open = () => {};
/** Rows are kept while they look the same, so that a click or the focus outlives an update. */
let rows = new Map();

export const titleOf = (conversation) => prose(conversation.title || "Untitled conversation");
export const onChoice = (listener) => (open = listener);

/** Opens a conversation: the one named, else the one that was open, else the newest. */
export function choose(id) {
  chosen = id || chosen || (conversations[0]?.id ?? "");
  if (chosen || loaded) open(chosen);
  if (loaded) draw();
}

export function move(by) {
  const next = conversations[conversations.findIndex((each) => each.id === chosen) + by];
  if (!next) return;
  location.hash = `#/conversations/${next.id}`;
  rows.get(next.id).element.scrollIntoView({ block: "nearest" });
}

async function load(before = 0) {
  const page = await get("conversations", { before });
  if (before) room += page.conversations.length;
  more = page.more;
  loaded = true;
  merge(page.conversations);
}

function reload() {
  conversations = [];
  load().catch((error) => fill(root, failure(error, reload)));
}

function merge(changed) {
  const byId = new Map([...conversations, ...changed].map((each) => [each.id, each]));
  more ||= byId.size > room;
  conversations = [...byId.values()].sort((a, b) => b.updated - a.updated).slice(0, room);
  if (chosen) draw();
  else choose();
}

const older = h("button.quiet.more", { onclick: action(() => load(conversations.at(-1).updated)) }, "Show older");

function draw() {
  const waiting = new Set(live.held.map((approval) => approval.entry.conversation));
  rows = new Map(conversations.map((each) => [each.id, row(each, waiting.has(each.id))]));
  const wanted = new Set([...Array.from(rows.values(), (each) => each.element), ...(more ? [older] : [])]);
  for (const child of [...root.children]) if (!wanted.has(child)) child.remove();
  [...wanted].forEach((element, at) => root.children[at] === element || root.insertBefore(element, root.children[at]));
}

function row(conversation, waiting) {
  const { id, calls, withheld, tainted, title, updated } = conversation;
  const kept = rows.get(id) ?? { element: h("a", { href: `#/conversations/${id}` }) };
  const looks = JSON.stringify([title, calls, withheld, tainted, waiting, ago(updated)]);
  kept.element.ariaCurrent = id === chosen ? "true" : null;
  if (kept.looks !== looks) {
    fill(
      kept.element,
      h("span.title", titleOf(conversation)),
      h("time", ago(updated)),
      h("span.facts", prose(byline(conversation, count(calls, "call")))),
      h(
        "span.badges",
        waiting && badge("waiting"),
        withheld > 0 && badge(`${withheld} withheld`, "withheld"),
        tainted > 0 && badge("tainted", "flagged"),
      ),
    );
  }
  return { element: kept.element, looks };
}

on("connected", reload);
on("conversations", merge);
on("held", () => loaded && draw());
setInterval(() => loaded && draw(), 30000);
