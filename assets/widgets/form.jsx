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

function isChanged(input) {
  if (input.type === "checkbox") return input.checked !== input.defaultChecked;
  return input.options ? [...input.options].some((each) => each.selected !== each.defaultSelected) : input.value !== input.defaultValue;
}

function onlyChanged(form, values) {
  const changed = [...form.elements].filter(isChanged).map((input) => input.name.replace("[]", ""));
  return Object.fromEntries(Object.entries(values).filter(([name]) => changed.includes(name)));
}

/** With a name to keep them under, changed texts outlast a reload, until they are saved. Never a password. */
function useKeptTexts(form, name) {
  const key = `draft.form.${name}`;
  const [restored, setRestored] = useState(false);
  const keeps = (input) => name && ["text", "textarea"].includes(input?.type);
  useEffect(() => {
    const inputs = form.current.elements;
    const unsaved = Object.entries(recall(key) ?? {}).filter(
      ([field, value]) => keeps(inputs[field]) && value.trim() !== inputs[field].defaultValue.trim(),
    );
    for (const [field, value] of unsaved) inputs[field].value = value;
    if (name) remember(key, unsaved.length ? Object.fromEntries(unsaved) : null);
    setRestored(unsaved.length > 0);
  }, [key]);
  const forget = () => {
    remember(key, null);
    setRestored(false);
  };
  return { restored, forget, onInput: ({ target }) => keeps(target) && remember(key, { ...recall(key), [target.name]: target.value }) };
}

/**
 * Sends its values to a state's `request` handler, and waits for the receipt.
 * With `changesOnly` it leaves out what was not touched, which somebody else may have changed meanwhile.
 */
export function Form({ onRequest, extra, clears, failure, keep, changesOnly, children, ...rest }) {
  const { receipts, online, connection } = useLink();
  const [sent, setSent] = useState(null);
  const [error, setError] = useState("");
  const [form, navigate, closeDialog] = [useRef(), useNavigate(), useContext(CloseDialog)];
  const kept = useKeptTexts(form, keep);
  const receipt = receipts.find((each) => each.key === sent?.key);
  const lost = !online || Boolean(sent?.connection && sent.connection !== connection);

  useEffect(() => {
    if (!sent || (!receipt && !lost)) return;
    setSent(null);
    if (!receipt) return setError(t("common.not_sent"));
    if (receipt.error) return setError(failure ?? receipt.error);
    if (clears) form.current.reset();
    if (keep) kept.forget();
    closeDialog?.();
    if (receipt.goto) navigate(receipt.goto);
  }, [sent, receipt, lost]);

  const send = (values) => {
    if (!online) return setError(t("common.not_sent"));
    const key = newKey();
    setSent({ key, connection });
    setError("");
    onRequest(key, { ...(changesOnly ? onlyChanged(form.current, values) : values), ...extra });
  };
  const discard = () => {
    form.current.reset();
    kept.forget();
  };
  return (
    <Frame busy={sent !== null} error={error} onValues={send} onInput={kept.onInput} formRef={form} {...rest}>
      {kept.restored && (
        <div className="offer">
          <span className="grows">{t("common.unsaved")}</span>
          <button type="button" className="button quiet" onClick={discard}>
            {t("common.discard")}
          </button>
        </div>
      )}
      {children}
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
