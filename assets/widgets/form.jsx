// Forms keep what was typed in their own inputs, so an error or a dropped connection loses nothing.
import { CircleAlert } from "lucide-react";
import { useContext, useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { call, newKey } from "./api.js";
import { CloseDialog } from "./dialog.jsx";
import { useLink } from "./shell.jsx";
import { forgetDrafts } from "./storage.js";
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

function Frame({ busy, error, onValues, className = "", formRef, children }) {
  const submit = (event) => {
    event.preventDefault();
    if (!busy) onValues(valuesOf(event.target, event.nativeEvent.submitter));
  };
  return (
    <form ref={formRef} method="post" className={`form ${className}`} aria-busy={busy} onSubmit={submit}>
      {children}
      <Problem text={error} />
    </form>
  );
}

/** Sends its values to a state's `request` handler, and waits for the receipt. */
export function Form({ onRequest, extra, clears, failure, ...rest }) {
  const { receipts, online } = useLink();
  const [key, setKey] = useState(null);
  const [error, setError] = useState("");
  const [form, navigate, closeDialog] = [useRef(), useNavigate(), useContext(CloseDialog)];
  const receipt = receipts.find((each) => each.key === key);

  useEffect(() => {
    if (!key || (online && !receipt)) return;
    setKey(null);
    if (!receipt) return setError(t("common.not_sent"));
    if (receipt.error) return setError(failure ?? receipt.error);
    if (clears) form.current.reset();
    closeDialog?.();
    if (receipt.goto) navigate(receipt.goto);
  }, [key, receipt, online]);

  const send = (values) => {
    if (!online) return setError(t("common.not_sent"));
    const fresh = newKey();
    setKey(fresh);
    setError("");
    onRequest(fresh, { ...values, ...extra });
  };
  return <Frame busy={key !== null} error={error} onValues={send} formRef={form} {...rest} />;
}

/** For what changes the cookie. The page is then loaded afresh, since a socket keeps the cookie it opened with. */
export function SessionForm({ method = "POST", path, goto, ...rest }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");

  const send = async (values) => {
    const query = new URLSearchParams(location.search);
    setBusy(true);
    setError("");
    try {
      await call(method, path, { ...values, language, token: query.get("token") ?? "" });
      if (method === "DELETE") forgetDrafts();
      const next = URL.parse(query.get("next") ?? goto, location.origin);
      location.assign(next?.origin === location.origin ? next : goto);
    } catch (refusal) {
      setError(refusal.message);
      setBusy(false);
    }
  };
  return <Frame busy={busy} error={error} onValues={send} {...rest} />;
}
