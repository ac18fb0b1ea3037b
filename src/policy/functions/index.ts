import type { Node } from "../cel/syntax.ts"
import { AGREED } from "./agreed.ts"
import { EXTRACT } from "./extract.ts"
import { FROM_USER } from "./from-user.ts"
import type { PolicyFunction } from "./function.ts"
import { JSON_TEXT } from "./json.ts"
import { KNOWN } from "./known.ts"
import { LEAKS } from "./leaks.ts"
import { REGEX } from "./regex.ts"
import { SUM } from "./sum.ts"

const INDEX = {
  regex: REGEX,
  fromUser: FROM_USER,
  leaks: LEAKS,
  agreed: AGREED,
  known: KNOWN,
  extract: EXTRACT,
  sum: SUM,
  json: JSON_TEXT,
}

/** What the policy language adds to CEL, as a function in a TypeScript policy calls it. */
export type Functions = { readonly [Name in keyof typeof INDEX]: NonNullable<(typeof INDEX)[Name]["call"]> }

export type FunctionName = keyof Functions

type AnyFunction = PolicyFunction<(...values: unknown[]) => unknown>

export const FUNCTIONS = new Map(Object.entries(INDEX)) as ReadonlyMap<FunctionName, AnyFunction>

/** For a node that calls one of these functions: which, and its arguments. */
export function functionCallOf(node: Node): (AnyFunction & { name: FunctionName; parts: Node[] }) | undefined {
  if (node.op !== "call") return undefined
  const [name, parts] = node.args as [FunctionName, Node[]]
  const found = FUNCTIONS.get(name)
  return found && { ...found, name, parts }
}
