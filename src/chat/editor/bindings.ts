/** Which keys do what. */
const KEYS = {
  submit: ["enter"],
  newline: ["shift+enter", "alt+enter", "ctrl+j", "ctrl+enter"],
  complete: ["tab"],
  takeBack: ["alt+up"],
  up: ["up", "ctrl+p"],
  down: ["down", "ctrl+n"],
  left: ["left", "ctrl+b"],
  right: ["right", "ctrl+f"],
  wordLeft: ["alt+b", "alt+left", "ctrl+left"],
  wordRight: ["alt+f", "alt+right", "ctrl+right"],
  lineStart: ["home", "ctrl+a"],
  lineEnd: ["end", "ctrl+e"],
  deleteBack: ["backspace", "shift+backspace", "ctrl+h"],
  deleteForward: ["delete"],
  cutWordBack: ["alt+backspace", "ctrl+backspace"],
  cutToSpace: ["ctrl+w"],
  cutWordForward: ["alt+d", "ctrl+delete"],
  cutToStart: ["ctrl+u"],
  cutToEnd: ["ctrl+k"],
  yank: ["ctrl+y"],
  transpose: ["ctrl+t"],
  search: ["ctrl+r"],
  editor: ["ctrl+g"],
  expand: ["ctrl+o"],
  redraw: ["ctrl+l"],
  mode: ["shift+tab"],
  stop: ["escape"],
  clearOrQuit: ["ctrl+c"],
  deleteOrQuit: ["ctrl+d"],
  suspend: ["ctrl+z"],
};

type Action = keyof typeof KEYS;

/** What the person did: an action, or text to put in. */
export type Input = { action: Action; text?: undefined } | { action?: undefined; text: string; isPaste?: boolean };

/** The action that a key is bound to. In a menu, where Tab goes forward, Shift+Tab goes back. */
export function actionOf(key: string, isInMenu = false): Action | undefined {
  const action = (Object.keys(KEYS) as Action[]).find((each) => KEYS[each].includes(key));
  return action === "mode" && isInMenu ? "up" : action;
}
