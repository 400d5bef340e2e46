// The composer's choices of mode, model and thinking. This browser remembers the last two.
import { useEffect, useId } from "react";
import { remember, useRemembered } from "./storage.js";
import { t } from "./texts.js";

export function useChoices(agent, heading) {
  const modelKey = `model.${agent.id}`;
  const [remembered, rememberedThinking] = [useRemembered(modelKey), useRemembered("thinking")];
  const offered = (model) => (agent.models.includes(model) ? model : agent.default_model);
  const task = heading?.mode === "task";

  // Opening a task conversation counts as choosing what it has stored, unless its agent is not on the picker card.
  useEffect(() => {
    if (!task || !heading.own) return;
    remember("thinking", heading.thinking);
    if (agent.pickable) remember(modelKey, offered(heading.model));
  }, [task, heading?.id, heading?.model, heading?.thinking, agent.id]);

  const choices = {
    model: offered(task && agent.pickable ? heading.model : remembered),
    thinking: task ? heading.thinking : (rememberedThinking ?? "fast"),
  };
  const keep = ({ model, thinking }) => (model ? remember(modelKey, model) : remember("thinking", thinking));
  return [choices, keep];
}

export function Switch({ name, options, value, barred, onChange }) {
  const group = useId();
  return (
    <div className="switch" role="radiogroup" aria-label={t(`composer.${name}`)}>
      {options.map((option) => (
        <label key={option} title={t(`composer.${option}_hint`) || undefined}>
          <input type="radio" name={group} checked={option === value} disabled={option === barred} onChange={() => onChange(option)} />
          {t(`composer.${option}`)}
        </label>
      ))}
    </div>
  );
}

export function ModelMenu({ models, value, onChange }) {
  return (
    <select className="model-menu" aria-label={t("composer.model")} value={value} onChange={(event) => onChange(event.target.value)}>
      {models.map((model) => (
        <option key={model}>{model}</option>
      ))}
    </select>
  );
}
