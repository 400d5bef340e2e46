// One page of a table. Arrow keys move between cells, and Enter or a click edits one.
import { ArrowDown, ArrowUp } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "react-router";
import { CloseDialog } from "./dialog.jsx";
import { Form } from "./form.jsx";
import { isEnter } from "./keys.js";
import { t } from "./texts.js";

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function moveFocus(event) {
  const [move, cell] = [MOVES[event.key], event.target.closest("td")];
  if (!move || !event.target.matches(".cell")) return;
  event.preventDefault();
  event.currentTarget.rows[cell.parentNode.sectionRowIndex + move[0]]?.cells[cell.cellIndex + move[1]]?.querySelector(".cell")?.focus();
}

function CellForm({ recordId, column, text, onRequest, onEnd }) {
  const box = useRef();
  useEffect(() => box.current.select(), []);
  const finish = () => (box.current.value === box.current.defaultValue ? onEnd() : box.current.form.requestSubmit());
  const onBlur = ({ target, relatedTarget }) => target.form.contains(relatedTarget) || finish();
  const onKeyDown = (event) => {
    if (event.key === "Escape" && !event.nativeEvent.isComposing) {
      box.current.form.reset();
      onEnd();
    } else if (isEnter(event)) {
      event.preventDefault();
      finish();
    }
  };
  return (
    <CloseDialog.Provider value={onEnd}>
      <Form onRequest={onRequest} extra={{ id: recordId }} changesOnly className="cell-form">
        <textarea ref={box} name={`${column.name}:cell`} autoFocus cols={1} rows={Math.min(text.split("\n").length, 6)} aria-label={column.name} defaultValue={text} onKeyDown={onKeyDown} onBlur={onBlur} />
      </Form>
    </CloseDialog.Provider>
  );
}

function Cell({ editable, first, ...props }) {
  const [editing, setEditing] = useState(false);
  const { text, column } = props;
  const shown = useRef();
  if (!editable) return <td data-type={column.type}><span className="cell" title={text}>{text}</span></td>;
  const end = () => {
    if (shown.current.parentNode.contains(document.activeElement)) shown.current.focus();
    setEditing(false);
  };
  return (
    <td data-type={column.type}>
      <button ref={shown} type="button" className="cell" tabIndex={first ? 0 : -1} aria-label={text ? undefined : t("table.empty_cell", column)} onClick={() => setEditing(true)}>
        {text}
      </button>
      {editing && <CellForm {...props} onEnd={end} />}
    </td>
  );
}

/** `search` names what is on show. It goes into the address without loading the page again. */
export function Grid({ columns, rows, sortedBy, descending, editable, search, onSort, onRequest }) {
  useEffect(() => {
    history.replaceState(history.state, "", location.pathname + search);
  }, [search]);
  return (
    <div className="grid" tabIndex={editable ? undefined : 0}>
      <table>
        <thead>
          <tr>
            <th scope="col">#</th>
            {columns.map(({ name, type }) => (
              <th key={name} scope="col" data-type={type} aria-sort={name !== sortedBy ? undefined : descending ? "descending" : "ascending"}>
                <button type="button" title={t(`column_type.${type}`)} onClick={() => onSort(name)}>
                  {name} {name === sortedBy && (descending ? <ArrowDown /> : <ArrowUp />)}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody onKeyDown={moveFocus}>
          {rows.map(({ id, number, cells }, row) => (
            <tr key={id}>
              <th scope="row">
                <Link to={`/records/${id}`} aria-label={t("table.open_record", { number })}>{number}</Link>
              </th>
              {columns.map((column, place) => (
                <Cell key={column.name} recordId={id} column={column} text={cells[place]} first={!row && !place} editable={editable} onRequest={onRequest} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
