// Controls that are too small for a file each.
import { Check, Copy, Printer } from "lucide-react";
import { useEffect, useState } from "react";
import { newKey } from "./api.js";
import { language, t } from "./texts.js";

const COPIED_MS = 2000;

async function copy(text, button) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP on an office network has no Clipboard API.
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  button.after(area);
  area.select();
  document.execCommand("copy");
  area.remove();
}

export function CopyButton({ text, className }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied && setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <button type="button" className={className} onClick={(event) => copy(text, event.currentTarget).then(() => setCopied(true))}>
      {copied ? <Check /> : <Copy />}
      {t(copied ? "common.copied" : "common.copy")}
    </button>
  );
}

export const PrintButton = () => (
  <button type="button" className="button quiet" onClick={() => print()}>
    <Printer /> {t("documents.print")}
  </button>
);

export function Time({ at, seconds }) {
  const moment = new Date(at.replace(" ", "T"));
  const today = moment.toDateString() === new Date().toDateString();
  const shown = moment.toLocaleString(language, { dateStyle: today ? undefined : "medium", timeStyle: seconds ? "medium" : "short", hourCycle: "h23" });
  return <time dateTime={moment.toISOString()}>{shown}</time>;
}

export function Duration({ seconds }) {
  const [unit, size] = seconds < 90 ? ["second", 1] : seconds < 5400 ? ["minute", 60] : ["hour", 3600];
  return (seconds / size).toLocaleString(language, { style: "unit", unit, maximumFractionDigits: seconds / size < 10 ? 1 : 0 });
}

/** Tells the server that the messages up to `until` have been seen, once the tab is in front. */
export function Seen({ conversationId, until, onSeen }) {
  useEffect(() => {
    const tell = () => until && !document.hidden && onSeen(newKey(), { conversation_id: conversationId, read_until: until });
    tell();
    document.addEventListener("visibilitychange", tell);
    return () => document.removeEventListener("visibilitychange", tell);
  }, [conversationId, until]);
  return null;
}

/** Both times are by the server's clock, in seconds. */
export function Countdown({ dueAt, serverTime }) {
  const [left, setLeft] = useState(Math.ceil(dueAt - serverTime));
  useEffect(() => {
    const end = Date.now() + (dueAt - serverTime) * 1000;
    const tick = () => setLeft(Math.ceil((end - Date.now()) / 1000));
    const timer = setInterval(tick, 250);
    tick();
    return () => clearInterval(timer);
  }, [dueAt, serverTime]);
  return <span role="timer">{left > 0 ? t("activity.quiet", { seconds: left }) : t("activity.starting")}</span>;
}

/** Ticks every box of its fieldset, or clears them if all are ticked. */
export function TickAll() {
  const tick = ({ currentTarget }) => {
    const boxes = [...currentTarget.closest("fieldset").querySelectorAll("input[type=checkbox]")];
    const wanted = boxes.some((each) => !each.checked);
    for (const each of boxes) if (each.checked !== wanted) each.click();
  };
  return (
    <button type="button" className="button small tick-all" onClick={tick}>
      {t("common.tick_all")}
    </button>
  );
}
