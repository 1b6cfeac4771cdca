// One fixed story for the meetings that a few random ones may miss, so that each is exercised whatever the seed.
const step = (kind, file = "a") => ({ kind, file });
const ask = (steps, more = {}) => ({ kind: "ask", steps, viaLibrary: true, ...more });
const act = (kind, more = {}) => ({ kind, ...more });
const both = [step("write"), step("command", "b")];
const delegate = act("delegate", { steps: [step("edit"), { ...step("command", "b"), isLoud: true }], isLong: true });

export const tour = {
  protocol: "chat",
  actions: [
    act("refused"),
    ask(both, { mode: "read", isLong: true }),
    ask([...both, ...both, ...both], { isSmall: true, yes: true }),
    act("compact"),
    ask([...both, act("book")], { mode: "auto", yes: true, isLong: true }),
    act("send", { steps: [step("write")], isLong: true, viaLibrary: true }),
    ask([delegate, act("book")], { yes: true }),
    act("diff"),
    step("save"),
    act("undo"),
    act("fork", { at: 0 }),
    act("redo"),
    act("redo", { insists: true }),
    act("job", { steps: both, mode: "ask", steerAt: 1 }),
    act("job", { steps: [], mode: "read" }),
    act("watch", { waits: true }),
    act("answer", { approved: true }),
    act("watch"),
    act("fork"),
    act("answer", { approved: false }),
    ask(both),
    ask([]),
    act("watch"),
    act("beat"),
    act("switch", { to: 1 }),
    act("undo"),
    act("undo"),
    act("new"),
    act("redo", { insists: true }),
  ],
};
