/** Every way in which the chat's state changes. An action takes the state, and gives the fields that are new. */

import type { Mode } from "../../core/mode.ts";
import type { Environment } from "../../core/tool.ts";
import type { SkillCommand } from "../../features/skills/commands.ts";
import type { Posted } from "../../store/mailbox.ts";
import { modeOf } from "../../turn/setup.ts";
import type { TurnOptions } from "../../turn/types.ts";
import { type Draft, draftOf } from "../editor/draft.ts";
import { newTheme } from "../terminal/theme.ts";
import { type Lookup, NO_RUN } from "../transcript/call-summary.ts";
import type {
  Activity,
  ChatState,
  Completion,
  Dialog,
  Follower,
  Output,
  Status,
  SteeringMessage,
  Task,
  Work,
} from "./state.ts";

type Actions = Record<string, (state: ChatState, ...details: never[]) => Partial<ChatState>>;

export const NO_ACTIVITY: Activity = { reply: [], calls: [] };

const KEPT_OUTPUTS = 500;

const settings = {
  setOptions: (_, options: TurnOptions) => ({ options }),
  /** The running turn reads it at its next call. */
  setMode: ({ options, status }, mode: Mode) => ({
    options: { ...options, mode },
    status: { ...status, mode: modeOf({ ...options, currentMode: () => mode }, mode) },
  }),
  learnShades(state, news: Partial<ChatState["shades"]>, env: Environment) {
    const shades = { ...state.shades, ...news };
    return { shades, theme: newTheme(shades.configured === "auto" ? shades.background : shades.configured, env) };
  },
  updateStatus: ({ status }, news: Partial<Status>) => ({ status: { ...status, ...news } }),
  enterSession: ({ status }, session: string) => ({
    status: { ...status, session, tokens: 0, cost: undefined, isListPrice: false },
    prompts: undefined,
  }),
  addCost: ({ status }, cost: number) => ({ status: { ...status, cost: (status.cost ?? 0) + cost } }),
  setNotifies: (_, notifies: boolean) => ({ notifies }),
  setFollower: (_, follower: Follower) => ({ follower }),
  setBackground: (_, stopBackground: () => Promise<void>) => ({ stopBackground }),
  showHint: (_, hint: string | undefined) => ({ hint }),
  takeTerminal: (_, terminalTakenAt: number) => ({ terminalTakenAt }),
} satisfies Actions;

const editing = {
  setDraft: (_, draft: Draft) => ({ draft }),
  /** Ctrl+Y puts the text back. */
  clearDraft: ({ draft }) => ({ draft: draftOf("", draft.text), completion: undefined, recall: undefined }),
  keepPaste: ({ pastes }, label: string, text: string) => ({ pastes: new Map(pastes).set(label, text) }),
  setCompletion: (_, completion: Completion | undefined) => ({ completion }),
  setPrompts: (_, prompts: readonly string[]) => ({ prompts }),
  recallPrompt: ({ draft, recall }, index: number, prompt: string) => ({
    draft: draftOf(prompt, draft.cut),
    recall: { index, stashed: recall?.stashed ?? draft },
  }),
  /** Brings back the draft from before a prompt was recalled. If none was recalled, the draft becomes `otherwise`. */
  endRecall: ({ recall }, otherwise: Draft) => ({ draft: recall?.stashed ?? otherwise, recall: undefined }),
  setSkills: (_, skills: readonly SkillCommand[]) => ({ skills }),
  detachFiles: () => ({ files: [] }),
} satisfies Actions;

const dialogs = {
  openDialog: (_, dialog: Dialog, dialogClosed: Promise<void>) => ({ dialog, dialogClosed }),
  changeDialog: ({ dialog }, news: Partial<Dialog>) => ({ dialog: dialog && { ...dialog, ...news } }),
  closeDialog: () => ({ dialog: undefined, dialogClosed: undefined }),
} satisfies Actions;

const tasks = {
  queueTask: ({ queue }, task: Task) => ({ queue: [...queue, task] }),
  setSteering: (_, steering: readonly SteeringMessage[]) => ({ steering }),
  markPosted: ({ steering }, message: SteeringMessage, posted: Posted) => ({
    steering: steering.map((each) => (each === message ? { ...each, posted } : each)),
  }),
  /** The first message that no turn has accepted becomes the next turn, and the others will steer that. */
  promoteSteering({ steering, queue }) {
    const late = steering.find(({ posted }) => !posted);
    return late ? { steering: steering.filter((each) => each !== late), queue: [late.task, ...queue] } : {};
  },
  emptyQueue: () => ({ queue: [] }),
  /** Takes the first task out of the queue. */
  startWork: ({ queue }, work: Work) => ({ work, queue: queue.slice(1), now: work.started }),
  /** A hint about what a key does during the turn would now be wrong. */
  endWork: () => ({ work: undefined, activity: NO_ACTIVITY, hint: undefined }),
  tick: (_, now: number) => ({ now }),
} satisfies Actions;

const transcript = {
  showActivity: ({ activity }, news: Partial<Activity>) => ({ activity: { ...activity, ...news } }),
  keepAnswer: (_, lastAnswer: string | undefined) => ({ lastAnswer }),
  keepOutput: ({ outputs }, output: Output) => ({ outputs: [...outputs, output].slice(-KEPT_OUTPUTS) }),
  joinRun: ({ run }, lookup: Lookup) => ({ run: { ...run, lookups: [...run.lookups, lookup] } }),
  thinkInRun: ({ run }, ms: number) => ({ run: { ...run, thoughtMs: run.thoughtMs + ms } }),
  endRun: () => ({ run: NO_RUN }),
  markBlock: (_, lastBlock: string | undefined) => ({ lastBlock }),
} satisfies Actions;

export const ACTIONS = { ...settings, ...editing, ...dialogs, ...tasks, ...transcript };
