// A page of any length. It is drawn a part at a time, and an edit draws only its own part again.
import { useEffect, useMemo, useState } from "react";
import { Markdown } from "./markdown.jsx";

const PART = 20_000;

/** It is cut only where a new block begins, outside code. */
function partsOf(text) {
  const parts = [];
  let [start, fence] = [0, null];
  for (const found of text.matchAll(/^ {0,3}(`{3,}|~{3,})|\n(?=\n\S)/gm)) {
    if (found[1]) fence = fence ? (found[1].startsWith(fence) ? null : fence) : found[1];
    else if (!fence && found.index - start > PART) parts.push(text.slice(start, (start = found.index)));
  }
  return [...parts, text.slice(start)];
}

export function LongMarkdown({ text }) {
  const parts = useMemo(() => partsOf(text), [text]);
  const [drawn, setDrawn] = useState(1);
  useEffect(() => {
    const timer = drawn < parts.length && setTimeout(() => setDrawn(drawn + 1));
    return () => clearTimeout(timer);
  }, [drawn, parts]);
  return (
    <div className="long-markdown" aria-busy={drawn < parts.length}>
      {parts.slice(0, drawn).map((part, place) => (
        <Markdown key={place} text={part} />
      ))}
    </div>
  );
}
