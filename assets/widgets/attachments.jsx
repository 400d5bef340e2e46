// The composer's files. Each is in the draft from the moment it is chosen, and is uploaded whichever page is open.
import { FileText, X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { call, newKey } from "./api.js";
import { readMessage, writeMessage } from "./message-drafts.js";
import { t } from "./texts.js";

// The uploads under way, by their file's id in the draft: `{ place, done }`. A file that is `pending` in a draft and
// is not here was refused, or was cut off by a reload.
let uploads = {};
const listeners = new Set();

function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function setUpload(id, change) {
  const { [id]: before, ...others } = uploads;
  uploads = change ? { ...others, [id]: { ...before, ...change } } : others;
  listeners.forEach((listener) => listener());
}

const changeFiles = (place, change) => writeMessage(place, { files: change(readMessage(place).files) });

async function upload(place, file) {
  const [body, pending] = [new FormData(), { id: newKey(), name: file.name, pending: true }];
  body.append("file", file);
  setUpload(pending.id, { place, done: 0 });
  changeFiles(place, (all) => [...all, pending]);
  const sending = call("POST", "/attachments", body, (done) => setUpload(pending.id, { done }));
  const result = await sending.catch((refusal) => ({ ...pending, error: refusal.message }));
  changeFiles(uploads[pending.id].place, (all) => all.map((each) => (each.id === pending.id ? result : each)));
  setUpload(pending.id, null);
}

/** For a draft that moves, from the new conversation's page to the conversation. */
export function moveUploads(from, to) {
  for (const [id, { place }] of Object.entries(uploads)) if (place === from) setUpload(id, { place: to });
}

/** `files` are the draft's. Of those, `ready` can be sent. */
export function useAttachments(place, files, limits, setError) {
  const running = useSyncExternalStore(subscribe, () => uploads, () => uploads);
  const ready = files.filter((each) => !each.pending);
  const uploading = files.filter(({ id }) => running[id]).map((each) => ({ ...each, ...running[each.id] }));
  const failed = files.filter(({ id, pending }) => pending && !running[id]);

  const add = (chosen) => {
    if (ready.length + uploading.length + chosen.length > limits.attachments) return setError(t("refusal.too_many_attachments", { limit: limits.attachments }));
    setError("");
    changeFiles(place, (all) => all.filter(({ id, pending }) => !pending || uploads[id]));
    for (const file of chosen) {
      if (file.size > limits.megabytes * 2 ** 20) setError(t("refusal.file_too_large", limits));
      else upload(place, file);
    }
  };
  const remove = (id) => changeFiles(place, (all) => all.filter((each) => each.id !== id));
  return { ready, uploading, failed, add, remove };
}

export function Attachments({ ready, uploading, failed, remove }) {
  if (!ready.length && !uploading.length && !failed.length) return null;
  const removal = ({ id, name }) => (
    <button type="button" aria-label={t("composer.remove", { name })} onClick={() => remove(id)}>
      <X />
    </button>
  );
  return (
    <ul className="files">
      {ready.map((file) => (
        <li key={file.id} className="file">
          <FileText /> <span>{file.name}</span>
          {removal(file)}
        </li>
      ))}
      {uploading.map(({ id, name, done }) => (
        <li key={id} className="file">
          <span>{name}</span> <progress value={done < 1 ? done : undefined} aria-label={name} />
        </li>
      ))}
      {failed.map((file) => (
        <li key={file.id} className="file failed">
          <span role="alert">{t("common.not_attached", { name: file.name, cause: file.error ?? t("common.upload_cut_off") })}</span>
          {removal(file)}
        </li>
      ))}
      {ready.map(({ id, name, warning }) => warning && <li key={id + name} className="file-warning"><span role="alert">{t("message.file_warning", { name, warning })}</span></li>)}
    </ul>
  );
}
