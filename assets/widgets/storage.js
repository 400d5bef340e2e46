// What this browser remembers. It goes nowhere near the server, so it is there at first paint.
import { useMemo, useSyncExternalStore } from "react";

const PREFIX = "cowork.";
const listeners = new Set();
const unsaved = new Map(); // what the browser refused to store still holds until the page is left

function raw(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

export const recall = (key) => JSON.parse(raw(key));

/** `null` forgets. Returns whether the value will outlast the page. */
export function remember(key, value) {
  const text = value === null ? null : JSON.stringify(value);
  try {
    if (text === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
  listeners.forEach((listener) => listener());
  return !unsaved.has(key);
}

export function forgetDrafts() {
  Object.keys(localStorage)
    .filter((key) => /^cowork\.(draft|files|outbox)\./.test(key))
    .forEach((key) => localStorage.removeItem(key));
}

function subscribe(listener) {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

export function useRemembered(key) {
  const text = useSyncExternalStore(subscribe, () => raw(key), () => null);
  return useMemo(() => JSON.parse(text), [text]);
}
