// What this browser remembers. It goes nowhere near the server, so it is there at first paint.
import { useMemo, useSyncExternalStore } from "react";

const PREFIX = "cowork.";
const listeners = new Set();
const unsaved = new Map(); // what the browser refused to store still holds until the page is left

const store = (scope) => (scope === "tab" ? sessionStorage : localStorage);

function raw(key, scope = "browser") {
  if (unsaved.has(scope + key)) return unsaved.get(scope + key);
  try {
    return store(scope).getItem(PREFIX + key);
  } catch {
    return null;
  }
}

/** `scope` is "browser" or "tab". */
export const recall = (key, scope) => JSON.parse(raw(key, scope));

/** `null` forgets. Returns whether the value will outlast the page. */
export function remember(key, value, scope = "browser") {
  const text = value === null ? null : JSON.stringify(value);
  try {
    if (text === null) store(scope).removeItem(PREFIX + key);
    else store(scope).setItem(PREFIX + key, text);
    unsaved.delete(scope + key);
  } catch {
    unsaved.set(scope + key, text);
  }
  listeners.forEach((listener) => listener());
  return !unsaved.has(scope + key);
}

export function keysFrom(beginning, scope = "browser") {
  const keys = [...unsaved.keys()].filter((each) => each.startsWith(scope)).map((each) => each.slice(scope.length));
  try {
    keys.push(...Object.keys(store(scope)).filter((each) => each.startsWith(PREFIX)).map((each) => each.slice(PREFIX.length)));
  } catch {
    // The browser allows this site no storage.
  }
  return [...new Set(keys)].filter((each) => each.startsWith(beginning) && raw(each, scope) !== null);
}

export function subscribe(listener) {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

export function useRemembered(key, scope) {
  const text = useSyncExternalStore(subscribe, () => raw(key, scope), () => null);
  return useMemo(() => JSON.parse(text), [text]);
}
