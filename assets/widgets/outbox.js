// A sent message waits in this browser until the server's receipt. Sending it again is harmless: its key stores it once.
import { useEffect } from "react";
import { newKey } from "./api.js";
import { useLink } from "./shell.jsx";
import { recall, remember, useRemembered } from "./storage.js";

export function useOutbox(place, onRequest, onReceipt) {
  const name = `outbox.${place}`;
  const waiting = useRemembered(name) ?? [];
  const { receipts, online, connection } = useLink();
  const send = (message) => onRequest(message.fields.key, message.fields);

  useEffect(() => {
    if (online && connection) recall(name)?.forEach(send);
  }, [online, connection]);

  useEffect(() => {
    for (const receipt of receipts) {
      const message = recall(name)?.find((each) => each.fields.key === receipt.key);
      if (!message) continue;
      const rest = recall(name).filter((each) => each.fields.key !== receipt.key);
      remember(name, rest.length ? rest : null);
      onReceipt(receipt, message);
    }
  }, [receipts]);

  const post = (fields, files) => {
    const message = { fields: { ...fields, key: newKey() }, files };
    remember(name, [...(recall(name) ?? []), message]);
    if (online && connection) send(message);
  };
  return [waiting, post];
}
