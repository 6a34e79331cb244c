// One conversation: its heading and controls, its plot and its timeline, kept up to date.

import { get, post } from "./api.js";
import { action, blank, failure, fill, h, icon, toast } from "./dom.js";
import { byline, count } from "./format.js";
import { titleOf } from "./list.js";
import { live, on, tell } from "./live.js";
import { plot } from "./plot.js";
import { prose } from "./text.js";
import { Timeline } from "./timeline.js";

const root = document.getElementById("conversation");
const KEPT = 600;
const NEAR_THE_END = 120;
let current = null;

export function show(id) {
  if (id && current?.id === id) return;
  current?.close();
  current = id ? new Conversation(id) : null;
  if (current) return current.load();
  fill(
    root,
    blank(
      "No conversations yet",
      h("p", "Start an agent under the guard. Its calls appear here as they are made."),
      h("pre", "sentinel-proxy run -- claude"),
      h("p", "While this page is open, a doubtful call waits for your answer."),
    ),
  );
}

export const editPin = () => current?.overview && current.editPin();

class Conversation {
  entries = [];
  room = KEPT;
  /** The newest step is kept in sight, unless the operator has scrolled away from it. */
  following = true;
  observer = new ResizeObserver(() => this.follow());
  heading = h("div.heading");
  task = h("div.task");
  figure = h("figure.plot");
  earlier = h("button.quiet.more", { hidden: true, onclick: action(() => this.loadEarlier()) }, "Show earlier");
  timeline = new Timeline();
  scroller = h("div.scroller", { tabindex: 0, "aria-label": "Timeline" }, this.earlier, this.timeline.element);

  constructor(id) {
    const { scroller } = this;
    this.id = id;
    this.observer.observe(scroller);
    scroller.addEventListener("scroll", () => {
      this.following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
    });
  }

  close() {
    this.observer.disconnect();
    this.timeline.close();
  }

  follow() {
    if (this.following) this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  async load() {
    try {
      const [overview, page] = await Promise.all([get(`conversations/${this.id}`), this.page(0)]);
      if (current !== this) return;
      fill(root, h("header", this.heading, this.task, this.figure), this.scroller);
      this.describe(overview);
      this.earlier.hidden = !page.more;
      this.add(page.entries);
    } catch (error) {
      if (current === this) fill(root, failure(error, () => this.load()));
    }
  }

  page(before) {
    return get("entries", { conversation: this.id, before });
  }

  async loadEarlier() {
    const page = await this.page(this.entries[0].number);
    const fromTheEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
    this.following = false;
    this.room += page.entries.length;
    this.earlier.hidden = !page.more;
    this.add(page.entries);
    this.scroller.scrollTop = this.scroller.scrollHeight - fromTheEnd;
  }

  add(entries) {
    const all = new Map([...this.entries, ...entries].map((entry) => [entry.number, entry]));
    if (all.size > this.room) this.earlier.hidden = false;
    this.entries = [...all.values()].sort((a, b) => a.number - b.number).slice(-this.room);
    const held = live.held.filter((approval) => approval.entry.conversation === this.id);
    const steps = [...this.entries, ...held.map((approval) => approval.entry)];
    this.timeline.draw(steps);
    const calls = steps.filter((entry) => entry.kind === "call");
    plot(this.figure, calls, (entry) => this.timeline.reveal(entry.id));
    this.follow();
  }

  describe(overview) {
    const { project, calls, tainted, pin } = overview;
    const looks = JSON.stringify([tainted, pin]);
    fill(
      this.heading,
      h("a.back", { href: "#/", "aria-label": "All conversations" }, icon("back")),
      h("h1", titleOf(overview)),
      h("p.facts", prose(byline(overview, project, count(calls, "call"), this.id))),
    );
    this.overview = overview;
    if (looks !== this.looks && !this.task.querySelector("form")) this.drawTask();
    this.looks = looks;
  }

  drawTask() {
    const { pin, tainted } = this.overview;
    const button = (label, work) => h("button.link", { onclick: action(async () => work()) }, label);
    fill(
      this.task,
      h(
        "p.chip",
        { "data-tone": pin && "allowed" },
        icon("pin"),
        pin && h("span", { title: pin }, prose(pin)),
        button(pin ? "Edit" : "Pin a task", () => this.editPin()),
        pin && button("Clear", () => this.order("clear-task", "", "The pinned task is cleared.")),
      ),
      tainted > 0 &&
        h(
          "p.chip",
          { "data-tone": "flagged" },
          icon("flagged"),
          h("span", "Tainted by planted instructions"),
          button("Reset", () => this.order("reset", "", "The taint is cleared from the next request on.")),
        ),
    );
  }

  editPin() {
    const input = h("input", {
      "aria-label": "Task",
      placeholder: "The task that calls are judged against, in place of the chat",
      value: this.overview.pin.replaceAll("\n", " "),
      maxlength: 4000,
      required: true,
      onkeydown: (event) => event.key === "Escape" && this.drawTask(),
    });
    const onsubmit = action(() => this.order("task", input.value, "The task is pinned from the next request on."));
    const cancel = h("button", { type: "button", onclick: () => this.drawTask() }, "Cancel");
    fill(this.task, h("form.row", { onsubmit }, input, h("button.primary", "Pin"), cancel));
    input.select();
  }

  async order(action, text, done) {
    tell("conversations", [await post(`conversations/${this.id}`, { action, text })]);
    this.drawTask();
    toast(done);
  }
}

on("connected", () => {
  if (!current) return;
  // Whatever was logged while the feed was down is missing here.
  const { id } = current;
  current.id = "";
  show(id);
});
on("held", () => current?.add([]));
on("entries", (entries) => {
  const own = entries.filter((entry) => entry.conversation === current?.id);
  if (own.length) current.add(own);
});
on("conversations", (changed) => changed.forEach((each) => each.id === current?.id && current.describe(each)));
