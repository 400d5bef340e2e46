// Dialogs are the browser's own, which trap the focus and close on Escape.
import { createContext, useEffect, useId, useRef, useState } from "react";

export const CloseDialog = createContext(null);

/** Open for as long as it is drawn. A button with `data-closes` closes it. */
export function Dialog({ heading, onClose, wide, children }) {
  const [dialog, headingId] = [useRef(), useId()];
  useEffect(() => {
    if (!dialog.current.open) dialog.current.showModal();
  }, []);
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      className={wide ? "dialog wide" : "dialog"}
      aria-labelledby={headingId}
      onClose={(event) => event.target === dialog.current && onClose()}
      onClick={(event) => event.target.closest("[data-closes]")?.closest("dialog") === dialog.current && close()}
    >
      <h2 id={headingId}>{heading}</h2>
      <CloseDialog.Provider value={close}>{children}</CloseDialog.Provider>
    </dialog>
  );
}

export function DialogButton({ trigger, label, className, heading, wide, children }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} aria-label={label} title={label} onClick={() => setOpen(true)}>
        {trigger}
      </button>
      {open && (
        <Dialog heading={heading} wide={wide} onClose={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}
