// The composer's files: each is uploaded when it is chosen, and stays with the draft.
import { FileText, X } from "lucide-react";
import { useState } from "react";
import { call, newKey } from "./api.js";
import { t } from "./texts.js";

/** `update` takes a function from the draft's files to the new ones. */
export function useAttachments(files, update, limits, setError) {
  const [uploads, setUploads] = useState([]);

  const upload = async (file) => {
    if (file.size > limits.megabytes * 2 ** 20) return setError(t("refusal.file_too_large", limits));
    const [id, body] = [newKey(), new FormData()];
    const progress = (done) => setUploads((all) => all.map((each) => (each.id === id ? { ...each, done } : each)));
    body.append("file", file);
    setUploads((all) => [...all, { id, name: file.name, done: 0 }]);
    try {
      const stored = await call("POST", "/attachments", body, progress);
      update((all) => [...all, stored]);
    } catch (refusal) {
      setError(refusal.message);
    }
    setUploads((all) => all.filter((each) => each.id !== id));
  };

  const add = (chosen) => {
    const tooMany = files.length + uploads.length + chosen.length > limits.attachments;
    setError(tooMany ? t("refusal.too_many_attachments", { limit: limits.attachments }) : "");
    if (!tooMany) [...chosen].forEach(upload);
  };
  return { files, uploads, add, update };
}

export function Attachments({ files, uploads, update }) {
  if (!files.length && !uploads.length) return null;
  return (
    <ul className="files">
      {files.map(({ id, name }) => (
        <li key={id} className="file">
          <FileText /> <span>{name}</span>
          <button type="button" aria-label={t("composer.remove", { name })} onClick={() => update((all) => all.filter((each) => each.id !== id))}>
            <X />
          </button>
        </li>
      ))}
      {uploads.map(({ id, name, done }) => (
        <li key={id} className="file">
          <span>{name}</span> <progress value={done < 1 ? done : undefined} aria-label={name} />
        </li>
      ))}
      {files.map(({ id, name, warning }) => warning && <li key={id + name} className="file-warning"><span role="alert">{t("message.file_warning", { name, warning })}</span></li>)}
    </ul>
  );
}
