import { plural } from "../../base/wording.ts"
import { amounts, count, dollars } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { Layer } from "../../run/layer.ts"
import type { Rollup, Spending } from "../../run/rollup.ts"
import type { Usage } from "../../run/run.ts"
import { aside, clauses, nameList } from "./punctuation.ts"
import { terms } from "./words.ts"

const w = bilingual({
  atLeast: [(amount: string) => `at least ${amount}`, (amount) => `至少 ${amount}`],
  unpriced: [
    (models: string) => `There is no price for ${models}: give one with --prices.`,
    (models) => `没有 ${models} 的价格，请用 --prices 提供。`,
  ],
  unmetered: [
    (n: number) => `The model or the tokens of ${plural(n, "call")} are missing or impossible.`,
    (n) => `${count(n)} 次调用的模型或 token 数缺失或不合理。`,
  ],
  input: [(n: number) => `${count(n)} in`, (n) => `输入 ${count(n)}`],
  output: [(n: number) => `${count(n)} out`, (n) => `输出 ${count(n)}`],
  cached: [(n: number) => `${count(n)} cached`, (n) => `命中缓存 ${count(n)}`],
  cacheWrite: [(n: number) => `${count(n)} written to cache`, (n) => `写入缓存 ${count(n)}`],
  reasoning: [(n: number) => `${count(n)} reasoning`, (n) => `推理 ${count(n)}`],
  mostly: [
    {
      model: "mostly in the model",
      waiting: "mostly waiting",
      retrieval: "mostly in retrieval",
      tool: "mostly in tools",
    },
    { model: "主要耗在模型上", waiting: "主要在等待", retrieval: "主要耗在检索上", tool: "主要耗在工具上" },
  ],
  failedIn: [
    (layer: Layer | "model") => `failed in ${layer === "model" ? "a model call" : layer.replace("_", " ")}`,
    (layer) => `在${layer === "model" ? "模型调用" : terms.layer(layer)}环节失败`,
  ],
})

/** Nothing where no model call is recorded. */
export function costText({ cost, costByCurrency, knownCost, unpriced, unmetered }: Spending): string | undefined {
  if (costByCurrency) return amounts(costByCurrency) + (cost === undefined ? "" : ` = ${dollars(cost)}`)
  if (cost !== undefined) return dollars(cost)
  if (knownCost) return w.atLeast(amounts(knownCost))
  return unpriced || unmetered ? terms.unknown : undefined
}

/** `quote` makes a model's name safe. */
export function unpricedNote(
  models: readonly string[] | undefined,
  quote: (name: string) => string,
): string | undefined {
  return models && w.unpriced(nameList(models.map(quote)))
}

/** Why a cost is not known. */
export function costGaps({ unpriced, unmetered }: Spending): string[] {
  return [unpricedNote(unpriced, String) ?? [], ...(unmetered ? [w.unmetered(unmetered)] : [])].flat()
}

export function tokensText({ input, output, cached, cacheWrite, reasoning }: Usage): string {
  const ofInput = clauses(cached && w.cached(cached), cacheWrite && w.cacheWrite(cacheWrite))
  return clauses(w.input(input) + aside(ofInput), w.output(output) + aside(reasoning && w.reasoning(reasoning)))
}

/** Such as "2,380 ms, mostly waiting, failed in tool execution (step 5)". */
export function timeText({ duration, mostly, failedIn }: Rollup): string | undefined {
  if (duration === undefined) return undefined
  const failed =
    failedIn && w.failedIn(failedIn.layer) + aside(failedIn.stepNumber !== undefined && terms.step(failedIn.stepNumber))
  return clauses(terms.milliseconds(duration), mostly && w.mostly[mostly], failed)
}
