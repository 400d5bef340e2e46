// The forms of a workflow's start, steps and result. Each hands back the whole workflow, which the server checks.
import { Plus, X } from "lucide-react";
import { useRef, useState } from "react";
import { Dialog } from "./dialog.jsx";
import { Field, Form } from "./form.jsx";
import { t } from "./texts.js";
import { kindOf, toolName } from "./workflow-graph.jsx";

const TYPES = ["text", "number", "boolean", "date", "list"];
const shown = (value) => (value == null ? "" : typeof value === "string" ? value : JSON.stringify(value));
const filledOnly = (entries) => Object.fromEntries(Object.entries(entries).filter(([, value]) => value && value.length !== 0));

/** What was left as it was shown keeps its value. Otherwise text stays text, and anything else may be JSON. */
function meant(typed, was, isText) {
  if (typed === shown(was)) return was ?? undefined;
  try {
    return isText || !typed ? typed || undefined : JSON.parse(typed);
  } catch {
    return typed;
  }
}

function withValue(data, [part, ...rest], value) {
  const changed = rest.length ? withValue(data?.[part], rest, value) : value;
  return typeof part === "number" ? (data ?? []).toSpliced(part, 1, ...(changed ? [changed] : [])) : { ...data, [part]: changed };
}

/** With each reference to `steps.OLD` or `inputs.OLD` changed. `renames` has the new names by the old. */
function renamed(value, family, renames, key) {
  const again = (each, its) => renamed(each, family, renames, its);
  const now = (name) => renames.get(name) ?? name;
  if (Array.isArray(value)) return value.map((each) => (key === "needs" && family === "steps" ? now(each) : again(each)));
  if (value && typeof value === "object") return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, again(each, name)]));
  const reference = new RegExp(String.raw`\b(${family}\.)([\p{L}\d_]+)`, "gu");
  return typeof value === "string" ? value.replace(/\{[{%].*?[}%]\}/gs, (braces) => braces.replace(reference, (_, start, name) => start + now(name))) : value;
}

/** The lists of steps around a place, outermost first, each with the step that holds the next. */
function blocksAround(data, path) {
  const blocks = [];
  for (let [at, holder] = [0, data]; at < path.length; at += 2) {
    const steps = holder[path[at]] ?? [];
    blocks.push({ name: path[at], others: steps.filter((_, place) => place !== path[at + 1]) });
    holder = steps[path[at + 1]];
  }
  return blocks;
}

/** Puts a value's name into the text box that was last in use. */
function References({ names, children }) {
  const box = useRef();
  const insert = (name, holder) => {
    const target = box.current?.isConnected ? box.current : holder.querySelector("textarea");
    target?.setRangeText(`{{ ${name} }}`, target.selectionStart, target.selectionEnd, "end");
    target?.focus();
  };
  return (
    <div className="form" onFocus={({ target }) => target.matches("textarea") && (box.current = target)}>
      {children}
      {names.length > 0 && (
        <div className="actions references" role="group" aria-label={t("workflows.insert")}>
          <small>{t("workflows.insert")}</small>
          {names.map((name) => (
            <button key={name} type="button" className="button small" onClick={({ currentTarget }) => insert(name, currentTarget.closest(".form"))}>
              {name}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

function ValueRows({ legend, hint, rows, setRows, withDefaults }) {
  const bound = (place, name, value) => ({
    value,
    onChange: ({ target }) => setRows(rows.with(place, { ...rows[place], [name]: target.value || undefined })),
  });
  return (
    <fieldset className="form tight">
      <legend>{legend}</legend>
      <small>{hint}</small>
      {rows.map((row, place) => (
        <div key={place} className="value-row">
          <Field label={t("field.name")}>
            <input required {...bound(place, "name", row.name ?? "")} />
          </Field>
          <Field label={t("workflows.type")}>
            <select {...bound(place, "type", row.type ?? "text")}>
              {TYPES.map((each) => (
                <option key={each} value={each}>
                  {t(`value_type.${each}`)}
                </option>
              ))}
            </select>
          </Field>
          <Field label={t(withDefaults ? "workflows.default" : "field.description")}>
            <input {...(withDefaults ? bound(place, "default", shown(row.default)) : bound(place, "description", row.description ?? ""))} />
          </Field>
          <button type="button" className="icon-button" aria-label={t("composer.remove", { name: row.name ?? "" })} onClick={() => setRows(rows.toSpliced(place, 1))}>
            <X />
          </button>
        </div>
      ))}
      <div>
        <button type="button" className="button small" onClick={() => setRows([...rows, {}])}>
          <Plus /> {t(withDefaults ? "workflows.add_input" : "workflows.add_field")}
        </button>
      </div>
    </fieldset>
  );
}

const ModelField = ({ models, chosen }) => (
  <Field label={t("composer.model")}>
    <select name="model" defaultValue={chosen ?? ""}>
      <option value="">{t("workflows.usual_model")}</option>
      {models.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </select>
  </Field>
);

const Ticks = ({ legend, name, options, ticked }) => (
  <details open={ticked?.length > 0}>
    <summary>{legend}</summary>
    <div className="options" role="group" aria-label={legend}>
      {options.map(([value, label]) => (
        <label key={value} className="option">
          <input type="checkbox" name={`${name}[]`} value={value} defaultChecked={ticked?.includes(value)} /> {label}
        </label>
      ))}
    </div>
  </details>
);

const Buttons = ({ removable }) => (
  <div className="actions end reversed">
    <button className="button primary" type="submit">
      {t("common.save")}
    </button>
    <button type="button" className="button" data-closes>
      {t("common.cancel")}
    </button>
    {removable && (
      <button className="button quiet" type="submit" name="remove" value="1" formNoValidate>
        {t("workflows.remove_step")}
      </button>
    )}
  </div>
);

function StartForm({ data, models, save }) {
  const [rows, setRows] = useState((data.inputs ?? []).map((each) => ({ ...each, was: each.name })));
  const send = (key, { name, description, model }) => {
    const { description: _a, model: _b, inputs: _c, ...rest } = renamed(data, "inputs", new Map(rows.map((each) => [each.was, each.name])));
    const inputs = rows.map((each) => ({ ...each, was: undefined }));
    save(key, { name, ...filledOnly({ description, model, inputs }), ...rest, name });
  };
  return (
    <Form onRequest={send}>
      <div className="pair">
        <Field label={t("workflows.name")}>
          <input name="name" required defaultValue={data.name} />
        </Field>
        <ModelField models={models} chosen={data.model} />
      </div>
      <Field label={t("field.description")} hint={t("workflows.description_hint")}>
        <textarea name="description" rows={2} defaultValue={data.description} />
      </Field>
      <ValueRows legend={t("workflows.inputs")} hint={t("workflows.inputs_hint")} rows={rows} setRows={setRows} withDefaults />
      <Buttons />
    </Form>
  );
}

const inputNames = (data) => (data.inputs ?? []).map((each) => `inputs.${each.name}`);
const stepNames = (steps) => steps.flatMap(({ id, fields }) => (fields ? fields.map((each) => `steps.${id}.${each.name}`) : `steps.${id}`));

const ResultForm = ({ data, save }) => (
  <Form onRequest={(key, { result }) => save(key, { ...data, result: meant(result, data.result, typeof (data.result ?? "") === "string") })}>
    <References names={[...inputNames(data), ...stepNames(data.steps ?? [])]}>
      <Field label={t("workflows.result")} hint={t("workflows.result_hint")}>
        <textarea name="result" rows={4} defaultValue={shown(data.result)} />
      </Field>
    </References>
    <Buttons />
  </Form>
);

function StepForm({ data, step: stored, path, tools, models, save }) {
  const step = stored ?? {};
  const [kind, setKind] = useState(kindOf(step) ?? "prompt");
  const [toolId, setToolId] = useState(step.tool ?? "create_document");
  const [fields, setFields] = useState(step.fields ?? []);
  const blocks = blocksAround(data, path);
  const others = blocks.flatMap((each) => each.others);
  const { properties = {}, required = [] } = tools.find((each) => each.name === toolId)?.parameters ?? {};
  const given = (toolId === step.tool && step.with) || {};
  const names = [...new Set([...Object.keys(properties), ...Object.keys(given)])];

  const send = (key, values) => {
    const own = {
      prompt: () => ({ prompt: values.prompt, ...filledOnly({ model: values.model, tools: values.tools, fields }) }),
      tool: () => ({ tool: toolId, with: Object.fromEntries(names.map((name) => [name, meant(values[`with.${name}`], given[name], properties[name]?.type === "string")])) }),
      if: () => ({ if: values.expression, then: step.then, else: step.else }),
      for_each: () => ({ for_each: meant(values.expression, step.for_each), steps: step.steps }),
    };
    const changed = values.remove ? null : { id: values.id, ...filledOnly({ needs: values.needs, on_error: values.goes_on && "continue" }), ...own[kind]() };
    save(key, renamed(withValue(data, path, changed), "steps", new Map(changed ? [[step.id, changed.id]] : [])));
  };
  const argument = (name) => (
    <Field key={`${toolId} ${name}`} label={(t(`argument.${name}`) || name) + (required.includes(name) ? "" : t("workflows.optional"))} hint={properties[name]?.description}>
      <textarea name={`with.${name}`} rows={1} required={required.includes(name)} defaultValue={shown(given[name])} />
    </Field>
  );
  const inLoop = blocks.slice(1).some((each) => each.name === "steps");
  return (
    <Form onRequest={send}>
      <div className="pair">
        <Field label={t("workflows.step_name")}>
          <input name="id" required maxLength={40} defaultValue={step.id} autoComplete="off" />
        </Field>
        <Field label={t("workflows.kind")}>
          <select value={kind} disabled={Boolean(stored)} onChange={({ target }) => setKind(target.value)}>
            {["prompt", "tool", "if", "for_each"].map((each) => (
              <option key={each} value={each}>
                {t(`step_kind.${each}`)}
              </option>
            ))}
          </select>
        </Field>
      </div>
      <References key={kind} names={[...(inLoop ? ["item", "number"] : []), ...inputNames(data), ...stepNames(others)]}>
        {kind === "prompt" && (
          <Field label={t("workflows.prompt")}>
            <textarea name="prompt" rows={5} required defaultValue={step.prompt} />
          </Field>
        )}
        {kind === "tool" && (
          <Field label={t("step_kind.tool")} hint={t(`tool_hint.${toolId}`)}>
            <select value={toolId} onChange={({ target }) => setToolId(target.value)}>
              {[...new Set([...tools.map((each) => each.name), toolId])].map((name) => (
                <option key={name} value={name}>
                  {toolName(name, tools)}
                </option>
              ))}
            </select>
          </Field>
        )}
        {kind === "tool" && names.map(argument)}
        {(kind === "if" || kind === "for_each") && (
          <Field label={t(`workflows.${kind}_label`)} hint={t(`workflows.${kind}_hint`, { example: kind === "if" ? "{{ inputs.amount > 1000 }}" : "{{ steps.ideas | lines }}" })}>
            <textarea name="expression" className="code" rows={2} required defaultValue={shown(step[kind])} />
          </Field>
        )}
      </References>
      {kind === "prompt" && (
        <>
          <ModelField models={models} chosen={step.model} />
          <ValueRows legend={t("workflows.fields")} hint={t("workflows.fields_hint")} rows={fields} setRows={setFields} />
          <Ticks legend={t("workflows.may_use")} name="tools" ticked={step.tools} options={[...new Set([...tools.map((each) => each.name), ...(step.tools ?? [])])].map((name) => [name, toolName(name, tools)])} />
        </>
      )}
      {others.length > 0 && <Ticks legend={t("workflows.waits_for")} name="needs" ticked={step.needs} options={others.map(({ id }) => [id, id])} />}
      <label className="check">
        <input type="checkbox" name="goes_on" defaultChecked={step.on_error === "continue"} /> <span>{t("workflows.goes_on")}</span>
      </label>
      <Buttons removable={Boolean(stored)} />
    </Form>
  );
}

export default function Editing({ part, onClose, ...rest }) {
  const Chosen = { start: StartForm, result: ResultForm }[part] ?? StepForm;
  return (
    <Dialog wide heading={part ? t(`workflows.${part}`) : (rest.step?.id ?? t("workflows.add_step"))} onClose={onClose}>
      <Chosen {...rest} />
    </Dialog>
  );
}
