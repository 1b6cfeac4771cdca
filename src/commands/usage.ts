/** `usage`: tokens, cache hits and cost, by day, model and sub-agent. */
import { countOption } from "../config/options.ts";
import { columns, grouped } from "../core/format.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { usageDays, usageOn } from "../store/ledger.ts";
import type { Caller, Report } from "../turn/caller.ts";

interface Row extends Usage {
  day: string;
  model: string;
  agent?: string;
  requests: number;
  /** How many of the requests `cost` covers. */
  priced: number;
}

const SHOWN_DAYS = 30;
const LIST_PRICE_NOTE = "* At the list price. Your bill may differ; providers.NAME.prices sets your own.";

/** The usage of the last days that have any, for all sessions or for one. */
export function showUsage(
  { runtime }: Caller,
  { days = SHOWN_DAYS, session }: { days?: string | number; session?: string } = {},
): Report {
  const rows = new Map<string, Row>();
  const total: Row = { day: "total", model: "", requests: 0, priced: 0, ...noUsage() };
  const wanted = countOption("--days", days);
  const usedDays = new Set<string>();
  for (const day of usageDays(runtime.paths.state).reverse()) {
    if (usedDays.size === wanted) break;
    for (const record of usageOn(runtime.paths.state, day)) {
      if (session && record.session !== session) continue;
      usedDays.add(day);
      const { model, agent } = record;
      const key = `${day} ${model} ${agent ?? ""}`;
      const row = rows.get(key) ?? { day, model, agent, requests: 0, priced: 0, ...noUsage() };
      rows.set(key, row);
      for (const sum of [row, total]) {
        addUsage(sum, record);
        sum.requests++;
        sum.priced += Number(record.cost !== undefined);
      }
    }
  }
  const data = [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  if (!data.length) return { data, text: "Nothing has been used yet." };
  const table = [
    ["day", "model", "agent", "requests", "input", "cached", "output", "cost"],
    ...[...data, total].map(cells),
  ];
  const hasAgents = data.some(({ agent }) => agent);
  const text = columns(table.map((row) => (hasAgents ? row : row.toSpliced(2, 1))));
  return { data, text: total.isListPrice ? `${text}\n${LIST_PRICE_NOTE}` : text };
}

/** A cost that leaves out requests with no known price is marked as a lower bound. */
function cells({ day, model, agent = "", requests, priced, input, cached, output, cost, isListPrice }: Row): string[] {
  const money = cost === undefined ? "-" : `${priced < requests ? "≥" : ""}$${cost.toFixed(cost < 1 ? 4 : 2)}`;
  return [
    day,
    model,
    agent,
    grouped(requests),
    grouped(input),
    `${Math.round((cached / (input || 1)) * 100)}%`,
    grouped(output),
    isListPrice ? `${money}*` : money,
  ];
}
