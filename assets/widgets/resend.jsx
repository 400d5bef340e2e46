// 「編輯」 and 「重新產生」 in a chat. Both go by the model and the thinking that the composer shows.
import { Pencil, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useChoices } from "./choices.jsx";
import { DialogButton } from "./dialog.jsx";
import { Form } from "./form.jsx";
import { t } from "./texts.js";

export function Resend({ message, conversationId, agent, onRequest }) {
  const extra = { conversation_id: conversationId, message_id: message.id, choices: useChoices(agent, null)[0] };
  if (message.role !== "user") {
    return (
      <Form onRequest={onRequest} extra={extra} className="inline">
        <button className="button quiet small">
          <RefreshCw /> {t("message.regenerate")}
        </button>
      </Form>
    );
  }
  return (
    <DialogButton wide className="button quiet small" heading={t("message.edit")} trigger={<><Pencil /> {t("message.edit")}</>}>
      <Form onRequest={onRequest} extra={extra} keep={message.id}>
        <div className="field">
          <textarea name="text" rows={7} aria-label={t("message.edited_text")} defaultValue={message.text} />
          <small>{t("message.edit_hint")}</small>
        </div>
        <div className="actions end">
          <button type="button" className="button" data-closes>{t("common.cancel")}</button>
          <button className="button primary">{t("composer.send")}</button>
        </div>
      </Form>
    </DialogButton>
  );
}

/** The styles show it only on the last of a run of replaced messages. */
export function ReplacedToggle() {
  const [shown, setShown] = useState(false);
  return (
    <button type="button" className="button quiet small replaced-toggle" aria-expanded={shown} onClick={() => setShown(!shown)}>
      {t(shown ? "message.hide_replaced" : "message.show_replaced")}
    </button>
  );
}
