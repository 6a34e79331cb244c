// Keyboard shortcuts. None answers a call by itself: a key typed into the wrong window must allow nothing.

import * as audit from "./audit.js";
import { editPin } from "./conversation.js";
import { fill, h, icon } from "./dom.js";
import * as held from "./held.js";
import * as list from "./list.js";

const dialog = document.getElementById("keys");
const go = (hash) => () => (location.hash = hash);

const KEYS = {
  a: ["Go to Allow; Enter confirms", () => held.focus("[data-answer=allow]")],
  b: ["Go to the reason for a block; Enter blocks", () => held.focus("input")],
  j: ["Next conversation", () => list.move(1)],
  k: ["Previous conversation", () => list.move(-1)],
  p: ["Pin a task", editPin],
  "/": ["Search the audit trail", audit.search],
  1: ["Conversations", go("#/")],
  2: ["Audit trail", go("#/audit")],
  3: ["Standing rules", go("#/rules")],
  "?": ["This list", () => dialog.showModal()],
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, select");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || dialog.open) return;
  // Otherwise any sentence with an "a" before a space would press Allow.
  if (event.key.length === 1 && event.target.matches("[data-answer^=allow]")) event.target.blur();
  if (!Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key][1]();
});

fill(dialog.querySelector("dl"), Object.entries(KEYS).map(([key, [does]]) => [h("dt", h("kbd", key)), h("dd", does)]));
fill(document.getElementById("help"), icon("keys")).addEventListener("click", () => dialog.showModal());
