// The forms of a workflow's start, steps and result. Each hands back the whole workflow with the version that it is
// based on, and the server applies the difference to the newest version. Every control is a named, uncontrolled field,
// so that `Form` keeps it in the draft and notices when somebody else changes it.
import { Plus, X } from "lucide-react";
import { useRef, useState } from "react";
import { Dialog } from "./dialog.jsx";
import { useDraft } from "./drafts.js";
import { Field, Form } from "./form.jsx";
import { t } from "./texts.js";
import { kindOf, toolName } from "./workflow-graph.jsx";

const TYPES = ["text", "number", "boolean", "date", "list"];
const KINDS = ["prompt", "tool", "if", "for_each"];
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

function pathOf(holder, id, path = []) {
  for (const block of ["steps", "then", "else"]) {
    for (const [index, step] of (holder[block] ?? []).entries()) {
      const found = step.id === id ? [...path, block, index] : pathOf(step, id, [...path, block, index]);
      if (found) return found;
    }
  }
}

const valueAt = (data, path) => path.reduce((value, part) => value?.[part], data);

/** Where a step is now. A new one, or one that somebody has removed meanwhile, goes to the end of its block. */
function placeOf(data, { step, holder, block }) {
  const around = holder && pathOf(data, holder);
  const list = around ? [...around, block] : ["steps"];
  return (step && pathOf(data, step.id)) ?? [...list, valueAt(data, list)?.length ?? 0];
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

const ADDED_ROW = /^row\.\+(\d+)\./;

/** Inputs, or a model step's fields. A row's controls are named `row.KEY.PART`, by its stored name or as `+0`, `+1`… */
function ValueRows({ legend, hint, stored = [], edits, withDefaults }) {
  const [added, setAdded] = useState(0);
  const count = Math.max(added, ...Object.keys(edits).map((name) => Number(ADDED_ROW.exec(name)?.[1] ?? -1) + 1));
  const rows = [...stored.map((row) => [row.name, row]), ...Array.from({ length: count }, (_, index) => [`+${index}`, {}])];
  const more = withDefaults ? "default" : "description";
  return (
    <fieldset className="form tight">
      <legend>{legend}</legend>
      <small>{hint}</small>
      {rows.map(([key, row]) => (
        <div key={key} className="value-row">
          <Field label={t("field.name")}>
            <input name={`row.${key}.name`} defaultValue={row.name} autoComplete="off" />
          </Field>
          <Field label={t("workflows.type")}>
            <Select name={`row.${key}.type`} chosen={row.type ?? "text"} options={TYPES.map((each) => [each, t(`value_type.${each}`)])} />
          </Field>
          <Field label={t(withDefaults ? "workflows.default" : "field.description")}>
            <input name={`row.${key}.${more}`} defaultValue={shown(row[more])} autoComplete="off" />
          </Field>
          <label className="icon-button removal">
            <input type="checkbox" name={`row.${key}.removed`} aria-label={t("composer.remove", { name: row.name ?? "" })} />
            <X />
          </label>
        </div>
      ))}
      <div>
        <button type="button" className="button small" onClick={() => setAdded(count + 1)}>
          <Plus /> {t(withDefaults ? "workflows.add_input" : "workflows.add_field")}
        </button>
      </div>
    </fieldset>
  );
}

/** What `ValueRows` holds, as pairs of a row's key and its value. */
function rowsIn(values, stored = []) {
  const keys = Object.keys(values).flatMap((name) => /^row\.(.+)\.name$/.exec(name)?.[1] ?? []);
  const rowOf = (key) => {
    const row = { ...stored.find((each) => each.name === key) };
    for (const [part, usual] of Object.entries({ name: "", type: "text", default: "", description: "" })) {
      const typed = values[`row.${key}.${part}`];
      if (typed !== undefined && typed !== (shown(row[part]) || usual)) row[part] = typed || undefined;
    }
    return [key, row];
  };
  return keys.filter((key) => !values[`row.${key}.removed`]).map(rowOf).filter(([, row]) => Object.keys(row).length > 0);
}

/** React does not change a select's default once it is drawn, so a new one draws it anew. */
const Select = ({ chosen, options, ...rest }) => (
  <select key={chosen} defaultValue={chosen} {...rest}>
    {options.map(([value, label]) => (
      <option key={value} value={value}>
        {label}
      </option>
    ))}
  </select>
);

const ModelField = ({ models, chosen }) => (
  <Field label={t("composer.model")}>
    <Select name="model" chosen={chosen ?? ""} options={[["", t("workflows.usual_model")], ...[...new Set([...models, ...(chosen ? [chosen] : [])])].map((each) => [each, each])]} />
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

function StartForm({ data, models, edits, form }) {
  const change = (values) => {
    const { name, description, model } = values;
    const rows = rowsIn(values, data.inputs);
    const { description: _a, model: _b, inputs: _c, ...rest } = renamed(data, "inputs", new Map(rows.map(([key, row]) => [key, row.name])));
    return { name, ...filledOnly({ description, model, inputs: rows.map(([, row]) => row) }), ...rest, name };
  };
  return (
    <Form {...form(change)}>
      <div className="pair">
        <Field label={t("workflows.name")}>
          <input name="name" required defaultValue={data.name} />
        </Field>
        <ModelField models={models} chosen={data.model} />
      </div>
      <Field label={t("field.description")} hint={t("workflows.description_hint")}>
        <textarea name="description" rows={2} defaultValue={data.description} />
      </Field>
      <ValueRows legend={t("workflows.inputs")} hint={t("workflows.inputs_hint")} stored={data.inputs} edits={edits} withDefaults />
      <Buttons />
    </Form>
  );
}

const inputNames = (data) => (data.inputs ?? []).map((each) => `inputs.${each.name}`);
const stepNames = (steps) => steps.flatMap(({ id, fields }) => (fields ? fields.map((each) => `steps.${id}.${each.name}`) : `steps.${id}`));

const ResultForm = ({ data, form }) => (
  <Form {...form(({ result }) => ({ ...data, result: meant(result, data.result, typeof (data.result ?? "") === "string") }))}>
    <References names={[...inputNames(data), ...stepNames(data.steps ?? [])]}>
      <Field label={t("workflows.result")} hint={t("workflows.result_hint")}>
        <textarea name="result" rows={4} defaultValue={shown(data.result)} />
      </Field>
    </References>
    <Buttons />
  </Form>
);

const toolOptions = (tools, inUse) => [...new Set([...tools.map((each) => each.name), ...inUse])].map((name) => [name, toolName(name, tools)]);

function StepForm({ data, tools, models, edits, form, ...opened }) {
  const path = placeOf(data, opened);
  const stored = valueAt(data, path) ?? opened.step;
  const step = stored ?? {};
  const kind = kindOf(step) ?? edits.kind?.value ?? "prompt";
  const usualTool = step.tool ?? "create_document";
  const toolId = edits.tool?.value ?? usualTool;
  const blocks = blocksAround(data, path);
  const others = blocks.flatMap((each) => each.others);
  const { properties = {}, required = [] } = tools.find((each) => each.name === toolId)?.parameters ?? {};
  const given = (toolId === step.tool && step.with) || {};
  const names = [...new Set([...Object.keys(properties), ...Object.keys(given)])];

  const change = (values) => {
    const fields = rowsIn(values, step.fields).map(([, row]) => row);
    const own = {
      prompt: () => ({ prompt: values.prompt, ...filledOnly({ model: values.model, tools: values.tools, fields }) }),
      tool: () => ({ tool: toolId, with: Object.fromEntries(names.map((name) => [name, meant(values[`with.${name}`], given[name], properties[name]?.type === "string")])) }),
      if: () => ({ if: values.expression, then: step.then, else: step.else }),
      for_each: () => ({ for_each: meant(values.expression, step.for_each), steps: step.steps }),
    };
    const changed = values.remove ? null : { id: values.id, ...filledOnly({ needs: values.needs, on_error: values.goes_on && "continue" }), ...own[kind]() };
    return renamed(withValue(data, path, changed), "steps", new Map(changed ? [[step.id, changed.id]] : []));
  };
  const argument = (name) => (
    <Field key={`${toolId} ${name}`} label={(t(`argument.${name}`) || name) + (required.includes(name) ? "" : t("workflows.optional"))} hint={properties[name]?.description}>
      <textarea name={`with.${name}`} rows={1} required={required.includes(name)} defaultValue={shown(given[name])} />
    </Field>
  );
  const inLoop = blocks.slice(1).some((each) => each.name === "steps");
  return (
    <Form {...form(change)}>
      <div className="pair">
        <Field label={t("workflows.step_name")}>
          <input name="id" required maxLength={40} defaultValue={step.id} autoComplete="off" />
        </Field>
        <Field label={t("workflows.kind")}>
          <Select name="kind" chosen={kindOf(step) ?? "prompt"} disabled={Boolean(stored)} options={KINDS.map((each) => [each, t(`step_kind.${each}`)])} />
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
            <Select name="tool" chosen={usualTool} options={toolOptions(tools, [usualTool])} />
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
          <ValueRows legend={t("workflows.fields")} hint={t("workflows.fields_hint")} stored={step.fields} edits={edits} />
          <Ticks legend={t("workflows.may_use")} name="tools" ticked={step.tools} options={toolOptions(tools, step.tools ?? [])} />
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

export default function Editing({ part, extra, onRequest, onClose, ...rest }) {
  const keep = `${extra.id}.${part ?? (rest.step ? `step.${rest.step.id}` : `new.${rest.holder}.${rest.block}`)}`;
  const edits = useDraft(`form.${keep}`)?.edits ?? {};
  const form = (change) => ({
    keep,
    extra: { version: extra.version },
    onRequest: (key, values) => onRequest(key, { id: extra.id, version: values.version, data: JSON.parse(JSON.stringify(change(values))) }),
  });
  const Chosen = { start: StartForm, result: ResultForm }[part] ?? StepForm;
  return (
    <Dialog wide heading={part ? t(`workflows.${part}`) : (rest.step?.id ?? t("workflows.add_step"))} onClose={onClose}>
      <Chosen {...rest} edits={edits} form={form} />
    </Dialog>
  );
}
