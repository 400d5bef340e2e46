// The composer. Its text box is uncontrolled, and whatever is in it is this tab's draft.
import { ArrowUp, Paperclip, Square } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { newKey } from "./api.js";
import { Attachments, moveUploads, useAttachments } from "./attachments.jsx";
import { ModelMenu, Switch, useChoices } from "./choices.jsx";
import { Problem } from "./form.jsx";
import { isEnter } from "./keys.js";
import { readMessage, useMessage, writeMessage } from "./message-drafts.js";
import { useUnsent } from "./outbox.js";
import { useLink } from "./shell.jsx";
import { useSlash } from "./slash.jsx";
import { t } from "./texts.js";

let lastCaret = null; // `{ place, range }` of a box that had the focus when its page was left

export const Composer = (props) => <Draft key={props.conversationId} {...props} />;

/** With no `conversationId` it starts a conversation. `children` go to the left of the send button. */
function Draft({ conversationId, agent, heading, limits, onChoose, onStop, children }) {
  // Typing goes on while a started conversation's page loads, and belongs to that conversation's draft.
  const [started, setStarted] = useState("");
  const [composing, setComposing] = useState(false);
  const place = conversationId || started || "new";
  const [box, picker, startedWith, navigate, { post }] = [useRef(), useRef(), useRef(), useNavigate(), useLink()];
  const [error, setError] = useState("");
  const draft = useMessage(place);
  const [chosenMode, setChosenMode] = useState(null);
  const newMode = chosenMode ?? draft.mode ?? "chat";
  const latestPlace = useRef();
  latestPlace.current = place;
  const current = conversationId && heading.id === conversationId ? heading : null;
  const mode = conversationId ? current?.mode : agent.by_workflow ? "chat" : newMode;
  const [choices, keep] = useChoices(agent, current);

  const fit = () => {
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  };
  const write = (change) => {
    setChosenMode(change.mode ?? newMode);
    writeMessage(latestPlace.current, { mode: newMode, ...change });
  };
  useLayoutEffect(() => {
    const { text } = readMessage(latestPlace.current);
    if (box.current.value !== text) box.current.value = text;
    fit();
  }, [draft.text, place]);
  useLayoutEffect(() => {
    const [input, caret] = [box.current, lastCaret?.place === place && lastCaret.range];
    if (caret || matchMedia("(pointer: fine)").matches) input.focus();
    if (caret) input.setSelectionRange(...caret);
    addEventListener("resize", fit);
    return () => {
      lastCaret = document.activeElement === input ? { place: latestPlace.current, range: [input.selectionStart, input.selectionEnd] } : null;
      removeEventListener("resize", fit);
    };
  }, []);
  useEffect(() => {
    if (started && !composing) navigate(`/chat/${started}`); // leaving would break off a Chinese word half typed
  }, [started, composing]);

  const attachments = useAttachments(place, draft.files, limits, setError);
  const waiting = useUnsent(place, (receipt) => {
    setError(receipt.error);
    if (!receipt.goto || receipt.key !== startedWith.current) return;
    latestPlace.current = receipt.goto.split("/").pop();
    writeMessage(latestPlace.current, readMessage(place));
    moveUploads(place, latestPlace.current);
    writeMessage(place, { text: "", files: [] });
    setStarted(latestPlace.current);
  });
  const starting = started || waiting.some(({ fields }) => fields.key === startedWith.current);
  const blocked = attachments.uploading.length > 0 || (!conversationId && Boolean(starting || !agent.id));
  const [replying, empty] = [mode === "chat" && current?.can_stop, !draft.text.trim() && !attachments.ready.length];

  const send = () => {
    const [text, files] = [box.current.value, attachments.ready];
    if (blocked || (!text.trim() && !files.length)) return;
    if ([...text].length > limits.characters) return setError(t("refusal.message_too_long", { limit: limits.characters }));
    const to = conversationId
      ? { conversation_id: conversationId, choices: mode === "chat" ? choices : null }
      : { agent_id: agent.id, mode, ...choices };
    startedWith.current = post(place, { text, attachment_ids: files.map((each) => each.id), ...to }, files);
    setError("");
    write({ text: "", files: [] });
    document.querySelector(".thread")?.scrollTo({ top: 0 }); // it is laid out from the bottom
  };

  const slash = useSlash(draft.text, mode === "chat" ? agent.skills : [], (text) => write({ text }));
  const onKeyDown = (event) => {
    if (slash.onKeyDown(event) || !isEnter(event)) return;
    event.preventDefault();
    send();
  };
  const takeFiles = (event, { files, types }) => {
    // Cells copied from a spreadsheet come as text and as a picture. The text is what is meant.
    if (!files.length || (event.type === "paste" && types.includes("text/plain"))) return;
    event.preventDefault();
    attachments.add(files);
  };
  const choose = (change) => {
    keep(change);
    if (current?.mode === "task") onChoose(newKey(), { conversation_id: conversationId, ...change });
  };

  return (
    <>
      <Problem text={error} />
      {waiting.map(({ fields }) => (
        <p key={fields.key} className="unsent">
          {t("composer.sending", { text: fields.text.slice(0, 80) })}
        </p>
      ))}
      <div className="composer" onDragOver={(event) => event.preventDefault()} onDrop={(event) => takeFiles(event, event.dataTransfer)}>
        {slash.menu}
        <Attachments {...attachments} />
        <textarea
          {...slash.aria}
          ref={box}
          rows={1}
          enterKeyHint="send"
          aria-label={t("composer.message")}
          placeholder={t(mode === "task" ? "composer.task_placeholder" : "composer.chat_placeholder")}
          onInput={(event) => write({ text: event.target.value })}
          onCompositionStart={() => setComposing(true)}
          onCompositionEnd={() => setComposing(false)}
          onKeyDown={onKeyDown}
          onPaste={(event) => takeFiles(event, event.clipboardData)}
        />
        <div className="composer-controls">
          <button type="button" className="icon-button" aria-label={t("composer.attach")} title={t("composer.attach")} onClick={() => picker.current.click()}>
            <Paperclip />
          </button>
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={(event) => {
              attachments.add(event.target.files);
              event.target.value = "";
            }}
          />
          {!conversationId && <Switch name="mode" options={["chat", "task"]} value={mode} barred={agent.by_workflow && "task"} onChange={(chosen) => write({ mode: chosen })} />}
          {(conversationId ? current : agent.id) && !(agent.by_workflow && mode === "chat") && (
            <div className="composer-choices">
              <ModelMenu models={agent.models} value={choices.model} onChange={(model) => choose({ model })} />
              <Switch name="thinking" options={["fast", "deep"]} value={choices.thinking} onChange={(thinking) => choose({ thinking })} />
            </div>
          )}
          <div className="composer-send">
            {children}
            {replying && (
              <button type="button" className="send stop-reply" aria-label={t("composer.stop_reply")} title={t("composer.stop_reply")} onClick={() => onStop(conversationId)}>
                <Square />
              </button>
            )}
            {!(replying && empty) && (
              <button type="button" className="send" aria-label={t("composer.send")} title={t("composer.send")} disabled={blocked || empty} onClick={send}>
                <ArrowUp />
              </button>
            )}
          </div>
        </div>
      </div>
      {!conversationId && <p className="mode-hint">{t(agent.by_workflow ? "refusal.answered_by_workflow" : `composer.${mode}_hint`)}</p>}
    </>
  );
}
