// A press counts only on a control that the person can have aimed at. Otherwise the second half of a double click
// would land on whatever the first half brought under the pointer: the next card, or Stop in place of Send.
import { useEffect } from "react";

const HOLD_MS = 600; // a little longer than the usual limit for a double click
const SAME_ROW_MS = 1000;
const MOVED_PX = 4;
const CONTROLS = "button, a[href]";
const IRREVERSIBLE = ".approval button";

const holds = new WeakMap();

function hold(control) {
  clearTimeout(holds.get(control));
  control.setAttribute("aria-disabled", "true");
  const release = () => {
    holds.delete(control);
    control.removeAttribute("aria-disabled");
  };
  holds.set(control, setTimeout(release, HOLD_MS));
}

const controlAt = (point) => point && document.elementFromPoint(point.x, point.y)?.closest(CONTROLS);
const rowText = (control) => control?.closest("li, tr, article")?.textContent;

/** Returns a function that looks for controls which came to the pointer, and one that tells where the pointer is. */
function watchPointer() {
  let [point, under, pressed] = [null, null, null];
  const look = (holding) => {
    const control = controlAt(point);
    // React gives a removed row's button to the next row, so the same element can come to mean something else.
    const reused = control && control === pressed?.control && performance.now() < pressed.until && rowText(control) !== pressed.row;
    if (holding && control && (control !== under || reused)) hold(control);
    if (reused) pressed = null;
    under = control;
  };
  const follow = ({ type, clientX, clientY, target }) => {
    point = { x: clientX, y: clientY };
    under = target.closest?.(CONTROLS);
    if (type === "pointerdown") pressed = { control: under, row: rowText(under), until: performance.now() + SAME_ROW_MS };
  };
  return [look, follow];
}

/** Returns a function that looks for irreversible controls which moved or appeared anywhere: a finger has no hover. */
function watchIrreversible() {
  const positions = new WeakMap();
  return (holding) => {
    for (const control of document.querySelectorAll(IRREVERSIBLE)) {
      const [before, now] = [positions.get(control), control.getBoundingClientRect()];
      if (!before || (holding && Math.hypot(now.x - before.x, now.y - before.y) > MOVED_PX)) hold(control);
      positions.set(control, now);
    }
  };
}

/** Keys are not held back: they go to the control that has the focus. A click from a key has the `detail` 0. */
function refuseUnaimed(event) {
  const control = event.detail > 0 && event.target.closest?.(CONTROLS);
  const submitsAgain = event.detail > 1 && control?.form && control.type === "submit";
  if (!control || !(holds.has(control) || submitsAgain)) return;
  event.preventDefault();
  event.stopPropagation();
}

export function useSteadyPress() {
  useEffect(() => {
    const [[lookUnderPointer, followPointer], lookAtIrreversible] = [watchPointer(), watchIrreversible()];
    const listening = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal: listening.signal });
    let frame = null;
    const look = (holding) => {
      cancelAnimationFrame(frame);
      frame = null;
      lookUnderPointer(holding);
      lookAtIrreversible(holding);
    };
    const lookSoon = () => (frame ??= requestAnimationFrame(() => look(true)));
    const changes = new MutationObserver(lookSoon);
    changes.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "open", "hidden"] });
    listen("resize", lookSoon);
    listen("scroll", () => look(frame !== null)); // what the person moves by scrolling, they have seen move
    // The page can change between a button going down and coming up, and a click does not wait for the next frame.
    for (const type of ["pointermove", "pointerdown", "click"]) listen(type, () => frame === null || look(true));
    for (const type of ["pointermove", "pointerdown"]) listen(type, followPointer);
    listen("click", refuseUnaimed);
    return () => {
      listening.abort();
      changes.disconnect();
      cancelAnimationFrame(frame);
    };
  }, []);
}
