// Forms keep what was typed in their own inputs, so an error or a dropped connection loses nothing.
import { CircleAlert } from "lucide-react";
import { useContext, useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { call, newKey } from "./api.js";
import { CloseDialog } from "./dialog.jsx";
import { forgetDrafts } from "./drafts.js";
import { forgetSavedEdits, useEdits } from "./form-edits.js";
import { valuesOf } from "./form-fields.js";
import { onReceipt, useLink } from "./shell.jsx";
import { language, t } from "./texts.js";

export function Problem({ text }) {
  return text ? (
    <p className="problem" role="alert">
      <CircleAlert /> <span>{text}</span>
    </p>
  ) : null;
}

export const Field = ({ label, hint, children }) => (
  <div className="field">
    <label>
      <span>{label}</span>
      {children}
    </label>
    {hint && <small>{hint}</small>}
  </div>
);

function Frame({ busy, error, onValues, onInput, className = "", formRef, children }) {
  const submit = (event) => {
    event.preventDefault();
    if (!busy) onValues(valuesOf(event.target, event.nativeEvent.submitter));
  };
  return (
    <form ref={formRef} method="post" className={`form ${className}`} aria-busy={busy} onSubmit={submit} onInput={onInput}>
      {children}
      <Problem text={error} />
    </form>
  );
}

/** Shows what somebody else has saved in the fields that the person is editing. Their own text stays in the form. */
function NewerVersion({ fields, onOverwrite, onDiscard }) {
  const box = useRef();
  useEffect(() => {
    box.current.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    <section ref={box} className="newer-version" aria-label={t("editor.newest")}>
      <Problem text={t("common.conflict")} />
      {fields.map(({ name, label, text }) => (
        <div key={name}>
          <small>{[t("editor.newest"), label].filter(Boolean).join(" · ")}</small>
          <p className="plain" tabIndex={0}>{text || t("common.left_empty")}</p>
        </div>
      ))}
      <div className="actions">
        <button type="button" className="button" onClick={onOverwrite}>{t("editor.overwrite")}</button>
        <button type="button" className="button quiet" onClick={onDiscard}>{t("common.discard")}</button>
      </div>
    </section>
  );
}

function changesIn(edits) {
  const column = (part) => Object.fromEntries(Object.entries(edits).map(([name, edit]) => [name, edit[part]]));
  return { ...column("value"), was: column("was") };
}

/**
 * Sends its values and `extra` to a state's `request` handler, and waits for the receipt.
 *
 * - `changesOnly`: sends only the fields that the person changed, and under `was` what each held before.
 * - `keep`: a name under which the changes are this tab's draft until they are saved. Never a password.
 * - `extra.version`: the version on the page. The one that the changes began from is sent in its place.
 *
 * When the page learns of a newer value under a changed field, or of a newer version, the person chooses which stays.
 */
export const Form = (props) => <KeptForm key={props.keep} {...props} />;

function KeptForm({ onRequest, extra, clears, failure, keep, changesOnly, children, ...rest }) {
  const { receipts, online, connection } = useLink();
  const [sent, setSent] = useState(null);
  const [error, setError] = useState("");
  const [form, navigate, closeDialog] = [useRef(), useNavigate(), useContext(CloseDialog)];
  const receipt = receipts.find((each) => each.key === sent?.key);
  const lost = !online || Boolean(sent?.connection && sent.connection !== connection);

  // Before `useEdits`, whose own effect must find the save already noted.
  useEffect(() => {
    if (!sent || (!receipt && !lost)) return;
    setSent(null);
    if (!receipt) return setError(t("common.not_sent"));
    if (receipt.error) return setError(failure ?? receipt.error);
    editing.saved(sent.edits);
    if (clears) editing.discard();
    closeDialog?.();
    if (receipt.goto) navigate(receipt.goto);
  }, [sent, receipt, lost]);
  const editing = useEdits(form, keep, extra?.version);
  const stale = editing.stale && !sent;

  const send = (values) => {
    const [key, { edits, stale, version }] = [newKey(), editing.scan()];
    if (stale) return form.current.querySelector(".newer-version")?.scrollIntoView({ block: "nearest" });
    if (!online) return setError(t("common.not_sent"));
    setSent({ key, connection, edits });
    setError("");
    onReceipt(key, ({ error }) => error || forgetSavedEdits(keep, edits));
    onRequest(key, { ...(changesOnly ? changesIn(edits) : values), ...extra, ...(version !== undefined && { version }) });
  };
  const overwrite = () => {
    editing.rebase();
    form.current.requestSubmit();
  };
  const discard = () => {
    editing.discard();
    setError("");
  };
  return (
    <Frame busy={sent !== null} error={stale ? "" : error} onValues={send} onInput={editing.scanSoon} formRef={form} {...rest}>
      {editing.restored && !stale && (
        <div className="offer">
          <span className="grows">{t("common.unsaved")}</span>
          <button type="button" className="button quiet" onClick={discard}>
            {t("common.discard")}
          </button>
        </div>
      )}
      {children}
      {stale && <NewerVersion fields={editing.conflicts} onOverwrite={overwrite} onDiscard={discard} />}
    </Frame>
  );
}

/** The page that sent the person to sign in, if it is one of ours. */
export const whereNext = (usual) => /^\/[\w/-]*$/.exec(new URLSearchParams(location.search).get("next"))?.[0].replace(/^\/+/, "/") ?? usual;

/** For what changes the cookie. The page is then loaded afresh, since a socket keeps the cookie it opened with. */
export function SessionForm({ method = "POST", path, goto, done, ...rest }) {
  const [finished, setFinished] = useState(false);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");

  const send = async (values) => {
    const query = new URLSearchParams(location.search);
    setBusy(true);
    setError("");
    try {
      await call(method, path, { ...values, language, token: query.get("token") ?? "" });
      if (done) return setFinished(true);
      if (goto === "/login") forgetDrafts();
      location.assign(whereNext(goto));
    } catch (refusal) {
      setError(refusal.message);
      setBusy(false);
    }
  };
  return finished ? <p role="status">{done}</p> : <Frame busy={busy} error={error} onValues={send} {...rest} />;
}
