import type { Entry } from "./types";

type Scalar = string | number | boolean;

/** One of a template's parameters. It is required unless it is `optional` or has a `default`. */
export interface Param {
  /**
   * A `word` has no leading dash, white space or control character, and `text` is anything but NUL. A `path` lies inside
   * the roots or the entry's grants.
   */
  type: "integer" | "boolean" | "enum" | "word" | "text" | "path";
  description?: string | undefined;
  optional?: boolean | undefined;
  default?: Scalar | readonly Scalar[] | undefined;
  /** Takes an array in place of one value. */
  list?: boolean | undefined;
  /** For an `integer`. */
  min?: number | undefined;
  max?: number | undefined;
  /** The argument that a `boolean` gives when it is true. */
  flag?: string | undefined;
  /** For an `enum`. */
  values?: readonly string[] | undefined;
  /** RE2 that a `word` or a `text` must match as a whole. */
  pattern?: string | undefined;
}

/** The parameters of a call whose template TypeScript doesn't know, as they come from a client. The guard checks them. */
export type Params = Readonly<Record<string, unknown>>;

type ItemOf<P> = P extends { type: "integer" }
  ? number
  : P extends { type: "boolean" }
    ? boolean
    : P extends { values: readonly (infer Value)[] }
      ? Value
      : string;

type ValueOf<P> = P extends { list: true } ? readonly ItemOf<P>[] : ItemOf<P>;

type MayBeLeftOut = { optional: true } | { default: {} };

/** The parameters of a call of this template, as in `ParamsOf<typeof entry>`. */
export type ParamsOf<Template> = Template extends { params: infer Declared }
  ? string extends keyof Declared
    ? Params
    : { readonly [Name in keyof Declared as Declared[Name] extends MayBeLeftOut ? never : Name]: ValueOf<Declared[Name]> } & {
        readonly [Name in keyof Declared as Declared[Name] extends MayBeLeftOut ? Name : never]?: ValueOf<Declared[Name]> | undefined;
      }
  : Params;

/** The parameters of the named tool, if it is among a registry's known entries. */
export type ParamsFor<Known extends Entry, Name extends string> = string extends Name
  ? Params
  : [Extract<Known, { toolName: Name }>] extends [never]
    ? Params
    : ParamsOf<Extract<Known, { toolName: Name }>>;
