// Turning notifications on and off: in the settings, and offered above the composer while a task works.
import { Bell, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Problem } from "./form.jsx";
import { pushState, turnPushOff, turnPushOn } from "./push.js";
import { remember, useRemembered } from "./storage.js";
import { t } from "./texts.js";

function usePush() {
  const [state, setState] = useState(null);
  const [error, setError] = useState("");
  const read = () => pushState().then(setState, () => setState("unsupported"));
  useEffect(() => void read(), []);
  const toggle = () => {
    setError("");
    (state === "on" ? turnPushOff() : turnPushOn()).catch((failure) => setError(t("push.failed", { detail: failure.message }))).finally(read);
  };
  return { state, error, toggle };
}

export function PushSwitch() {
  const { state, error, toggle } = usePush();
  return (
    <>
      <div className="actions">
        <p className="grows">{state && t(`push.${state}`)}</p>
        {["on", "off"].includes(state) && (
          <button type="button" className={state === "on" ? "button" : "button primary"} onClick={toggle}>
            {t(state === "on" ? "push.turn_off" : "push.turn_on")}
          </button>
        )}
      </div>
      <Problem text={error} />
    </>
  );
}

export function PushOffer() {
  const { state, error, toggle } = usePush();
  if (useRemembered("push-offer-closed") || !["off", "needs_install"].includes(state)) return null;
  return (
    <>
      <div className="offer">
        <Bell />
        <span className="grows">{t(state === "off" ? "push.offer" : "push.needs_install")}</span>
        {state === "off" && (
          <button type="button" className="button small" onClick={toggle}>
            {t("push.turn_on")}
          </button>
        )}
        <button type="button" className="icon-button" aria-label={t("push.not_now")} onClick={() => remember("push-offer-closed", true)}>
          <X />
        </button>
      </div>
      <Problem text={error} />
    </>
  );
}
