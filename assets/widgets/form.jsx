// Forms keep what was typed in their own inputs, so an error or a dropped connection loses nothing.
import { CircleAlert } from "lucide-react";
import { useContext, useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { call, newKey } from "./api.js";
import { CloseDialog } from "./dialog.jsx";
import { useLink } from "./shell.jsx";
import { forgetDrafts, recall, remember } from "./storage.js";
import { language, t } from "./texts.js";

/** A checkbox is a boolean, or one of a list if its name ends in `[]`. */
function valuesOf(form, submitter) {
  const values = {};
  for (const input of form.elements) {
    if (input.name.endsWith("[]")) values[input.name.slice(0, -2)] ??= [];
    else if (input.type === "checkbox") values[input.name] = input.checked;
  }
  for (const [name, value] of new FormData(form, submitter)) {
    if (name.endsWith("[]")) values[name.slice(0, -2)].push(value);
    else values[name] ??= value;
  }
  return values;
}

export function Problem({ text }) {
  return text ? (
    <p className="problem" role="alert">
      <CircleAlert /> <span>{text}</span>
    </p>
  ) : null;
}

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

/** With a name to keep them under, changed texts outlast a reload, until they are saved. Never a password. */
function useKeptTexts(form, name) {
  const key = `draft.form.${name}`;
  const keeps = (input) => name && ["text", "textarea"].includes(input?.type);
  useEffect(() => {
    for (const [field, value] of Object.entries(recall(key) ?? {})) {
      if (keeps(form.current.elements[field])) form.current.elements[field].value = value;
    }
  }, [key]);
  return [({ target }) => keeps(target) && remember(key, { ...recall(key), [target.name]: target.value }), () => remember(key, null)];
}

/** Sends its values to a state's `request` handler, and waits for the receipt. */
export function Form({ onRequest, extra, clears, failure, keep, ...rest }) {
  const { receipts, online, connection } = useLink();
  const [sent, setSent] = useState(null);
  const [error, setError] = useState("");
  const [form, navigate, closeDialog] = [useRef(), useNavigate(), useContext(CloseDialog)];
  const [keepText, forgetTexts] = useKeptTexts(form, keep);
  const receipt = receipts.find((each) => each.key === sent?.key);
  const lost = !online || Boolean(sent?.connection && sent.connection !== connection);

  useEffect(() => {
    if (!sent || (!receipt && !lost)) return;
    setSent(null);
    if (!receipt) return setError(t("common.not_sent"));
    if (receipt.error) return setError(failure ?? receipt.error);
    if (clears) form.current.reset();
    if (keep) forgetTexts();
    closeDialog?.();
    if (receipt.goto) navigate(receipt.goto);
  }, [sent, receipt, lost]);

  const send = (values) => {
    if (!online) return setError(t("common.not_sent"));
    const key = newKey();
    setSent({ key, connection });
    setError("");
    onRequest(key, { ...values, ...extra });
  };
  return <Frame busy={sent !== null} error={error} onValues={send} onInput={keepText} formRef={form} {...rest} />;
}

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
      if (method === "DELETE") forgetDrafts();
      const next = new URL(/^\/[\w/-]*$/.exec(query.get("next"))?.[0].replace(/^\/+/, "/") ?? goto, location.origin);
      location.assign(next);
    } catch (refusal) {
      setError(refusal.message);
      setBusy(false);
    }
  };
  return finished ? <p role="status">{done}</p> : <Frame busy={busy} error={error} onValues={send} {...rest} />;
}
