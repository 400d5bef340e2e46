// The two panels that open and close: the task's sidebar, and on a phone the list of conversations.
import { Menu, PanelRight, X } from "lucide-react";
import { createContext, useContext, useEffect, useState, useSyncExternalStore } from "react";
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
  useEffect(() => setOpen(false), [key]);
  return (
    <div className="frame" data-drawer={open} onKeyDown={(event) => event.key === "Escape" && setOpen(false)}>
      {nav}
      <button type="button" className="scrim" aria-label={t("frame.close_list")} onClick={() => setOpen(false)} />
      <OpenDrawer.Provider value={() => setOpen(true)}>{children}</OpenDrawer.Provider>
    </div>
  );
}

export function DrawerButton() {
  return (
    <IconButton label={t("frame.open_list")} className="drawer-button" onClick={useContext(OpenDrawer)}>
      <Menu />
    </IconButton>
  );
}
