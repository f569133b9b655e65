// JSON would turn a value of the wrong type into another: null into "", a Date into text, a Map into {}. So types are
// checked here, and all else in Go.

/** Says what is wrong with a value, or gives undefined. */
type Check = (value: unknown, name: string) => string | undefined;

export type Shape<T> = { readonly [Key in keyof T]-?: Check };

function kindOf(value: unknown): string {
  if (typeof value === "number" || value === null || value === undefined) return String(value);
  if (typeof value !== "object") return `a ${typeof value}`;
  return `an object (${Object.prototype.toString.call(value).slice("[object ".length, -1)})`;
}

export function mustBe(expected: string, holds: (value: unknown) => boolean): Check {
  return (value, name) => (holds(value) ? undefined : `${name} must be ${expected}, not ${kindOf(value)}`);
}

export function optional(check: Check): Check {
  return (value, name) => (value === undefined ? undefined : check(value, name));
}

export const text = mustBe("a string", (value) => typeof value === "string");
export const flag = mustBe("a boolean", (value) => typeof value === "boolean");
export const count = mustBe("a whole number above 0", (value) => Number.isSafeInteger(value) && (value as number) > 0);
export const duration = mustBe("a finite number above 0", (value) => Number.isFinite(value) && (value as number) > 0);
export const callback = mustBe("a function", (value) => typeof value === "function");
export const abortSignal = mustBe("an AbortSignal", (value) => value instanceof AbortSignal);

export function oneOf(values: string[]): Check {
  return (value, name) => text(value, name) ?? (values.includes(value as string) ? undefined : `${name} must be one of ${values.join(", ")}`);
}

const isScalar = (value: unknown) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

/** Whether it suits its parameter is for Go to say. */
export const paramValue = mustBe(
  "a string, a finite number, a boolean or an array of them",
  (value) => value === undefined || value === null || (Array.isArray(value) ? Array.from(value).every(isScalar) : isScalar(value)),
);

const record = mustBe("an object", (value) => Object.prototype.toString.call(value) === "[object Object]");

function each(items: Iterable<[number | string, unknown]>, name: string, check: Check): string | undefined {
  for (const [key, item] of items) {
    if (check(item, name)) return check(item, `${name}[${quote(key)}]`);
  }
  return undefined;
}

export function listOf(check: Check, expected: string): Check {
  return (value, name) => mustBe(expected, Array.isArray)(value, name) ?? each((value as unknown[]).entries(), name, check);
}

export function byName(check: Check): Check {
  return (value, name) => record(value, name) ?? each(Object.entries(value as object), name, check);
}

/** Checks an object that lies inside another. */
export function shaped<T extends object>(shape: Shape<T>): Check {
  return (value, name) => {
    try {
      return void checked(value as T, "it", shape, misuse);
    } catch (error) {
      return `${name}: ${(error as Error).message}`;
    }
  };
}

export const texts = listOf(text, "an array of strings");

/** Makes a caller's key safe for a terminal and short enough for a message. */
function quote(key: number | string): string {
  if (typeof key === "number") return String(key);
  return JSON.stringify(key.slice(0, 100)).replace(/\p{C}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

/**
 * Gives a copy of the fields that a shape names, or throws what `refuse` makes. An unknown field is refused too, since
 * a misspelt restriction would otherwise be no restriction.
 */
export function checked<T extends object>(value: T, name: string, shape: Shape<T>, refuse: (problem: string) => Error): T {
  const notRecord = record(value, name);
  if (notRecord) throw refuse(notRecord);
  const unknown = Object.keys(value).find((key) => !Object.hasOwn(shape, key));
  if (unknown !== undefined) throw refuse(`${name} has no field ${quote(unknown)}; it has ${Object.keys(shape).join(", ")}`);
  const copy: Partial<T> = {};
  for (const key in shape) {
    const field = value[key];
    const problem = shape[key](field, key);
    if (problem) throw refuse(problem);
    copy[key] = Array.isArray(field) ? ([...field] as typeof field) : field;
  }
  return copy as T;
}

export const misuse = (problem: string) => new TypeError(problem);

export const invocationShape = { args: optional(texts), cwd: optional(text), env: optional(byName(text)) };
