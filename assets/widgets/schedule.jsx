// A schedule's time. The server knows only cron, and daily, weekly and monthly are three shapes of it.
import { useEffect, useRef, useState } from "react";
import { call } from "./api.js";
import { FILLED } from "./form-fields.js";
import { Field, Problem } from "./form.jsx";
import { language, t } from "./texts.js";

const PREVIEW_MS = 200;
const SHAPE = /^(\d{1,2}) (\d{1,2}) (\*|L|[1-9]|1\d|2[0-8]) \* (\*|1-5|[0-6])$/;
const WEEKDAYS = ["1", "2", "3", "4", "5", "6", "0", "1-5"];
const DAYS = [...Array.from({ length: 28 }, (_, place) => String(place + 1)), "L"];

const weekdayName = (day) => (day === "1-5" ? t("schedules.workdays") : new Date(2023, 0, 1 + Number(day)).toLocaleString(language, { weekday: "long" }));
const dayName = (day) => (day === "L" ? t("schedules.last_day") : t("schedules.day", { day }));

function ruleOf(cron) {
  const usual = { repeat: "cron", time: "09:00", day: "1", weekday: "1", cron };
  const [fits, minute, hour, day, weekday] = SHAPE.exec(cron) ?? [];
  if (!fits || (day !== "*" && weekday !== "*")) return usual;
  const shape = day !== "*" ? { repeat: "monthly", day } : weekday !== "*" ? { repeat: "weekly", weekday } : { repeat: "daily" };
  return { ...usual, ...shape, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}

function cronOf({ repeat, time, day, weekday, cron }) {
  const [hour, minute] = time.split(":").map(Number);
  return repeat === "cron" ? cron : `${minute} ${hour} ${repeat === "monthly" ? day : "*"} * ${repeat === "weekly" ? weekday : "*"}`;
}

export function ScheduleRule({ cron }) {
  const { repeat, time, day, weekday } = ruleOf(cron);
  const on = { weekly: weekdayName(weekday), monthly: dayName(day) }[repeat];
  return repeat === "cron" ? <code>{cron}</code> : [t(`schedules.${repeat}`), on, time].filter(Boolean).join(" ");
}

export function Upcoming({ times, timeZone }) {
  // The times carry the zone's own offset, so their digits are what its clocks will show.
  const look = { timeZone: "UTC", month: "short", day: "numeric", weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const shown = times.map((each) => new Date(`${each.slice(0, 19)}Z`).toLocaleString(language, look));
  return (
    <div className="upcoming">
      <small>{t("schedules.upcoming", { zone: timeZone })}</small>
      <ul aria-label={t("schedules.upcoming", { zone: timeZone })}>
        {shown.map((each, place) => (
          <li key={place} className="tag">
            {each}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** A field that other controls show. `onFilled` hears a value from the form: a restored draft, or the stored value. */
function HiddenField({ name, value, onFilled }) {
  const input = useRef();
  useEffect(() => {
    const [field, hear] = [input.current, () => onFilled(input.current.value)];
    field.addEventListener(FILLED, hear);
    return () => field.removeEventListener(FILLED, hear);
  }, [onFilled]);
  return <input ref={input} type="hidden" name={name} value={value} />;
}

export function ScheduleFields({ cron = "0 9 * * 1", timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone }) {
  const [rule, setRule] = useState(() => ({ ...ruleOf(cron), zone: timeZone }));
  const [preview, setPreview] = useState({ times: [] });
  const chosen = cronOf(rule);
  useEffect(() => {
    let wanted = true;
    const ask = () =>
      call("GET", `/schedule-times?${new URLSearchParams({ cron: chosen, time_zone: rule.zone })}`).then(
        (times) => wanted && setPreview({ times }),
        (refusal) => wanted && setPreview({ error: refusal.message }),
      );
    const timer = setTimeout(ask, PREVIEW_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [chosen, rule.zone]);

  const bound = (name) => ({ value: rule[name], required: true, onChange: ({ target }) => setRule({ ...rule, cron: chosen, [name]: target.value }) });
  const menu = (name, values, nameOf) => (
    <Field label={t(`schedules.choose_${name}`)}>
      <select className="select" {...bound(name)}>
        {values.map((each) => (
          <option key={each} value={each}>
            {nameOf(each)}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <>
      <div className="schedule-fields">
        {menu("repeat", ["daily", "weekly", "monthly", "cron"], (each) => t(`schedules.${each}`))}
        {rule.repeat === "weekly" && menu("weekday", WEEKDAYS, weekdayName)}
        {rule.repeat === "monthly" && menu("day", DAYS, dayName)}
        <Field label={t(rule.repeat === "cron" ? "schedules.cron_fields" : "schedules.time")}>{rule.repeat === "cron" ? <input {...bound("cron")} /> : <input type="time" {...bound("time")} />}</Field>
        {menu("zone", [...new Set([timeZone, ...Intl.supportedValuesOf("timeZone")])], String)}
      </div>
      <HiddenField name="cron" value={chosen} onFilled={(filled) => setRule((before) => ({ ...before, ...ruleOf(filled) }))} />
      <HiddenField name="time_zone" value={rule.zone} onFilled={(zone) => setRule((before) => ({ ...before, zone }))} />
      {preview.error ? <Problem text={preview.error} /> : <Upcoming times={preview.times} timeZone={rule.zone} />}
    </>
  );
}
