// What the person has changed in a form, as against what they were shown, while live updates change its defaults.
import { useEffect, useRef, useState } from "react";
import { readDraft, useDraft, useDraftOwner, writeDraft } from "./drafts.js";
import { defaultOf, describeDefault, fieldsOf, fill, valueOf } from "./form-fields.js";

const NEVER_KEPT = ["password", "file"];

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const isEmpty = (object) => !Object.keys(object).length;
const filtered = (object, test) => Object.fromEntries(Object.entries(object).filter(([name, value]) => test(name, value)));

/** An edit is `{ value, was }`: what a field holds, and its default when the person began to change it. */
class EditTracker {
  bases = new Map(); // by field name: `{ shown, was }`. They differ where the browser tidied the default
  unplaced = {}; // restored edits whose fields are not on the page yet
  version; // the one that the edits began from

  /** Untouched fields follow their defaults. Returns the edits, and the fields whose default changed under one. */
  scan(form, version) {
    const [edits, conflicts] = [{}, []];
    for (const [name, inputs] of fieldsOf(form)) {
      const now = defaultOf(inputs);
      if (Object.hasOwn(this.unplaced, name)) this.place(name, inputs, now);
      const [base, value] = [this.bases.get(name), valueOf(inputs)];
      if (base && !same(value, base.shown) && !same(value, now)) {
        edits[name] = { value, was: base.was };
        if (!same(now, base.was)) conflicts.push({ name, ...describeDefault(inputs) });
      } else {
        if (base && !same(now, base.was)) fill(inputs, now);
        this.bases.set(name, { shown: valueOf(inputs), was: now });
      }
    }
    if (isEmpty(edits) || this.version === undefined) this.version = version;
    return { edits, conflicts, stale: conflicts.length > 0 || this.version !== version };
  }

  place(name, inputs, now) {
    const { value, was = now } = this.unplaced[name];
    delete this.unplaced[name];
    this.bases.set(name, { shown: was, was });
    fill(inputs, value);
    for (let fold = inputs[0].closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  }

  /** What was typed after sending is an edit of what was saved. */
  saved(form, sent) {
    for (const [name, inputs] of fieldsOf(form)) {
      if (!Object.hasOwn(sent, name)) continue;
      const untouched = same(valueOf(inputs), sent[name].value);
      this.bases.set(name, { shown: sent[name].value, was: untouched ? sent[name].was : defaultOf(inputs) });
    }
    this.version = undefined;
  }
}

const placeOf = (keep) => (keep ? `form.${keep}` : "");

/** Takes saved edits out of the draft. It needs no form, since a save often removes the form or draws it anew. */
export function forgetSavedEdits(keep, sent) {
  const kept = keep && readDraft(placeOf(keep));
  if (!kept) return;
  const later = Object.entries(filtered(kept.edits, (name, { value }) => !same(value, sent[name]?.value)));
  writeDraft(placeOf(keep), later.length ? { edits: Object.fromEntries(later.map(([name, { value }]) => [name, { value }])) } : null);
}

/** Tracks the edits of `form`, a ref. With `keep`, they are this tab's draft under that name. */
export function useEdits(form, keep, version) {
  const [place, owner] = [placeOf(keep), useDraftOwner()];
  const [tracker] = useState(() => new EditTracker());
  const [status, setStatus] = useState({ conflicts: [], stale: false });
  const [restored, setRestored] = useState(false);
  const stored = useRef(null); // the draft as this form last read or wrote it
  useDraft(place);

  const store = (edits) => {
    const fields = fieldsOf(form.current);
    const kept = { ...tracker.unplaced, ...filtered(edits, (name) => !NEVER_KEPT.includes(fields.get(name)[0].type)) };
    const draft = isEmpty(kept) ? null : { edits: kept, version: tracker.version };
    if (!same(draft, stored.current)) writeDraft(place, (stored.current = draft));
  };
  const restore = (draft) => {
    stored.current = draft;
    if (!draft) return;
    Object.assign(tracker, { unplaced: { ...draft.edits }, version: draft.version });
    setRestored(true);
  };
  const scan = () => {
    const keeps = place && owner;
    if (keeps && !same(readDraft(place), stored.current)) restore(readDraft(place));
    const { edits, ...found } = tracker.scan(form.current, version);
    if (keeps) store(edits);
    if (isEmpty(edits)) setRestored(false);
    setStatus((before) => (same(before, found) ? before : found));
    return { edits, stale: found.stale, version: tracker.version };
  };

  // Reflex can redraw a field without redrawing its form.
  useEffect(() => {
    scan();
    const observer = new MutationObserver(() => form.current && scan());
    observer.observe(form.current, { subtree: true, childList: true, characterData: true, attributeFilter: ["value", "checked", "disabled", "data-default"] });
    return () => observer.disconnect();
  });

  return {
    ...status,
    restored,
    scan,
    // Redrawing between a control's `input` and `change` events would undo the choice in a controlled one.
    scanSoon: (event) => (event.target.matches("select, [type=checkbox], [type=radio]") ? setTimeout(() => form.current && scan()) : scan()),
    saved(sent) {
      tracker.saved(form.current, sent);
      stored.current = readDraft(place);
      setRestored(false);
    },
    /** Makes the edits changes of the newest version, which the person has now seen. */
    rebase() {
      for (const [name, inputs] of fieldsOf(form.current)) {
        if (status.conflicts.some((each) => each.name === name)) tracker.bases.set(name, { shown: defaultOf(inputs), was: defaultOf(inputs) });
      }
      tracker.version = version;
    },
    discard() {
      for (const inputs of fieldsOf(form.current).values()) fill(inputs, defaultOf(inputs));
      tracker.unplaced = {};
      scan();
    },
  };
}
