// A composer's unsent text, files and mode. Each tab has its own, and the browser keeps the last for a new tab.
import { recall, remember } from "./storage.js";

const EMPTY = { text: "", files: [], mode: "chat" };
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function readDraft(place) {
  const draft = recall(`draft.${place}`, "tab") ?? recall(`draft.${place}`);
  // Another person may have used this tab before. `null`: written before the page knew who is here.
  return draft && [null, recall("person")].includes(draft.person) ? draft : EMPTY;
}

export function writeDraft(place, change) {
  const [key, before] = [`draft.${place}`, readDraft(place)];
  const draft = { ...before, ...change, person: recall("person") };
  const empty = !draft.text && !draft.files.length;
  remember(key, empty ? { ...EMPTY, person: null } : draft, "tab");
  if (!empty || same(recall(key), before)) remember(key, empty ? null : draft);
}
