// Wraps every page: notices, the state of the connection, and the receipts that forms wait for.
import { CircleAlert, CircleCheck, WifiOff } from "lucide-react";
import { createContext, useContext, useEffect, useLayoutEffect, useMemo, useState } from "react";
import { EventLoopContext } from "$/utils/context-registry";
import { forgetDrafts, openDrafts } from "./drafts.js";
import { useDelivery } from "./outbox.js";
import { renewPush } from "./push.js";
import { useSteadyPress } from "./steady-press.js";
import { recall, remember, useRemembered } from "./storage.js";
import { adoptLanguage, language, t } from "./texts.js";

const NOTICE_MS = 5000;
const OFFLINE_AFTER_FAILURES = 2;

const Link = createContext({ receipts: [], online: false });
export const useLink = () => useContext(Link);

const awaited = new Map();

/** Calls back with a request's receipt, also if the form that sent it is gone by then. */
export const onReceipt = (key, callback) => awaited.set(key, callback);

/** `connection` names the socket, and so changes when the page reconnects. */
export function Shell({ me, receipts, notice, connection, onStart, onSend, children }) {
  useSteadyPress();
  const [, failures] = useContext(EventLoopContext);
  const [refused, setRefused] = useState(null);
  const online = failures.length === 0;
  const person = useRemembered("person");
  const ready = online && Boolean(connection) && me.id === person;
  const send = ({ fields }) => (fields.conversation_id ? onSend : onStart)(fields.key, fields);
  const onUnheardError = ({ key, error }) => setRefused({ id: key, text: t("composer.back_in_draft", { error }), bad: true });
  const post = useDelivery({ ready, connection, receipts, send, onUnheardError });
  const link = useMemo(() => ({ receipts, online, connection, post }), [receipts, online, connection, ready]);

  // A layout effect, so that a saved draft is gone before a form that is drawn anew looks for one.
  useLayoutEffect(() => {
    for (const receipt of receipts) {
      awaited.get(receipt.key)?.(receipt);
      awaited.delete(receipt.key);
    }
  }, [receipts]);
  useEffect(() => {
    document.documentElement.lang = language;
    if (me.signed_out) location.assign(`/login?ended=1&next=${encodeURIComponent(location.pathname)}`);
    if (!me.id) return;
    const somebodyElse = person && person !== me.id;
    if (somebodyElse) forgetDrafts();
    openDrafts(me.id);
    if (remember("person", me.id) && somebodyElse) location.reload(); // the page may be showing their unsent message
    adoptLanguage(me.language);
  }, [me]);
  useEffect(() => {
    if (me.id) renewPush();
  }, [me.id]);

  return (
    <Link.Provider value={link}>
      {children}
      <div className="notices" role="status">
        {failures.length >= OFFLINE_AFTER_FAILURES && (
          <p className="notice">
            <WifiOff /> {t("common.offline")}
          </p>
        )}
        {[notice, refused].map((each) => each?.id && <Notice key={each.id} notice={each} />)}
      </div>
    </Link.Provider>
  );
}

function Notice({ notice }) {
  // The state still has the last notice after a reload, and it should not be shown twice.
  const [shown, setShown] = useState(() => recall("notice") !== notice.id);
  useEffect(() => {
    remember("notice", notice.id);
    const timer = setTimeout(() => setShown(false), NOTICE_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!shown) return null;
  return (
    <p className="notice">
      {notice.bad ? <CircleAlert /> : <CircleCheck />} {notice.text}
    </p>
  );
}

/** `count` is of the conversations that need the person. The installed app's icon carries it too. */
export function PageTitle({ text, count = 0 }) {
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${text ? `${text} · ` : ""}Cowork`;
    navigator.setAppBadge?.(count).catch(Boolean);
  }, [text, count]);
  return null;
}

export function LanguageSwitch() {
  const other = language === "en" ? "zh-TW" : "en";
  return (
    <button type="button" className="button quiet" lang={other} onClick={() => adoptLanguage(other)}>
      {t("common.other_language")}
    </button>
  );
}
