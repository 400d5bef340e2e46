// Dialogs are the browser's own, which trap the focus and close on Escape.
import { createContext, useEffect, useId, useRef, useState } from "react";

export const CloseDialog = createContext(null);

/** A dialog stops being modal when it is moved, as it is with its row in a list that changes order. It is then shown again. */
function showAsModal(dialog) {
  if (!dialog.open) dialog.showModal();
  const moves = new MutationObserver(() => {
    if (!dialog.isConnected || !dialog.open || dialog.matches(":modal")) return;
    const focused = document.activeElement;
    dialog.removeAttribute("open"); // `close()` would tell the owner to stop drawing it
    dialog.showModal();
    focused.focus();
  });
  moves.observe(document.body, { subtree: true, childList: true });
  return () => moves.disconnect();
}

/** Open for as long as it is drawn. A button with `data-closes` closes it. */
export function Dialog({ heading, onClose, wide, children }) {
  const [dialog, headingId] = [useRef(), useId()];
  useEffect(() => showAsModal(dialog.current), []);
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
