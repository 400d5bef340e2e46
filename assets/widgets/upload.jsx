// A form with a file in it. It goes by HTTP, with its progress shown.
import { useContext, useState } from "react";
import { useNavigate } from "react-router";
import { call } from "./api.js";
import { CloseDialog } from "./dialog.jsx";
import { Problem } from "./form.jsx";
import { t } from "./texts.js";

/** With `opens`, the page then goes to that address and the new item's id. */
export function UploadForm({ path, opens, megabytes, onDone, children }) {
  const [done, setDone] = useState(null);
  const [error, setError] = useState("");
  const [navigate, closeDialog] = [useNavigate(), useContext(CloseDialog)];

  const submit = async (event) => {
    event.preventDefault();
    const body = new FormData(event.target);
    if (done !== null) return;
    if (body.get("file").size > megabytes * 2 ** 20) return setError(t("refusal.file_too_large", { megabytes }));
    setError("");
    setDone(0);
    try {
      const made = await call("POST", path, body, setDone);
      closeDialog?.();
      if (opens) navigate(`${opens}/${made.id}`);
      onDone?.();
    } catch (refusal) {
      setError(refusal.message);
    }
    setDone(null);
  };
  return (
    <form className="form" aria-busy={done !== null} onSubmit={submit}>
      {children}
      {done !== null && (
        <label className="upload-progress">
          <small>{t(done < 1 ? "upload.sending" : "upload.reading")}</small>
          <progress value={done < 1 ? done : undefined} />
        </label>
      )}
      <Problem text={error} />
    </form>
  );
}
