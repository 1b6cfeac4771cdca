// What a person, and the model that answers them, may do. An action that makes no sense at its moment is passed over.
import fc from "fast-check";

export const FILES = ["a", "b", "deep/c"];

const weighted = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const act = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields }, { noNullPrototype: true });
const oneIn = (count) => fc.nat(count - 1).map((number) => number === count - 1);
const file = fc.constantFrom(...FILES);

const fileWork = weighted(
  [3, act("write", { file })],
  [2, act("edit", { file })],
  [3, act("command", { file, isLoud: oneIn(3) })],
  [1, act("delete", { file })],
);

/** A turn is some steps, one a round, and an answer. Long answers bring on summaries. */
const plan = (step, maxLength, minLength = 0) => ({
  steps: fc.array(step, { minLength, maxLength }),
  isLong: oneIn(2),
  steerAt: fc.nat(6),
});
const helperPlan = plan(fileWork, 2);
const turnPlan = plan(
  weighted([6, fileWork], [3, act("delegate", helperPlan)], [2, act("book")], [1, act("save", { file })]),
  3,
);
const viaLibrary = fc.nat(3).map(Boolean);
const mode = fc.constantFrom("ask", "ask", "auto", "auto", "read");

const ask = act("ask", { ...turnPlan, mode, yes: oneIn(2), isSmall: oneIn(2), viaLibrary });
const always = fc.constant;
const pausing = act("ask", { ...plan(fileWork, 2, 1), mode: always("ask"), steerAt: fc.nat(2), viaLibrary });
const delegating = act("ask", { ...plan(act("delegate", plan(fileWork, 2, 1)), 1, 1), yes: always(true), viaLibrary });
const send = act("send", { ...helperPlan, yes: fc.nat(3).map((number) => number > 1), viaLibrary });
const save = act("save", { file, removes: oneIn(4) });
const fork = act("fork", { at: fc.option(fc.nat(4), { freq: 2, nil: undefined }), goesThere: oneIn(2) });
const answer = act("answer", { approved: fc.nat(3).map(Boolean), viaLibrary });
const watch = act("watch", { waits: fc.nat(3).map(Boolean) });
const [undo, redo, compact] = [act("undo"), act("redo", { insists: oneIn(2) }), act("compact")];

const anyAction = weighted(
  [2, ask],
  [3, send],
  [1, act("refused")],
  [4, save],
  [2, undo],
  [1, redo],
  [2, act("diff")],
  [3, compact],
  [2, act("new")],
  [3, fork],
  [2, act("switch", { to: fc.nat(5) })],
  [2, watch],
  [3, act("beat")],
);
const some = (action, minLength, maxLength) => fc.array(action, { minLength, maxLength });
const maybe = (action) => some(action, 0, 1);

/** The person saves a file that the agent has just changed, before the undo or after it. */
const sameFile = fc.tuple(fileWork, fc.boolean(), oneIn(4)).map(([step, isFirst, removes]) => {
  const [saving, undoing] = [{ kind: "save", file: step.file, removes }, { kind: "undo" }];
  const changing = { kind: "ask", steps: [step], yes: true, viaLibrary: true };
  return [changing, ...(isFirst ? [saving, undoing] : [undoing, saving]), { kind: "redo" }];
});

/** Single actions would seldom meet, so they come in runs that put any action between two that belong together. */
const episode = weighted(
  [3, fc.tuple(ask, maybe(anyAction), some(answer, 1, 3))],
  [3, fc.tuple(pausing, fc.oneof(ask, send, save, fork, undo, anyAction), some(answer, 1, 2))],
  [1, fc.tuple(delegating, undo, fc.oneof(fork, anyAction), redo)],
  [3, fc.tuple(maybe(compact), some(undo, 1, 2), maybe(anyAction), some(redo, 0, 2))],
  [1, fc.tuple(some(act("job", { ...turnPlan, mode }), 1, 2), maybe(anyAction), watch, some(answer, 0, 2))],
  [1, sameFile],
  [1, fc.tuple(anyAction)],
);

export const story = (episodes) =>
  fc.record({
    protocol: fc.constantFrom("chat", "responses", "anthropic"),
    actions: fc
      .array(episode, { minLength: process.env.FUZZ_SHRINK ? 1 : episodes, maxLength: episodes, size: "max" })
      .map((runs) => runs.flat(2)),
    lacksSandbox: oneIn(4),
  });
