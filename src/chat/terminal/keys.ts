/** Turns what a terminal sends into keys. How the input is split into chunks makes no difference. */

export type Key =
  /** Named like "enter", "ctrl+a", "alt+left". */
  | { type: "key"; name: string }
  | { type: "text"; text: string }
  | { type: "paste"; text: string }
  /** The terminal's answer about its background colour. */
  | { type: "background"; isLight: boolean };

export const PASTE_START = "\x1b[200~";
export const PASTE_END = "\x1b[201~";
const LONGEST_SEQUENCE = 64;
const CSI = /^\x1b(\x1b?)(?:\[([0-?]*)[ -/]*([@-~])|O([@-~]))/;
const OSC = /^\x1b\]([^\x07\x1b]*)(?:\x07|\x1b\\)/;
const UNFINISHED = /^\x1b(\x1b?(\[[0-?]*[ -/]*|O)?|\][^\x07\x1b]*\x1b?)$/;

const BY_LETTER: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  Z: "tab",
  M: "enter",
};
const BY_NUMBER: Record<string, string> = {
  1: "home",
  2: "insert",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
};
const BY_CODE: Record<number, string> = {
  8: "backspace",
  9: "tab",
  13: "enter",
  27: "escape",
  31: "ctrl+_",
  127: "backspace",
};
/** The kitty protocol numbers the keypad's keys in this order. Each does what its twin on the main keyboard does. */
const FIRST_KEYPAD_CODE = 57399;
const KEYPAD = [
  ..."0123456789./*-+",
  "enter",
  "=",
  ",",
  ..."left right up down pageup pagedown home end insert delete".split(" "),
];
/** Older terminals send the same code for both keys of each pair, so people expect them to do the same. */
const SAME_AS: Record<string, string> = { "ctrl+[": "escape", "ctrl+m": "enter", "ctrl+i": "tab" };
/** The usual Cyrillic letters on the keys from A to Z, for a terminal that does not say which key it was. */
const CYRILLIC = "фисвуапршолдьтщзйкыегмцчня";
const [SHIFT, ALT, CTRL, CAPS_LOCK] = [1, 2, 4, 64];
/** Super, Hyper and Meta. Nothing is bound to them, and a key that is pressed with one is not text. */
const SUPER = 8 | 16 | 32;

interface KeyDecoder {
  feed(input: string): Key[];
  /** What is unfinished, if anything. Call `flush` if nothing follows for a while. */
  waitsFor(): "sequence" | "paste" | undefined;
  flush(): Key[];
}

/** A decoder for one terminal. */
export function keyDecoder(): KeyDecoder {
  let pending = "";
  let pasted: string[] | undefined;

  function takePaste(pieces: string[]): Key[] {
    const end = pending.indexOf(PASTE_END);
    const taken = end < 0 ? Math.max(0, pending.length - PASTE_END.length) : end;
    pieces.push(pending.slice(0, taken));
    pending = pending.slice(end < 0 ? taken : end + PASTE_END.length);
    if (end < 0) return [];
    pasted = undefined;
    return [{ type: "paste", text: pieces.join("").replace(/\r\n?/g, "\n") }];
  }

  function drain(isFinal: boolean): Key[] {
    const keys: Key[] = [];
    while (pending) {
      if (pasted) {
        keys.push(...takePaste(pasted));
        if (pasted) break;
      } else if (pending.startsWith(PASTE_START)) {
        [pasted, pending] = [[], pending.slice(PASTE_START.length)];
      } else if (!isFinal && pending.length < LONGEST_SEQUENCE && UNFINISHED.test(pending)) {
        break;
      } else {
        const [length, key] = firstKey(pending);
        pending = pending.slice(length);
        if (key) keys.push(key);
      }
    }
    return keys;
  }

  return {
    feed(input) {
      pending += input;
      return drain(false);
    },
    waitsFor: () => (pasted ? "paste" : pending ? "sequence" : undefined),
    flush() {
      if (pasted) pending += PASTE_END;
      return drain(true);
    },
  };
}

const named = (name: string | undefined, modifiers = ""): Key | undefined =>
  name ? { type: "key", name: modifiers + name } : undefined;
const controlName = (code: number): string => BY_CODE[code] ?? `ctrl+${String.fromCharCode(code + 96)}`;

/** How many characters the first key takes, and the key unless it is one that we do not know. */
function firstKey(input: string): [number, Key | undefined] {
  const text = /^[^\x00-\x1f\x7f]+/.exec(input)?.[0];
  if (text) return [text.length, { type: "text", text }];
  if (input[0] !== "\x1b") return [1, named(controlName(input.charCodeAt(0)))];
  const start = input.slice(0, LONGEST_SEQUENCE);
  const csi = CSI.exec(start);
  if (csi) return [csi[0].length, sequenceKey(csi[2] ?? "", csi[3] ?? csi[4] ?? "", Boolean(csi[1]))];
  const osc = OSC.exec(start);
  if (osc) return [osc[0].length, backgroundOf(osc[1] ?? "")];
  const next = input.charCodeAt(1);
  if (!(next <= 127) || next === 27) return [1, named("escape")];
  return [2, named(next < 32 || next === 127 ? controlName(next) : input[1], "alt+")];
}

const prefixOf = (bits: number): string =>
  (bits & SUPER ? "super+" : "") +
  (bits & CTRL ? "ctrl+" : "") +
  (bits & ALT ? "alt+" : "") +
  (bits & SHIFT ? "shift+" : "");

/** Keys in the classic form, in the kitty protocol and in xterm's modifyOtherKeys. */
function sequenceKey(parameters: string, final: string, hasAlt: boolean): Key | undefined {
  const [codes = [], [modifiers] = [], others = []] = parameters
    .split(";")
    .map((field) => field.split(":").map(Number));
  const bits = ((modifiers || 1) - 1) | (hasAlt ? ALT : 0) | (final === "Z" ? SHIFT : 0);
  if (final === "u") return codedKey(codes, bits);
  if (final === "~" && codes[0] === 27) return codedKey(others, bits);
  return named(final === "~" ? BY_NUMBER[codes[0] ?? 0] : BY_LETTER[final], prefixOf(bits));
}

/** The character with a code, unless it is a control code or one of the protocol's numbers for other keys. */
function characterOf(code = 0): string | undefined {
  const character = code <= 0x10ffff ? String.fromCodePoint(code) : "";
  return /^[^\p{Cc}\p{Cs}\p{Co}]$/u.test(character) ? character : undefined;
}

/** A key by its code, the code that it has with Shift, and the code that it has on a US keyboard. */
function codedKey([code = 0, shiftedCode, usCode]: number[], bits: number): Key | undefined {
  const key = BY_CODE[code] ?? KEYPAD[code - FIRST_KEYPAD_CODE] ?? characterOf(code);
  if (!key || [...key].length > 1) return named(key, prefixOf(bits));
  if (!(bits & (CTRL | ALT | SUPER))) {
    const shifted = bits & SHIFT ? characterOf(shiftedCode) : undefined;
    return { type: "text", text: shifted ?? (bits & (SHIFT | CAPS_LOCK) ? key.toUpperCase() : key) };
  }
  // A shortcut goes by the letter where that is Latin, as on Dvorak, and otherwise by the place of the key.
  const letter = key.toLowerCase();
  const latin = code < 128 ? letter : (characterOf(usCode) ?? "abcdefghijklmnopqrstuvwxyz"[CYRILLIC.indexOf(letter)]);
  const name = prefixOf(bits) + (latin ?? letter);
  return named(SAME_AS[name] ?? name);
}

function backgroundOf(answer: string): Key | undefined {
  const channels = /^11;rgba?:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/.exec(answer)?.slice(1);
  return (
    channels && { type: "background", isLight: channels.reduce((sum, hex) => sum + Number.parseInt(hex, 16), 0) > 384 }
  );
}
