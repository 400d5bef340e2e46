// The editor of a page. What is typed is this tab's draft, with the version that it began from, until it is saved.
import { Bold, Heading2, Italic, Link, List, ListOrdered, Table } from "lucide-react";
import { useDeferredValue, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { call } from "./api.js";
import { Switch } from "./choices.jsx";
import { useDraft, writeDraft } from "./drafts.js";
import { Problem } from "./form.jsx";
import { LongMarkdown } from "./long-markdown.jsx";
import { t } from "./texts.js";

const around = (before, after = before) => ({ write: (text) => before + text + after, caret: before.length });
const lines = (lead) => ({ write: (text) => text.replace(/^/gm, lead), wholeLines: true });
const MARKS = {
  heading: [Heading2, lines("## ")],
  bold: [Bold, around("**")],
  italic: [Italic, around("*")],
  list: [List, lines("- ")],
  numbers: [ListOrdered, lines("1. ")],
  link: [Link, around("[", "](https://)")],
  table: [Table, { write: (text) => `${text}\n\n| A | B |\n| --- | --- |\n|  |  |\n` }],
};
const SHORTCUTS = { b: "bold", i: "italic", k: "link" };
const placeOf = (id) => `page.${id}`;

function mark(box, { write, caret, wholeLines }) {
  box.focus();
  if (wholeLines && box.selectionStart) box.selectionStart = box.value.lastIndexOf("\n", box.selectionStart - 1) + 1;
  const [start, chosen] = [box.selectionStart, box.value.slice(box.selectionStart, box.selectionEnd)];
  document.execCommand("insertText", false, write(chosen)); // unlike setting the value, this can be undone
  if (caret) box.setSelectionRange(start + caret, start + caret + chosen.length);
}

export function UnsavedOffer({ pageId }) {
  const navigate = useNavigate();
  if (!useDraft(placeOf(pageId))) return null;
  return (
    <div className="offer">
      <span className="grows">{t("common.unsaved")}</span>
      <button type="button" className="button" onClick={() => navigate("?edit=1")}>
        {t("editor.go_on")}
      </button>
    </div>
  );
}

export function Editor({ page }) {
  const [place, box, navigate] = [placeOf(page.id), useRef(), useNavigate()];
  const typed = useDraft(place);
  const [left, setLeft] = useState(null); // stays on show until the page has changed
  const [newer, setNewer] = useState(null);
  const [{ busy, error }, setSaving] = useState({});
  const [pane, setPane] = useState("write");
  const draft = { title: page.title, markdown: page.markdown, version: page.version, ...(typed ?? left) };
  const preview = useDeferredValue(draft.markdown);

  const change = (fields) => writeDraft(place, { version: draft.version, ...typed, ...fields });
  const leave = () => {
    setLeft(draft);
    writeDraft(place, null);
    navigate(`/documents/${page.id}`, { replace: true });
  };
  const save = async (version) => {
    if (busy) return;
    if (!typed) return leave();
    setSaving({ busy: true });
    try {
      await call("PATCH", `/documents/${page.id}`, { ...typed, version }); // only what was changed
      leave();
    } catch (refusal) {
      setSaving({ error: refusal.message });
      if (refusal.code === "document_changed") call("GET", `/documents/${page.id}`).then(setNewer, () => {});
    }
  };
  const onKeyDown = (event) => {
    const inText = event.target === box.current && SHORTCUTS[event.key];
    if (!(event.ctrlKey || event.metaKey) || !(inText || event.key === "s")) return;
    event.preventDefault();
    if (inText) mark(box.current, MARKS[inText][1]);
    else save(draft.version);
  };

  return (
    <div className="editor" data-pane={pane} onKeyDown={onKeyDown}>
      <input className="document-title" aria-label={t("field.title")} readOnly={busy} value={draft.title} onChange={(event) => change({ title: event.target.value })} />
      <div className="toolbar">
        <div className="marks grows">
          {Object.entries(MARKS).map(([name, [Icon, how]]) => (
            <button key={name} type="button" className="icon-button" aria-label={t(`editor.${name}`)} title={t(`editor.${name}`)} onClick={() => mark(box.current, how)}>
              <Icon />
            </button>
          ))}
        </div>
        <Switch name="pane" options={["write", "preview"]} value={pane} onChange={setPane} />
        <button type="button" className="button" onClick={() => (!typed || confirm(t("editor.discard"))) && leave()}>
          {t("common.cancel")}
        </button>
        <button type="button" className="button primary" disabled={busy} onClick={() => save(draft.version)}>
          {t("common.save")}
        </button>
      </div>
      <Problem text={error} />
      {newer && (
        <div className="offer">
          <span className="grows">{t("editor.conflict", { version: newer.version })}</span>
          <button type="button" className="button" onClick={() => save(newer.version)}>
            {t("editor.overwrite")}
          </button>
        </div>
      )}
      <div className="panes">
        <textarea ref={box} autoFocus aria-label={t("editor.text")} placeholder={t("editor.placeholder")} readOnly={busy} value={draft.markdown} onChange={(event) => change({ markdown: event.target.value })} />
        <section aria-label={t(newer ? "editor.newest" : "composer.preview")} tabIndex={0}>
          {newer && <p className="tag">{t("editor.newest")}</p>}
          <LongMarkdown text={newer ? newer.markdown : preview} />
        </section>
      </div>
    </div>
  );
}
