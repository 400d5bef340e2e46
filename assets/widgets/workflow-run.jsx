// The form that runs a workflow, and the text box of its YAML.
import { useRef, useState } from "react";
import { Field, Form } from "./form.jsx";
import { t } from "./texts.js";

/** A list is typed one item a line. */
export function RunForm({ inputs, workflowId, onRequest, children }) {
  const send = (key, values) => {
    const typed = ({ name, type }) => [name, type === "list" ? values[`in.${name}`].split("\n").map((each) => each.trim()).filter(Boolean) : values[`in.${name}`]];
    onRequest(key, { id: workflowId, key, inputs: Object.fromEntries(inputs.map(typed)) });
  };
  const control = ({ name, type = "text", description, default: usual, optional }) => {
    const common = { name: `in.${name}`, required: usual == null && !optional, defaultValue: [usual ?? ""].flat().join("\n") };
    if (type === "boolean")
      return (
        <label key={name} className="check">
          <input type="checkbox" name={common.name} defaultChecked={String(usual) === "true"} /> <span>{name}</span>
        </label>
      );
    return (
      <Field key={name} label={name} hint={description ?? (type === "list" ? t("workflows.one_a_line") : null)}>
        {type === "text" || type === "list" ? <textarea rows={type === "list" ? 4 : 2} {...common} /> : <input type={type} step="any" {...common} />}
      </Field>
    );
  };
  return (
    <Form onRequest={send} keep={`${workflowId}.run`}>
      {inputs.map(control)}
      {children}
    </Form>
  );
}

/** With line numbers, since a refusal names its line. */
export function YamlBox({ text, readOnly }) {
  const box = useRef();
  const [count, setCount] = useState(0);
  const lines = Math.max(count, text.split("\n").length, 20);
  const recount = () => setCount(box.current.value.split("\n").length);
  return (
    <div className="yaml">
      <pre aria-hidden>
        {Array.from({ length: lines + 1 }, (_, place) => place + 1).join("\n")}
      </pre>
      <textarea ref={box} name="yaml" aria-label="YAML" rows={lines + 1} wrap="off" spellCheck={false} defaultValue={text} readOnly={readOnly} onInput={recount} onFocus={recount} />
    </div>
  );
}
