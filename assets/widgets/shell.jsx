// Wraps every page: notices, the state of the connection, and the receipts that forms wait for.
import { CircleAlert, CircleCheck, WifiOff } from "lucide-react";
import { createContext, useContext, useEffect, useMemo, useState } from "react";
import { EventLoopContext } from "$/utils/context-registry";
import { renewPush } from "./push.js";
import { forgetDrafts, recall, remember } from "./storage.js";
import { adoptLanguage, language, t } from "./texts.js";

const NOTICE_MS = 5000;
const OFFLINE_AFTER_FAILURES = 2;

const Link = createContext({ receipts: [], online: false });
export const useLink = () => useContext(Link);

/** `connection` names the socket, and so changes when the page reconnects. */
export function Shell({ me, receipts, notice, connection, children }) {
  const [, failures] = useContext(EventLoopContext);
  const online = failures.length === 0;
  const link = useMemo(() => ({ receipts, online, connection }), [receipts, online, connection]);

  useEffect(() => {
    document.documentElement.lang = language;
    if (me.signed_out) location.assign(`/login?next=${encodeURIComponent(location.pathname)}`);
    if (!me.id) return;
    if (recall("person") && recall("person") !== me.id) forgetDrafts();
    remember("person", me.id);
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
        {notice.id && <Notice key={notice.id} notice={notice} />}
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

export function PageTitle({ text }) {
  useEffect(() => {
    document.title = text ? `${text} · Cowork` : "Cowork";
  }, [text]);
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
