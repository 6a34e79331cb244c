// Times, counts and names as a person reads them.

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export const clock = (seconds) => CLOCK.format(seconds * 1000);
export const moment = (seconds) => `${DAY.format(seconds * 1000)}, ${clock(seconds)}`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** Whose conversation or entry it is, then further facts. The one local user and a nameless agent go unsaid. */
export function byline({ client, agent }, ...facts) {
  return [client !== "local" && client, agent !== "unknown" && agent, ...facts].filter(Boolean).join(" · ");
}

export function ago(seconds) {
  const minutes = Math.floor((Date.now() / 1000 - seconds) / 60);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : DAY.format(seconds * 1000);
}

export function countdown(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
