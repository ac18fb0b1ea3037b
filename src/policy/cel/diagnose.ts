import { serialize } from "@marcbachmann/cel-js"
import { readableJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { withinBudget } from "../budget.ts"
import { ExpressionError, unlessItFails } from "../doubt.ts"
import type { Scope } from "../scope.ts"
import { programOf } from "./environment.ts"
import { argumentsOf, bindingOf, childrenOf, type Node } from "./syntax.ts"
import { keyText, kindOf } from "./values.ts"

type Locals = Record<string, unknown>

const LONGEST = 160

const short = (text: string): string =>
  text.length > LONGEST ? `${text.slice(0, LONGEST).replace(/[\ud800-\udbff]$/, "")}…` : text

/** For an expression that failed: the smallest part of it that fails, and why. `secrets` are literals not to be shown. */
export function diagnose(root: Node, scope: Scope, start: Locals, secrets: readonly Node[]): Message | undefined {
  const shown = (node: Node): string =>
    short(readableJson(secrets.reduce((text, one) => text.replaceAll(serialize(one), "[secret]"), serialize(node))))

  const attempt = (node: Node, locals: Locals): { value?: unknown; error?: unknown } => {
    try {
      return { value: programOf(node).run(scope, locals) }
    } catch (error) {
      return { error }
    }
  }
  const misfit = (node: Node, value: unknown, wanted: "boolean" | "list"): Message =>
    message("part_of_other_kind", { source: shown(node), kind: kindOf(value), wanted })

  const inCondition = (node: Node, locals: Locals): Message | undefined => {
    const { value, error } = attempt(node, locals)
    if (error) return inFailed(node, locals, error)
    return typeof value === "boolean" ? undefined : misfit(node, value, "boolean")
  }
  const inValue = (node: Node, locals: Locals): Message | undefined => {
    const { error } = attempt(node, locals)
    return error ? inFailed(node, locals, error) : undefined
  }

  const inLoop = (node: Node & { op: "rcall" }, locals: Locals): Message | undefined => {
    const { name, over, body } = bindingOf(node) as NonNullable<ReturnType<typeof bindingOf>>
    const { value, error } = attempt(over, locals)
    if (error) return inFailed(over, locals, error)
    const [first, second] = body as [Node, Node?]
    if (node.args[0] === "bind") return inValue(first, { ...locals, [name]: value })
    if (typeof value !== "object" || value === null) return misfit(over, value, "list")
    const items = Array.isArray(value) ? value : value instanceof Map ? [...value.keys()] : Object.keys(value)
    for (const [at, item] of items.entries()) {
      const inside = { ...locals, [name]: item }
      let reason = (node.args[0] === "map" && !second ? inValue : inCondition)(first, inside)
      if (!reason && second && attempt(first, inside).value) reason = inValue(second, inside)
      if (!reason) continue
      const tool = over.op === "id" && over.args === "calls" ? { tool: String(item.tool) } : {}
      return message("in_item", { at: at + 1, source: shown(over), ...tool, reason })
    }
    return undefined
  }

  const inFailed = (node: Node, locals: Locals, error: unknown): Message | undefined => {
    if (node.op === "rcall" && bindingOf(node)) return inLoop(node, locals)
    if (node.op === "!_") return inCondition(node.args, locals)
    if (node.op === "&&" || node.op === "||")
      return inCondition(node.args[0], locals) ?? inCondition(node.args[1], locals)
    if (node.op === "?:")
      return (
        inCondition(node.args[0], locals) ?? inValue(node.args[attempt(node.args[0], locals).value ? 1 : 2], locals)
      )
    const parts = childrenOf(argumentsOf(node, "has")?.[0] ?? node)
    for (const part of parts) {
      const reason = inValue(part, locals)
      if (reason) return reason
    }
    const source = shown(node)
    if (error instanceof ExpressionError) return message("in_part", { source, reason: error.why })
    const values = parts.map((part) => attempt(part, locals).value)
    if (node.op === "." || node.op === "[]") {
      const [holder, key = node.args[1]] = values
      const of = { source: shown(node.args[0]), kind: kindOf(holder) }
      if (Array.isArray(holder) && kindOf(key) === "number")
        return message("no_such_item", { source: of.source, part: source, size: holder.length })
      return message("no_such_field", { ...of, field: short(keyText(key) ?? shown(parts[1] ?? node)) })
    }
    const given = parts.flatMap((part, at) =>
      part.op === "value" ? [] : { source: shown(part), kind: kindOf(values[at]) },
    )
    const { code } = error as { code?: string }
    const name = node.op === "call" || node.op === "rcall" ? node.args[0] : ""
    if (code === "division_by_zero" || code === "modulo_by_zero") return message("divides_by_zero", { source })
    if (code === "numeric_overflow") return message("number_too_large", { source })
    if (code === "index_out_of_range") return message("place_outside_text", { source })
    if (code === "invalid_list_element_type") return message("joins_other_than_text", { source })
    if (error instanceof RangeError && name.startsWith("get")) return message("no_such_time_zone", { source })
    if (name === "regex" || name === "extract") {
      if (values.every((value) => typeof value === "string")) return message("pattern_not_valid", { source })
    } else if (typeof values[0] === "string" && CONVERSIONS.includes(name as Conversion))
      return message("text_not_convertible", { source, to: name as Conversion })
    return message("parts_do_not_fit", { source, given })
  }

  return unlessItFails(() => withinBudget(() => inValue(root, start)))
}

const CONVERSIONS = ["int", "uint", "double", "bool", "timestamp", "duration"] as const
type Conversion = (typeof CONVERSIONS)[number]
