import { isRecord } from "../../base/json.ts"
import type { TrialTool } from "../agent.ts"
import type { Case, Suite } from "../suite.ts"
import type { WorldTool } from "../tools/compile-tool.ts"
import type { RecordedCall } from "./definition.ts"

type Described = Omit<WorldTool, "run">

/** The suite's tools. A recorded case adds those of its calls and stubs, and those that its policy names. */
export function describeTools(suite: Suite, { scenario: { recording }, standard }: Case): Map<string, Described> {
  const tools = new Map<string, Described>(suite.tools)
  if (!recording) return tools
  const calls = [...recording.calls, ...recording.stubs]
  for (const name of [...calls.map(({ tool }) => tool), ...standard.policy.toolNames]) {
    if (!tools.has(name)) tools.set(name, { inputSchema: schemaOf(calls.filter(({ tool }) => tool === name)) })
  }
  return tools
}

/** With these, `tools.anything()` is a call and so can diverge, where it would have crashed the agent. */
export function withAnyName(
  tools: Record<string, TrialTool>,
  open: (name: string, tool: Described) => TrialTool,
): Record<string, TrialTool> {
  return new Proxy(tools, {
    get: (known, name): unknown =>
      typeof name === "symbol" || name in known || name === "then" || name === "toJSON"
        ? Reflect.get(known, name)
        : open(name, { inputSchema: schemaOf([]) }),
  })
}

function schemaOf(calls: readonly RecordedCall[]): Record<string, unknown> {
  const given = calls.flatMap(({ args }) => (isRecord(args) ? Object.entries(args) : []))
  const properties = Object.fromEntries(given.map(([name, value]) => [name, typeOf(value)]))
  return { type: "object", properties, additionalProperties: true }
}

function typeOf(value: unknown): object {
  if (Array.isArray(value)) return { type: "array", items: typeOf(value[0]) }
  return value === null || value === undefined ? {} : { type: typeof value }
}
