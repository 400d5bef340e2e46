// Unsaved text, for every editor. A draft belongs to one person, one tab and one place (what is being edited).
//
// A tab's drafts are in its sessionStorage, which outlasts a reload and is copied into a duplicated tab. Each also has
// a backup in localStorage, under the id of the page load that wrote it, from which a later tab recovers it.
import { useEffect, useSyncExternalStore } from "react";
import { newKey } from "./api.js";
import { keysFrom, recall, remember, subscribe, useRemembered } from "./storage.js";

const PAGE_LOAD = newKey();
const finished = new Set(); // keys whose draft this page has saved or discarded

/** Empty until the server has said who is signed in, so that no stored draft is shown to anybody else. */
let owner = "";

const keyOf = (place, person = owner) => `drafts/${person}/${encodeURIComponent(place)}`;
const backupKey = (key, pageLoad) => `${key}@${pageLoad}`;
const ownKeys = () => keysFrom(keyOf(""), "tab");

export const readDraft = (place, person) => recall(keyOf(place, person), "tab")?.content ?? null;

/** `null` discards it. No other tab's draft is touched. */
export function writeDraft(place, content, person = owner) {
  const key = keyOf(place, person);
  const draft = content && { content, at: Date.now(), pageLoad: PAGE_LOAD };
  if (!draft && recall(key, "tab")) finished.add(key);
  remember(key, draft, "tab");
  if (person) remember(backupKey(key, PAGE_LOAD), draft);
}

function takeOver(key, draft) {
  const own = { ...draft, pageLoad: PAGE_LOAD };
  remember(backupKey(key, draft.pageLoad), null);
  remember(backupKey(key, PAGE_LOAD), own);
  remember(key, own, "tab");
}

/** A duplicate of this tab takes over its backups, as a reload would. This tab then needs them anew. */
function renewBackups() {
  if (recall("person") !== owner) return; // they have signed out
  const backups = keysFrom(keyOf(""));
  for (const key of ownKeys()) if (!backups.includes(backupKey(key, PAGE_LOAD))) takeOver(key, recall(key, "tab"));
}

/**
 * Gives this tab the newest draft that a closed tab left at the place. An open tab is known by the lock that it holds.
 * Plain HTTP has no locks, so there a new tab may start from a copy of an open tab's draft.
 */
async function recover(place) {
  const key = keyOf(place);
  const backups = () => (recall(key, "tab") || finished.has(key) ? [] : keysFrom(backupKey(key, "")));
  if (!backups().length) return;
  const open = (await navigator.locks?.query().catch(() => null))?.held.map((lock) => lock.name) ?? [];
  const left = backups().map((each) => recall(each)).filter((each) => !open.includes(each.pageLoad));
  if (left.length) takeOver(key, left.sort((one, other) => other.at - one.at)[0]);
}

/** Releases up to 0.2 kept `draft.page.ID`, `draft.form.NAME` and, for the composer, `draft.CONVERSATION`. */
function convertOldDrafts() {
  for (const scope of ["browser", "tab"]) {
    for (const oldKey of keysFrom("draft.", scope)) {
      const [, kind = "message", name] = /^draft\.(?:(page|form)\.)?(.*)$/.exec(oldKey);
      const old = recall(oldKey, scope);
      remember(oldKey, null, scope);
      if (kind === "message" && (![null, owner].includes(old.person) || !(old.text || old.files.length))) continue;
      const content = kind === "form" ? { edits: Object.fromEntries(Object.entries(old).map(([field, value]) => [field, { value, was: "" }])) } : old;
      const key = keyOf(`${kind}.${name}`);
      remember(scope === "tab" ? key : backupKey(key, "old"), { content, at: 0, pageLoad: "old" }, scope);
    }
  }
}

function forget(isUnwanted) {
  for (const scope of ["browser", "tab"]) for (const key of keysFrom("", scope).filter(isUnwanted)) remember(key, null, scope);
}

/** For the shell, once it knows who is signed in. */
export function openDrafts(person) {
  if (owner === person) return;
  if (owner) return location.reload(); // the page shows what the person before them typed
  owner = person;
  forget((key) => key.startsWith("drafts/") && ![person, ""].includes(key.split("/")[1]));
  navigator.locks?.request(PAGE_LOAD, () => new Promise(() => {})).catch(Boolean);
  convertOldDrafts();
  for (const key of ownKeys()) takeOver(key, recall(key, "tab"));
  addEventListener("storage", ({ newValue }) => newValue === null && renewBackups());
  addEventListener("pagehide", renewBackups);
  remember("person", person); // which also tells the editors
}

/** For signing out, and for when somebody else has signed in on this browser. */
export function forgetDrafts() {
  owner = ""; // or a form that is still on show would store its draft again
  remember("person", null);
  forget((key) => /^(draft|outbox)/.test(key));
}

export const useDraftOwner = () => useSyncExternalStore(subscribe, () => owner, () => "");

/** This tab's draft at the place, or else one that a closed tab left there, or `null`. */
export function useDraft(place) {
  const person = useDraftOwner();
  useEffect(() => {
    if (person && place) recover(place);
  }, [person, place]);
  return useRemembered(keyOf(place, person), "tab")?.content ?? null;
}
