// A sent message waits in this browser until the server's receipt, whichever page is open by then.
// Sending it again is harmless: its key stores it once.
import { useEffect, useRef } from "react";
import { newKey } from "./api.js";
import { joinMessages, readMessage, writeMessage } from "./message-drafts.js";
import { recall, remember, useRemembered } from "./storage.js";

const waiting = () => recall("outbox") ?? [];
const ANSWERED = "cowork:answered";

/** For the shell. A refused message goes back into its draft. Returns the function that posts one. */
export function useDelivery({ ready, connection, receipts, send, onUnheardError }) {
  useEffect(() => {
    if (ready) waiting().forEach(send);
  }, [ready, connection]);

  useEffect(() => {
    for (const receipt of receipts) {
      const message = waiting().find((each) => each.fields.key === receipt.key);
      if (!message) continue;
      remember("outbox", waiting().filter((each) => each.fields.key !== receipt.key));
      if (receipt.error) {
        const { fields, files, place } = message;
        writeMessage(place, joinMessages({ ...fields, files }, readMessage(place)));
      }
      const unheard = dispatchEvent(new CustomEvent(ANSWERED, { detail: { receipt, place: message.place }, cancelable: true }));
      if (unheard && receipt.error) onUnheardError(receipt);
    }
  }, [receipts]);

  return (place, fields, files) => {
    const message = { place, fields: { ...fields, key: newKey() }, files };
    remember("outbox", [...waiting(), message]);
    if (ready) send(message);
    return message.fields.key;
  };
}

/** For a composer: its messages that still wait. `onReceipt` hears the answer to each. */
export function useUnsent(place, onReceipt) {
  const latest = useRef();
  latest.current = onReceipt;
  useEffect(() => {
    const hear = (event) => {
      if (event.detail.place !== place) return;
      event.preventDefault();
      latest.current(event.detail.receipt);
    };
    addEventListener(ANSWERED, hear);
    return () => removeEventListener(ANSWERED, hear);
  }, [place]);
  return (useRemembered("outbox") ?? []).filter((each) => each.place === place);
}
