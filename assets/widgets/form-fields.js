// Reading and filling a form's fields by name. A checkbox is a boolean, or one of a list if its name ends in `[]`.

const firstValues = new WeakMap(); // of hidden inputs, whose `defaultValue` moves with their value

const isTicked = (input) => ["checkbox", "radio"].includes(input.type);
const isList = (input) => input.name.endsWith("[]");

/** The form's inputs, in lists by field name. */
export function fieldsOf(form) {
  const fields = new Map();
  for (const input of form.querySelectorAll(":is(input, textarea, select)[name]:enabled")) {
    const name = isList(input) ? input.name.slice(0, -2) : input.name;
    fields.set(name, [...(fields.get(name) ?? []), input]);
  }
  return fields;
}

function read(inputs, checkedOf, textOf) {
  if (inputs[0].type === "checkbox" && !isList(inputs[0])) return checkedOf(inputs[0]);
  const texts = inputs.filter((each) => !isTicked(each) || checkedOf(each)).map(textOf);
  return isList(inputs[0]) ? texts : texts[0];
}

// React does not pass on a change of a select's `defaultValue`, so `select` in basics.py repeats it as `data-default`.
function defaultOption({ options, dataset }) {
  const isDefault = (option) => ("default" in dataset ? option.value === dataset.default : option.defaultSelected);
  return [...options].find(isDefault) ?? options[0];
}

function defaultText(input) {
  if (input.options) return defaultOption(input)?.value ?? "";
  if (input.type !== "hidden") return isTicked(input) ? input.value : input.defaultValue.replace(/\r\n?/g, "\n");
  if (!firstValues.has(input)) firstValues.set(input, input.value);
  return firstValues.get(input);
}

export const valueOf = (inputs) => read(inputs, (each) => each.checked, (each) => each.value);

/** What the page gives the field: the stored value, as far as the page knows. */
export const defaultOf = (inputs) => read(inputs, (each) => each.defaultChecked, defaultText);

/** All that the form holds, and the name and value of the button that sent it. */
export function valuesOf(form, submitter) {
  const values = [...fieldsOf(form)].map(([name, inputs]) => [name, valueOf(inputs)]);
  return { ...Object.fromEntries(values), ...(submitter?.name && { [submitter.name]: submitter.value }) };
}

/** The event that tells a widget when its hidden input was given a value, so that it can show that value. */
export const FILLED = "cowork:filled";

export function fill(inputs, value) {
  const values = [value].flat();
  inputs.forEach((input, index) => {
    if (isTicked(input)) input.checked = value === true || values.includes(input.value);
    else if (index < values.length && input.value !== values[index]) input.value = values[index];
    if (input.type === "hidden") input.dispatchEvent(new Event(FILLED));
  });
}

const labelOf = (input) => input.labels?.[0]?.querySelector("span")?.firstChild?.textContent ?? input.getAttribute("aria-label") ?? "";

/** The field's label and its default, as a person reads them. */
export function describeDefault(inputs) {
  const [first] = inputs;
  if (isTicked(first)) return { label: "", text: inputs.map((each) => `${each.defaultChecked ? "☑" : "☐"} ${labelOf(each)}`).join("\n") };
  return { label: labelOf(first), text: inputs.map((each) => (each.options ? defaultOption(each)?.text : defaultText(each))).join("\n") };
}
