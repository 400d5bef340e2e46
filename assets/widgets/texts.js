// The catalogue, in the language that this browser last saw. A change of language reloads the page.
import catalogue from "$/utils/catalogue.json";
import { recall, remember } from "./storage.js";

export const language = recall("language") === "en" ? "en" : "zh-TW";

export function t(key, values = {}) {
  return (catalogue[key]?.[language] ?? "").replace(/\{(\w+)(:,)?\}/g, (_, name, grouped) =>
    grouped ? values[name].toLocaleString("en") : values[name],
  );
}

export function adoptLanguage(wanted) {
  if (wanted !== language && remember("language", wanted)) location.reload();
}
