/** Fills one Jinja string. The engine has no access to files or code, and a value is never read as a template. */
import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { asObject, asString, type JsonObject } from "../../core/json.ts";

const LONGEST_RANGE = 10_000;
const MOST_STEPS = 50_000;
/** The characters and list items of all the values that are worked out on the way. */
const MOST_ITEMS = 16_000_000;

function range(first: number, second?: number): number[] {
  const [start, stop] = second === undefined ? [0, first] : [first, second];
  if (stop - start > LONGEST_RANGE) throw new Error(`range is longer than ${LONGEST_RANGE}`);
  return Array.from({ length: stop - start }, (_, index) => start + index);
}

const GLOBALS = { true: true, false: false, none: null, True: true, False: false, None: null, range };

/** The engine takes a missing variable for an empty one. This one allows that only before `default` and `is`. */
class StrictInterpreter extends Interpreter {
  private readonly mayBeMissing = new Set<unknown>();
  private steps = 0;
  private items = 0;

  override evaluate(
    ...[statement, environment]: Parameters<Interpreter["evaluate"]>
  ): ReturnType<Interpreter["evaluate"]> {
    const node = asObject(statement);
    const filter = asObject(node.filter);
    if (node.type === "TestExpression" || asObject(filter.callee ?? filter).value === "default")
      this.mayBeMissing.add(node.operand);
    const value = super.evaluate(statement, environment);
    if (typeof value.value === "string" || Array.isArray(value.value)) this.items += value.value.length;
    if (++this.steps > MOST_STEPS || this.items > MOST_ITEMS)
      throw new Error("it repeats too much. Use fewer or shorter loops");
    const name = nameOf(node);
    if (name && value.type === "UndefinedValue" && !this.mayBeMissing.has(statement))
      throw new Error(`the variable ${name} is missing`);
    return value;
  }
}

function nameOf({ type, value, object, property }: JsonObject): string {
  if (type === "MemberExpression") return `${nameOf(asObject(object))}.${asObject(property).value}`;
  return type === "Identifier" ? asString(value) : "";
}

/** The filled text. Throws if the template is wrong or a variable is missing. */
export function fillJinja(source: string, variables: JsonObject): string {
  if (!/\{[{%#]/.test(source)) return source;
  const globals = new Environment();
  const environment = new Environment(globals);
  for (const [name, value] of Object.entries(GLOBALS)) globals.set(name, value);
  // The engine has a `namespace` of its own in every scope, which a variable may replace.
  for (const name of Object.keys(variables)) environment.variables.delete(name);
  for (const [name, value] of Object.entries(variables)) environment.set(name, value);
  return String(new StrictInterpreter(environment).run(new Template(source).parsed).value);
}

/** Returns the text, or throws if its syntax is wrong. */
export function checkJinja(source: string): string {
  new Template(source);
  return source;
}
