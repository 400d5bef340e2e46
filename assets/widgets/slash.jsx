// Completing 「/」 to one of the agent's skills.
import { useId, useState } from "react";
import { isEnter } from "./keys.js";
import { t } from "./texts.js";

const BEGUN = /(?<![A-Za-z0-9/:])\/([\p{L}\p{N}_-]*)$/u;
const SHOWN = 8;

/** `onKeyDown` says whether it has used the key. `aria` goes on the text box. */
export function useSlash(text, skills, write) {
  const [id, [chosen, setChosen], [closedAt, setClosedAt]] = [useId(), useState(0), useState(null)];
  const typed = skills.length && text !== closedAt ? BEGUN.exec(text.slice(-70))?.[1].toLowerCase() : undefined;
  const matches = typed === undefined ? [] : skills.filter(({ name }) => name.includes(typed)).slice(0, SHOWN);
  const current = Math.min(chosen, matches.length - 1);
  const take = ({ name }) => write(`${text.slice(0, text.lastIndexOf("/"))}/${name} `);

  const onKeyDown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!matches.length || event.nativeEvent.isComposing) return false;
    if (step) setChosen((current + step + matches.length) % matches.length);
    else if (event.key === "Escape") setClosedAt(text);
    else if (event.key === "Tab" || isEnter(event)) take(matches[current]);
    else return false;
    event.preventDefault();
    return true;
  };
  const menu = matches.length > 0 && (
    <ul id={id} role="listbox" aria-label={t("skills.title")} className="slash" onMouseDown={(event) => event.preventDefault()}>
      {matches.map((skill, place) => (
        <li key={skill.id} id={`${id}-${place}`} role="option" aria-selected={place === current} onClick={() => take(skill)}>
          <strong>/{skill.name}</strong>
          <small className="clipped">{skill.description}</small>
        </li>
      ))}
    </ul>
  );
  return { menu, onKeyDown, aria: menu ? { "aria-controls": id, "aria-activedescendant": `${id}-${current}` } : {} };
}
