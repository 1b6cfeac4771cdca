// What should be true of a project and its sessions. It follows the manual, and knows nothing of the source.
// Each message and answer has a number of its own, its mark. A call's id is made from one too.

/** `files` has the content of each file that exists, and `ran` the marks of the commands that have run, in order. */
export const newWorld = (hasSandbox) => ({
  hasSandbox,
  files: { a: "first\n" },
  ran: [],
  jobs: [],
  sessions: [newSession("s0")],
  current: 0,
  clock: 0,
  /** The requests that the server should get next, each with its reply. */
  exchanges: [],
  /** What has been exercised. */
  events: [],
});

/**
 * `turns` are the live turns since the fresh start, and `messages` those of the sub-agent.
 * `undos` can still be redone. `moments` has the conversation as each turn left it, for forks.
 */
const newSession = (name) => ({ name, turns: [], messages: [], freshAt: 0, undos: [], moments: [], pause: undefined });

export const sessionOf = (world) => world.sessions[world.current];
const tick = (world) => ++world.clock;
const note = (world, event, ...conditions) => conditions.every(Boolean) && world.events.push(event);
const changesOf = (turns) => turns.flatMap(({ changes }) => changes).sort((a, b) => a.time - b.time);
const isSentStraight = ({ sender }) => !sender;

/** What a request for these turns must hold, word for word or through a summary, and nothing else. */
export const contextOf = (turns) =>
  turns
    .filter(({ isRefused, isQuiet }) => !isRefused && !isQuiet)
    .map(({ said, calls }) => ({ said: [...said], calls: [...calls] }));

function setFile(world, file, content) {
  if (content === undefined) delete world.files[file];
  else world.files[file] = content;
}

export function save(world, { file, removes }) {
  setFile(world, file, removes ? undefined : `person ${tick(world)}\n`);
  return { file, content: world.files[file] };
}

function begin(world, session, list, fields = {}) {
  const mark = tick(world);
  const turn = { mark, said: [mark], calls: [], changes: [], steering: [], ...fields };
  list.push(turn);
  session.undos = [];
  return turn;
}

/** Messages that steered a turn join it before its next request, or else at its end. */
const takeSteering = (turn) => turn.said.push(...turn.steering.splice(0));

function end(session, turn) {
  takeSteering(turn);
  session.pause = undefined;
  if (session.turns.includes(turn)) session.moments.push(momentOf(session, turn));
}

function momentOf({ turns, messages, freshAt }, { mark }) {
  const kept = messages.findLastIndex((message) => message.mark < mark || message.sender === mark) + 1;
  return structuredClone({ mark, turns, messages: messages.slice(0, kept), freshAt });
}

function closePause(world, session, by) {
  note(world, `${by} closes a pause`, session.pause);
  if (session.pause) end(session, session.pause.run.turn);
}

/** The server is asked, and replies. A run is a turn under way, with the steps that it has left. */
function exchange(world, run, reply) {
  takeSteering(run.turn);
  const meanwhile = run.saves.splice(0);
  if (!run.isHelper && run.steerAt-- === 0) {
    run.turn.steering.push(tick(world));
    meanwhile.push({ steer: world.clock, session: run.session.name });
    note(world, "steering");
  }
  const context = contextOf(run.isHelper ? run.session.messages : run.session.turns);
  world.exchanges.push({ isHelper: run.isHelper, context, meanwhile, ...reply });
}

function call(world, run, name, args) {
  const id = `call_${tick(world)}`;
  exchange(world, run, { call: { id, name, args } });
  run.turn.calls.push(id);
}

/** Makes the call for a step that changes a file. Returns what the call does if it runs. */
function callToChange(world, run, { kind, file, isLoud }) {
  const mark = tick(world);
  const [old, content] = [world.files[file], kind === "delete" ? undefined : `agent ${mark}\n`];
  if (kind === "command" || kind === "delete") {
    const change = content ? `mkdir -p deep && echo agent ${mark} >${file}` : `rm -f ${file}`;
    call(world, run, "shell", { command: `echo ${mark} >>ran.log && ${change}${isLoud ? " && seq 700" : ""}` });
    return { file, content, command: mark };
  }
  if (old) call(world, run, "read_file", { path: file });
  if (old && kind === "edit") call(world, run, "edit_file", { path: file, old, new: content });
  else call(world, run, "write_file", { path: file, content });
  return { file, content, basis: old };
}

function apply(world, { turn, mode, isHelper }, { file, content, command }) {
  note(world, `${command ? "a command" : "a file tool"} in ${mode} mode`);
  if (mode === "read") return;
  if (command) world.ran.push(command);
  note(world, "a sub-agent's change", isHelper);
  if (world.files[file] !== content)
    turn.changes.push({ file, before: world.files[file], after: content, time: tick(world) });
  setFile(world, file, content);
}

const needsApproval = (world, { mode, yes }, { command }) =>
  !yes && (mode === "ask" || (mode === "auto" && command && !world.hasSandbox));

function startRun(world, session, plan, sender?) {
  const isHelper = plan.kind === "send" || plan.kind === "delegate";
  const turn = begin(world, session, isHelper ? session.messages : session.turns, { sender: sender?.turn.mark });
  const { mode = "ask", yes } = sender ?? plan;
  return { ...plan, session, turn, isHelper, mode, yes, steps: [...plan.steps], saves: [] };
}

/** Goes on until the turn ends or pauses, and gives its status. */
function goOn(world, run) {
  const { session, turn } = run;
  for (let step = run.steps.shift(); step; step = run.steps.shift()) {
    if (step.kind === "save") run.saves.push(save(world, step));
    else if (step.kind === "delegate") delegate(world, run, step);
    else if (step.kind === "book") book(world, run);
    else {
      const effect = callToChange(world, run, step);
      if (!needsApproval(world, run, effect)) apply(world, run, effect);
      else if (run.isHelper) note(world, "a sub-agent is denied");
      else {
        note(world, "a command asks in auto mode", run.mode === "auto");
        session.pause = { run, effect, call: turn.calls.at(-1) };
        note(world, "a steered turn pauses", turn.steering.length);
        return "awaiting_approval";
      }
    }
  }
  do {
    const answer = tick(world);
    exchange(world, run, { answer, isLong: run.isLong, isQuiet: run.isQuiet });
    turn.said.push(answer);
  } while (turn.steering.length);
  turn.isQuiet = run.isQuiet;
  if (!run.isHelper) end(session, turn);
  return "completed";
}

function delegate(world, run, plan) {
  const args = { id: "helper", text: "Never sent." };
  call(world, run, "send_agent_message", args);
  if (run.mode === "read") return;
  const inner = startRun(world, run.session, plan, run);
  args.text = `#${inner.turn.mark}#`;
  goOn(world, inner);
}

function book(world, run) {
  const mark = tick(world);
  call(world, run, "schedule_followup", { prompt: `#${mark}#`, delay_minutes: 60 });
  const plan = { kind: "followup", steps: [{ kind: "write", file: "b" }], mode: run.mode };
  if (run.mode !== "read") world.jobs.push({ mark, session: run.session.name, plan, bookedBy: run.turn.mark });
}

/** A person's message, to the session or straight to its sub-agent. */
export function ask(world, plan) {
  const session = sessionOf(world);
  if (plan.kind === "ask") closePause(world, session, "a message");
  else note(world, "a message to the sub-agent during a pause", session.pause);
  const run = startRun(world, session, plan);
  return { mark: run.turn.mark, status: goOn(world, run) };
}

/** A message that the server refuses at once. */
export function refused(world) {
  const session = sessionOf(world);
  closePause(world, session, "a message");
  const turn = begin(world, session, session.turns, { isRefused: true });
  end(session, turn);
  return turn.mark;
}

export function answer(world, { approved }) {
  const session = sessionOf(world);
  const { run, effect } = session.pause;
  const isStale = !effect.command && effect.basis !== world.files[effect.file];
  note(world, approved ? "approve" : "deny");
  note(world, "approve after the file changed", approved && isStale);
  if (approved && !isStale) apply(world, run, effect);
  session.pause = undefined;
  return goOn(world, run);
}

export function addJob(world, plan) {
  world.jobs.push({ mark: tick(world), session: sessionOf(world).name, plan, isDue: true });
  return world.clock;
}

/** Runs the session's due jobs, oldest first. A pause makes the rest wait. */
export function watch(world) {
  const session = sessionOf(world);
  for (const job of world.jobs.filter((each) => each.isDue && each.session === session.name)) {
    if (session.pause) return note(world, "a job waits for a pause");
    world.jobs.splice(world.jobs.indexOf(job), 1);
    const run = startRun(world, session, job.plan);
    run.turn.said = [job.mark];
    note(world, `a ${job.plan.kind} runs`);
    note(world, "a background turn pauses", goOn(world, run) !== "completed");
  }
}

/** A heartbeat that has nothing to say. */
export function beat(world) {
  const run = startRun(world, sessionOf(world), { steps: [], isQuiet: true });
  goOn(world, run);
  return run.turn.mark;
}

export function startFresh(world) {
  const session = sessionOf(world);
  closePause(world, session, "new");
  note(world, "new makes an undo final", session.undos.length);
  Object.assign(session, { turns: [], undos: [], freshAt: tick(world) });
}

/** A summary makes the undo of a turn final, and with it all earlier undos. */
export function summarised(world) {
  const { undos } = sessionOf(world);
  note(
    world,
    "a summary makes an undo final",
    undos.splice(0, undos.findLastIndex(({ turns }) => turns.length) + 1).length,
  );
}

export function fork(world, { at }) {
  const source = sessionOf(world);
  const copy = structuredClone({ ...source, name: `s${world.sessions.length}`, pause: undefined });
  if (source.pause) {
    // The call that waits stays with the original, and so do the messages that wait with it.
    copy.turns.at(-1).steering = [];
    copy.moments.push(momentOf(copy, copy.turns.at(-1)));
  }
  const moment = at === undefined ? undefined : copy.moments.at(-1 - (at % copy.moments.length));
  if (moment) {
    const { mark, ...conversation } = structuredClone(moment);
    Object.assign(copy, conversation, { undos: [], moments: copy.moments.filter((each) => each.mark <= mark) });
    note(world, "a fork at a turn that has left the context", !source.turns.some((turn) => turn.mark === mark));
  }
  note(world, moment ? "a fork at a turn" : "a whole fork");
  note(world, "a fork during a pause", source.pause);
  world.sessions.push(copy);
  return { copy, turn: moment?.turns.at(-1).said[0] };
}

/** The things that an undo takes as one: a turn with its messages to the sub-agent, or a message that changed files. */
function undoables({ turns, messages, freshAt }) {
  const sent = messages.filter((each) => isSentStraight(each) && each.changes.length && each.mark > freshAt);
  return [...turns.filter(({ isQuiet }) => !isQuiet), ...sent].map((turn) => {
    const parts = [turn, ...messages.filter(({ sender }) => sender === turn.mark)];
    const changes = changesOf(parts);
    return { parts, changes, lastActed: changes.at(-1)?.time ?? turn.mark };
  });
}

const byFile = (changes) =>
  [...new Set(changes.map(({ file }) => file))].map((file) => [file, changes.filter((each) => each.file === file)]);
const isUnbroken = (changes) => changes.every(({ before }, index) => !index || before === changes[index - 1].after);

/**
 * A file goes back if it is exactly as the agent left it, and stays if it has somebody else's content.
 * The manual leaves open what happens if somebody else gave it a content that the agent also had, such as none.
 * For those files, this returns the two contents that are right.
 */
function putBack(world, changes) {
  return byFile(changes).flatMap(([file, own]) => {
    const [now, original] = [world.files[file], own[0].before];
    const isAgents = (content) => content === original || own.some(({ after }) => after === content);
    if (isUnbroken(own) && now === own.at(-1).after) setFile(world, file, original);
    else if (isAgents(now) && own.every(({ before }) => !before || isAgents(before)))
      return { file, choices: [now, original] };
    else note(world, "a file is left alone");
    return [];
  });
}

/** Undefined if there is nothing to undo. */
export function undo(world) {
  const session = sessionOf(world);
  const all = undoables(session).sort((a, b) => a.lastActed - b.lastActed);
  if (!all.length) return undefined;
  const together = new Set([all.at(-1)]);
  const buildsOn = (one, other) =>
    one.changes.some((late) => other.changes.some(({ file, time }) => file === late.file && time < late.time));
  for (const member of together) for (const other of all) if (buildsOn(other, member)) together.add(other);
  const parts = [...together].flatMap((each) => each.parts);
  if (parts.includes(session.pause?.run.turn)) closePause(world, session, "undo");
  const undone = {
    turns: session.turns.filter((turn) => parts.includes(turn)),
    messages: session.messages.filter((message) => parts.includes(message)),
  };
  session.turns = session.turns.filter((turn) => !parts.includes(turn));
  session.messages = session.messages.filter((message) => !parts.includes(message));
  session.undos.push(undone);
  const isCancelled = (job) => job.session === session.name && parts.some(({ mark }) => mark === job.bookedBy);
  note(world, "undo cancels a follow-up", world.jobs.some(isCancelled));
  note(world, "undo of a sub-agent's change", changesOf(undone.messages).length);
  note(world, "undo of a message straight to the sub-agent", undone.messages.some(isSentStraight));
  note(world, "undo in a fork", world.current > 0);
  note(world, "a second undo", session.undos.length > 1);
  world.jobs = world.jobs.filter((job) => !isCancelled(job));
  return { open: putBack(world, changesOf(parts)), marks: parts.flatMap(({ said }) => said) };
}

/** Undefined if there is nothing to redo. */
export function redo(world) {
  const session = sessionOf(world);
  const { turns, messages } = session.undos.pop() ?? {};
  if (!turns) return undefined;
  session.turns = [...session.turns, ...turns].sort((a, b) => a.mark - b.mark);
  session.messages = [...session.messages, ...messages].sort((a, b) => a.mark - b.mark);
  const changes = changesOf([...turns, ...messages]);
  note(world, "redo of changes", changes.length);
  note(world, "redo of a sub-agent's message", messages.length);
  const back = changes.reverse().map(({ file, before, after }) => ({ file, before: after, after: before }));
  return { open: putBack(world, back), marks: [...turns, ...messages].flatMap(({ said }) => said) };
}

/** For each file that the agent changed, its first and last content. `isExact` if nobody else changed it in between. */
export function diff(world) {
  const changes = changesOf(undoables(sessionOf(world)));
  return byFile(changes).map(([file, own]) => ({
    file,
    before: own[0].before,
    after: own.at(-1).after,
    isExact: isUnbroken(own),
  }));
}
