// The composer's draft: its text, files and mode. `place` is a conversation's id, or "new".
import { useLayoutEffect } from "react";
import { readDraft, useDraft, useDraftOwner, writeDraft } from "./drafts.js";

const EMPTY = { text: "", files: [] };
const NOBODY = ""; // owns what is typed before the page knows who is signed in

const nameOf = (place) => `message.${place}`;

export const readMessage = (place) => readDraft(nameOf(place)) ?? EMPTY;

export function writeMessage(place, change) {
  const draft = { ...readMessage(place), ...change };
  writeDraft(nameOf(place), draft.text || draft.files.length ? draft : null);
}

export const joinMessages = (first, second) => ({
  text: [first.text, second.text].filter(Boolean).join("\n"),
  files: [...first.files, ...second.files],
  mode: first.mode ?? second.mode,
});

export function useMessage(place) {
  const owner = useDraftOwner();
  useLayoutEffect(() => {
    const early = owner && readDraft(nameOf(place), NOBODY);
    if (!early) return;
    writeMessage(place, joinMessages(readMessage(place), early));
    writeDraft(nameOf(place), null, NOBODY);
  }, [owner, place]);
  useDraft(nameOf(place));
  return readMessage(place);
}
