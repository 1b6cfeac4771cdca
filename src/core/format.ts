/** "1 turn", "2 turns". */
export const count = (amount: number, noun: string): string => `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** "12,345". By hand, because the first use of Intl costs more than a whole turn. */
export const grouped = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

/** "512 bytes", "1.5 KB", "32 MB". */
export function formatBytes(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["KB", "MB", "GB"][power - 1]}`;
}

/** "40ms", "1.5s", "2m 5s", "3h". */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const both = minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return both.replace(/ 0[sm]$/, "");
}

/** "2027-01-02 09:30", in local time; "" for a time that cannot be read. */
export function localTime(time: string | number | undefined): string {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

/** "2027-01-02", in local time. */
export const localDay = (time: string | number | undefined): string => localTime(time).slice(0, 10);

/** Rows as lines, with their columns aligned. */
export function columns(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const line = (row: string[]): string => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** "UTC+01:00", for the local zone at a moment. */
export function utcOffset(time: string | number): string {
  const minutes = -new Date(time).getTimezoneOffset();
  return `UTC${minutes < 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}

/** Markdown that shows a text exactly, as its fence is longer than any in the text. */
export function codeBlock(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
