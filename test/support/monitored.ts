import { expect } from "vitest"
import { says } from "./judging.ts"
import { scriptedModel } from "./scripted-model.ts"
import { eventually, serve } from "./server.ts"
import { pairs, traces, turn } from "./spans.ts"

export const POLICY = JSON.stringify({
  rules: [{ id: "looked-first", before: "refund", must: 'calls.exists(call, call.tool == "get_order")' }],
})
export const LOOKUP = ["get_order", { id: "A1" }, { refundable: true }]
export const REFUND = ["refund", { id: "A1" }, { ok: true }]

/** A run that has just ended. With `number` its id is fixed, and `attributes` go on its root. */
export function live({ number, attributes = {}, resource, ...rest } = {}) {
  const spans = turn({ at: Date.now() - 60_000, ...rest })
  if (number !== undefined) for (const span of spans) span.traceId = (number + 1).toString(16).padStart(32, "0")
  spans.at(-1).attributes.push(...pairs(attributes))
  return { id: spans[0].traceId, spans, request: traces(spans, resource) }
}

/** A server whose nofluke.yaml names a scripted judge. A token in costs $0.001, and one out nothing. */
export async function judgingServer(
  judging,
  { script = () => says("yes"), judge, monitor, args = [], files, env } = {},
) {
  const model = await scriptedModel((request) => script(request.messages[0].content, request))
  const config = {
    judge: { model: "scripted", baseUrl: model.baseUrl, agent: false, retries: 0, ...judge },
    monitor: {
      policy: "policy.json",
      prices: "prices.json",
      judging: { goals: [{ id: "done", judge: "Was it done?" }], ...judging },
      ...monitor,
    },
  }
  const prices = JSON.stringify({ models: { scripted: { input: 1000, output: 0 } } })
  const server = await serve(args, {
    env,
    files: { "nofluke.yaml": JSON.stringify(config), "policy.json": POLICY, "prices.json": prices, ...files },
  })
  return { ...server, model, config }
}

/** All of the runs, once none is queued for the judge. */
export function judgedRuns(server) {
  return eventually(async () => {
    await server.settled()
    const runs = await server.runs("limit=1000")
    expect(runs.filter(({ judging }) => judging.status === "queued").length).toBe(0)
    return runs
  })
}
