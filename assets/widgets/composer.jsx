// The composer. Its text box is uncontrolled, and whatever is in it is kept in this browser.
import { ArrowUp, Paperclip } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { newKey } from "./api.js";
import { Attachments, useAttachments } from "./attachments.jsx";
import { ModelMenu, Switch, useChoices } from "./choices.jsx";
import { Problem } from "./form.jsx";
import { useOutbox } from "./outbox.js";
import { recall, remember, useRemembered } from "./storage.js";
import { t } from "./texts.js";

const IME_KEY_CODE = 229; // Safari ends a composition before the key's event, so `isComposing` is false there

export const Composer = (props) => <Draft key={props.conversationId} {...props} />;

/** With no `conversationId` it starts a conversation. `children` go to the left of the send button. */
function Draft({ conversationId, agent, heading, limits, onRequest, onChoose, children }) {
  const place = conversationId || "new";
  const [box, picker, navigate] = [useRef(), useRef(), useNavigate()];
  const [error, setError] = useState("");
  const [newMode, setNewMode] = useState("chat");
  const current = conversationId && heading.id === conversationId ? heading : null;
  const mode = conversationId ? current?.mode : newMode;
  const [choices, keep] = useChoices(agent, current);
  const attachments = useAttachments(place, limits, setError);
  const hasText = Boolean(useRemembered(`draft.${place}`)?.trim());

  const fit = () => {
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  };
  const write = (text) => {
    if (box.current.value !== text) box.current.value = text;
    fit();
    remember(`draft.${place}`, text || null);
  };
  useLayoutEffect(() => {
    write(recall(`draft.${place}`) ?? "");
    if (matchMedia("(pointer: fine)").matches) box.current.focus();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  }, []);

  const [waiting, post] = useOutbox(place, onRequest, (receipt, { fields, files }) => {
    if (receipt.error) {
      setError(receipt.error);
      write([fields.text, box.current.value].filter(Boolean).join("\n"));
      attachments.update((all) => [...files, ...all]);
    } else if (receipt.goto) {
      remember(`draft.${receipt.goto.split("/").pop()}`, box.current.value || null); // typed while it was starting
      write("");
      navigate(receipt.goto);
    }
  });
  const blocked = attachments.uploads.length > 0 || (!conversationId && (waiting.length > 0 || !agent.id));

  const send = () => {
    const [text, { files }] = [box.current.value, attachments];
    if (blocked || (!text.trim() && !files.length)) return;
    if ([...text].length > limits.characters) return setError(t("refusal.message_too_long", { limit: limits.characters }));
    const to = conversationId
      ? { conversation_id: conversationId, choices: mode === "chat" ? choices : null }
      : { agent_id: agent.id, mode, ...choices };
    post({ text, attachment_ids: files.map((each) => each.id), ...to }, files);
    setError("");
    write("");
    attachments.update(() => []);
    document.querySelector(".thread")?.scrollTo({ top: 0 }); // it is laid out from the bottom
  };

  const onKeyDown = (event) => {
    const composing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || composing) return;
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
        <Attachments {...attachments} />
        <textarea
          ref={box}
          rows={1}
          enterKeyHint="send"
          aria-label={t("composer.message")}
          placeholder={t(mode === "task" ? "composer.task_placeholder" : "composer.chat_placeholder")}
          onInput={(event) => write(event.target.value)}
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
          {!conversationId && <Switch name="mode" options={["chat", "task"]} value={mode} onChange={setNewMode} />}
          {(conversationId ? current : agent.id) && (
            <div className="composer-choices">
              <ModelMenu models={agent.models} value={choices.model} onChange={(model) => choose({ model })} />
              <Switch name="thinking" options={["fast", "deep"]} value={choices.thinking} onChange={(thinking) => choose({ thinking })} />
            </div>
          )}
          <div className="composer-send">
            {children}
            <button
              type="button"
              className="send"
              aria-label={t("composer.send")}
              title={t("composer.send")}
              disabled={blocked || (!hasText && !attachments.files.length)}
              onClick={send}
            >
              <ArrowUp />
            </button>
          </div>
        </div>
      </div>
      {!conversationId && <p className="mode-hint">{t(`composer.${mode}_hint`)}</p>}
    </>
  );
}
