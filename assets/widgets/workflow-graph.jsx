// A workflow's steps, top to bottom. Those side by side do not wait for each other.
import { Flag, GitFork, Play, Plus, Repeat, Sparkles, Wrench } from "lucide-react";
import { lazy, Suspense, useLayoutEffect, useRef, useState } from "react";
import { t } from "./texts.js";

const Editing = lazy(() => import("./workflow-forms.jsx"));
const ICONS = { prompt: Sparkles, tool: Wrench, if: GitFork, for_each: Repeat };
const BLOCKS = { if: ["then", "else"], for_each: ["steps"] };
export const kindOf = (step) => Object.keys(ICONS).find((kind) => kind in step);
export const toolName = (name, tools) => t(`tool.${name}`) || tools.find((each) => each.name === name)?.label || name;

function layersOf(steps, needs) {
  const depths = {};
  const depthOf = (id) => (depths[id] ??= Math.max(-1, ...needs[id].filter((each) => steps.some((step) => step.id === each)).map(depthOf)) + 1);
  const layers = [];
  steps.forEach((step) => (layers[depthOf(step.id)] ??= []).push(step));
  return layers;
}

/** Lines between a block's own steps, measured from the page. */
function useLines(box, steps, needs) {
  const [lines, setLines] = useState([]);
  useLayoutEffect(() => {
    const measure = () => {
      const origin = box.current.getBoundingClientRect();
      const at = (id) => box.current.querySelector(`[data-step="${id}"]`).getBoundingClientRect();
      const line = (from, to) => {
        const [x1, y1, x2, y2] = [from.x + from.width / 2 - origin.x, from.bottom - origin.y, to.x + to.width / 2 - origin.x, to.y - origin.y];
        return `M${x1} ${y1}V${y2 - 32}C${x1} ${y2 - 10} ${x2} ${y2 - 26} ${x2} ${y2}m-4 -6l4 6l4 -6`;
      };
      setLines(steps.flatMap(({ id }) => needs[id].filter((each) => steps.some((step) => step.id === each)).map((each) => line(at(each), at(id)))));
    };
    const observer = new ResizeObserver(measure);
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [steps, needs]);
  return lines;
}

function Node({ icon: Icon, name, summary, progress, onClick }) {
  return (
    <button type="button" className="node" disabled={!onClick} onClick={onClick}>
      <span className="node-head">
        <Icon />
        <strong className="clipped">{name}</strong>
        {progress && (
          <span className="status" data-status={progress.status}>
            {t(`run.${progress.status}`)}
            {progress.runs > 1 && ` ${progress.done}/${progress.runs}`}
          </span>
        )}
      </span>
      {summary && <small>{summary}</small>}
    </button>
  );
}

function Block({ steps, holder, block, view }) {
  const box = useRef();
  const lines = useLines(box, steps, view.needs);
  const draw = (step) => {
    const kind = kindOf(step);
    const summary = kind === "tool" ? toolName(step.tool, view.tools) : `${kind === "prompt" ? "" : `${t(`step_kind.${kind}`)} `}${[step[kind]].flat().join(", ")}`;
    const progress = view.progress?.find((each) => each.step === step.id);
    return (
      <div key={step.id} data-step={step.id} className="graph-step" data-kind={kind} data-idle={Boolean(view.progress) && !progress}>
        <Node icon={ICONS[kind]} name={step.id} summary={summary} progress={progress} onClick={view.opener({ step, holder, block }, progress)} />
        {BLOCKS[kind] && (
          <div className="branches">
            {BLOCKS[kind].map((name) => (
              <div key={name} role="group" aria-label={`${step.id}: ${t(`workflows.block_${name}`)}`}>
                <small>{t(`workflows.block_${name}`)}</small>
                <Block steps={step[name] ?? NONE} holder={step.id} block={name} view={view} />
              </div>
            ))}
          </div>
        )}
      </div>
    );
  };
  return (
    <div className="graph-block" ref={box}>
      <svg aria-hidden>
        <path d={lines.join("")} />
      </svg>
      {layersOf(steps, view.needs).map((layer, place) => (
        <div key={place} className="graph-layer">
          {layer.map(draw)}
        </div>
      ))}
      {view.add && (
        <button type="button" className="button small add-step" onClick={() => view.add({ holder, block })}>
          <Plus /> {t("workflows.add_step")}
        </button>
      )}
    </div>
  );
}
const NONE = [];

/** With `progress` it shows a run, and a step opens to what it did. Otherwise a step opens to its form. */
export function WorkflowGraph({ graph, progress, editable, tools = NONE, models, extra, onRequest, onOpen }) {
  // A dialog tells of its closing a moment later, by when the next one may be open.
  const [[editing, turn], setOpened] = useState([null, 0]);
  const setEditing = (what) => setOpened(([, last]) => [what, last + 1]);
  const close = () => setOpened((now) => (now[1] === turn ? [null, turn] : now));
  const { data, needs } = graph;
  if (!data) return null;
  const edit = (what) => (editable ? () => setEditing(what) : null);
  const view = {
    needs,
    tools,
    progress,
    add: editable && setEditing,
    opener: (what, begun) => (progress ? begun && (() => onOpen(what.step.id)) : edit(what)),
  };
  const inputs = (data.inputs ?? []).map((each) => each.name).join(t("common.separator"));
  const result = data.result == null ? t("workflows.result_last") : typeof data.result === "string" ? data.result : JSON.stringify(data.result);
  return (
    <div className="graph" role="group" aria-label={t("workflows.graph")} tabIndex={0}>
      <div>
        <Node icon={Play} name={t("workflows.start")} summary={inputs || t("workflows.no_inputs")} onClick={edit({ part: "start" })} />
        <Block steps={data.steps ?? NONE} holder="" block="steps" view={view} />
        <Node icon={Flag} name={t("workflows.result")} summary={result} onClick={edit({ part: "result" })} />
      </div>
      {editing && (
        <Suspense>
          <Editing key={turn} {...editing} {...{ data, tools, models, extra, onRequest }} onClose={close} />
        </Suspense>
      )}
    </div>
  );
}
