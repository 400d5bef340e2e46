// The two panels that open and close: the task's sidebar, and on a phone the list of conversations.
import { Menu, PanelRight, X } from "lucide-react";
import { createContext, useContext, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { useLocation } from "react-router";
import { remember, useRemembered } from "./storage.js";
import { t } from "./texts.js";

const WIDE = "(min-width: 1180px)"; // sidebar.css lays the sidebar beside the conversation from a narrower width

function onWidthChange(listener) {
  const query = matchMedia(WIDE);
  query.addEventListener("change", listener);
  return () => query.removeEventListener("change", listener);
}

function useSidebarOpen() {
  const wide = useSyncExternalStore(onWidthChange, () => matchMedia(WIDE).matches);
  return useRemembered("task-sidebar") ?? wide;
}

function IconButton({ label, className = "", ...rest }) {
  return <button type="button" className={`icon-button ${className}`} aria-label={label} title={label} {...rest} />;
}

export function SidebarToggle() {
  const open = useSidebarOpen();
  return (
    <IconButton label={t(open ? "sidebar.close" : "sidebar.open")} aria-expanded={open} onClick={() => remember("task-sidebar", !open)}>
      <PanelRight />
    </IconButton>
  );
}

export function Sidebar({ top, children }) {
  if (!useSidebarOpen()) return null;
  return (
    <aside className="sidebar" aria-label={t("sidebar.name")}>
      <div className="sidebar-top">
        {top}
        <IconButton label={t("sidebar.close")} className="sidebar-close" onClick={() => remember("task-sidebar", false)}>
          <X />
        </IconButton>
      </div>
      <div className="sidebar-body">{children}</div>
    </aside>
  );
}

const OpenDrawer = createContext(null);

export function Frame({ nav, children }) {
  const [open, setOpen] = useState(false);
  const { key } = useLocation();
  const frame = useRef();
  const focus = (selector) => frame.current.querySelector(selector)?.focus();
  const close = () => {
    if (open) focus(".drawer-button");
    setOpen(false);
  };
  useEffect(() => setOpen(false), [key]);
  useEffect(() => {
    if (open) focus(".nav-link");
  }, [open]);
  useEffect(() => {
    const search = (event) => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      focus(".nav input[type=search]");
    };
    addEventListener("keydown", search);
    return () => removeEventListener("keydown", search);
  }, []);
  return (
    <div ref={frame} className="frame" data-drawer={open} onKeyDown={(event) => event.key === "Escape" && !event.target.closest("dialog") && close()}>
      <button type="button" className="button skip" onClick={() => focus("main h1")}>
        {t("frame.skip")}
      </button>
      {nav}
      <button type="button" className="scrim" aria-label={t("frame.close_list")} onClick={close} />
      <OpenDrawer.Provider value={() => setOpen(true)}>{children}</OpenDrawer.Provider>
    </div>
  );
}

const SEARCH_MS = 200;

/** `words` are what the results on show were found by, which outlast a change of page. */
export function ListSearch({ words, onSearch }) {
  const [box, timer] = [useRef(), useRef()];
  useEffect(() => {
    if (document.activeElement !== box.current) box.current.value = words;
  }, [words]);
  const typed = ({ target }) => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onSearch(target.value), SEARCH_MS);
  };
  return <input ref={box} type="search" maxLength={200} aria-label={t("frame.search")} placeholder={t("frame.search")} onInput={typed} />;
}

export function DrawerButton() {
  return (
    <IconButton label={t("frame.open_list")} className="drawer-button" onClick={useContext(OpenDrawer)}>
      <Menu />
    </IconButton>
  );
}
