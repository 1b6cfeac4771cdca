/** Reads the times that people give. They are local unless they name an offset. */

import { parseDuration } from "../../config/fields.ts";
import { AgentError } from "../../core/errors.ts";
import { localTime } from "../../core/format.ts";

/** A date or a word for the day, a clock time, and a zone. Each may be missing. */
const TIME =
  /^(?:(\d{4})-(\d\d)-(\d\d)|(today|tomorrow))?[t ]?(?:(\d\d?)(?::(\d\d))?(?::(\d\d)(?:\.\d+)?)? ?(am|pm)?)? ?(z|utc|gmt|[+-][01]\d(?::?[0-5]\d)?)?$/;
const DAY_MS = 86_400_000;

/** The moment that `--in` or `--at` names; now, with neither. */
export function dueTime({ in: delay, at }: { in?: string; at?: string }, now = Date.now()): number {
  if (delay !== undefined && at !== undefined) throw new AgentError("usage", "Give either --in or --at.");
  const time = at === undefined ? now + (parseDuration(delay ?? "0s") ?? Number.NaN) : parseTime(at, now);
  if (time < now - 60_000)
    throw new AgentError("usage", `"${at}" has passed: it is ${localTime(now)}. Leave out --at to run the job now.`);
  if (time < now + 100 * 365 * DAY_MS) return time;
  const forms =
    at === undefined
      ? "90s, 20m, 2h or 1d"
      : '17:30, 9am, "tomorrow 08:00", "2030-05-01 09:00" or 2030-05-01T09:00+02:00';
  throw new AgentError("usage", `"${at ?? delay}" is not a time that can be read. Write it like ${forms}.`);
}

/** NaN if the text names no time. A clock time without a day means the next time that the clock shows it. */
function parseTime(written: string, now: number): number {
  const [, year, month, day, dayWord, hour, minute, second = "0", half, zone] =
    TIME.exec(written.trim().toLowerCase()) ?? [];
  const hasClock = minute !== undefined || (hour !== undefined && half !== undefined);
  const hours = half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour ?? 0);
  const clock = [hours, Number(minute ?? 0), Number(second)] as const;
  const isDateOnly = year && !hour;
  const isOutOfRange = Number(hour) > (half ? 12 : 23) || clock[1] > 59 || clock[2] > 59;
  if (!(hasClock || isDateOnly) || isOutOfRange) return Number.NaN;

  const [, sign = "", zoneHours = 0, zoneMinutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(zone ?? "") ?? [];
  const offsetMs = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * 60_000;
  // A calendar day, held as its midnight in UTC.
  const today = Math.floor((now + (zone ? offsetMs : -new Date(now).getTimezoneOffset() * 60_000)) / DAY_MS) * DAY_MS;
  const on = (midnight: number): number => {
    const date = new Date(midnight);
    const fields = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), ...clock] as const;
    return zone ? Date.UTC(...fields) - offsetMs : new Date(...fields).getTime();
  };
  if (!year) return on(dayWord === "tomorrow" || (!dayWord && on(today) <= now) ? today + DAY_MS : today);
  const named = Date.UTC(Number(year), Number(month) - 1, Number(day));
  // Date would turn the 30th of February into a day in March.
  return new Date(named).toISOString().startsWith(`${year}-${month}-${day}`) ? on(named) : Number.NaN;
}
