// Puts the page together: the lock, the connection and the choice of view.

import { token } from "./api.js";
import * as audit from "./audit.js";
import * as conversation from "./conversation.js";
import { badge, fill, icon } from "./dom.js";
import { follow } from "./feed.js";
import "./held.js";
import "./keys.js";
import * as list from "./list.js";
import { connect, hold, live, on, take } from "./live.js";
import * as rules from "./rules.js";

const byId = (id) => document.getElementById(id);
const VIEWS = { conversations: showConversation, audit: audit.show, rules: rules.show };
let following = false;

function showConversation(id) {
  byId("conversations").dataset.pane = id ? "conversation" : "list";
  list.choose(id);
}

function route() {
  const given = location.hash.match(/^#token=(.*)/);
  if (given) {
    token.set(decodeURIComponent(given[1]));
    history.replaceState(null, "", "#/");
  }
  if (!following) return attach();
  const [, name, id] = location.hash.match(/^#\/(\w*)\/?([\w-]*)/) ?? [];
  const view = Object.hasOwn(VIEWS, name) ? name : "conversations";
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
    byId(link.dataset.view).hidden = link.dataset.view !== view;
  }
  if (live.setup) VIEWS[view](id);
}

async function attach() {
  if (!token.get()) return lock("");
  following = true;
  const refusal = await follow({ hello, news, lost });
  token.forget();
  // Starting afresh leaves nothing on the page that the token had opened.
  if (live.setup) return location.reload();
  following = false;
  lock(`Refused: ${refusal.message}.`);
}

function lock(fault) {
  say("locked", "Locked");
  byId("locked").hidden = false;
  byId("locked").querySelector(".fault").textContent = fault;
  byId("locked").querySelector("input").focus();
}

function hello(setup) {
  byId("locked").hidden = true;
  byId("desk").hidden = false;
  fill(byId("setup"), setup.mode === "observe" && badge("Observing only", "ask"), `${setup.judge} judge`);
  connect(setup);
  route();
}

function news(update) {
  const { trouble } = update.news;
  if (trouble) say("lost", "No store", `No call can run, because ${trouble}.`);
  else say("live", "Live");
  take(update);
}

function lost() {
  hold([]);
  say("lost", "Reconnecting", "The guard cannot be reached. Until it is back, no call waits for this page.");
}

function say(state, label, banner = "") {
  if (byId("connection").textContent === label) return;
  byId("connection").dataset.state = state;
  byId("connection").textContent = label;
  byId("banner").textContent = banner;
  byId("banner").hidden = !banner;
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = document.documentElement.dataset.theme = theme === system ? "" : theme;
}

on("held", (held) => {
  document.title = held.length ? `(${held.length}) Waiting · Sentinel` : "Sentinel";
  document.querySelector("link[rel=icon]").href = held.length ? "icon-held.svg" : "icon.svg";
});
list.onChoice(conversation.show);

document.documentElement.dataset.theme = localStorage.theme ?? "";
fill(byId("theme"), icon("theme")).addEventListener("click", switchTheme);
byId("locked").addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(event.target.querySelector("input").value);
  event.target.reset();
  route();
});
addEventListener("hashchange", route);
route();
