import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { loadPolicy } from "../config/policy-file.ts"
import { loadPrices } from "../config/price-file.ts"
import { configOf, loadConfig } from "../config/project-config.ts"
import { rubricsOf } from "../grade/judging/check-plan.ts"
import { bilingual } from "../messages/language.ts"
import { checkedPlan } from "../monitor/configure.ts"
import { estimateJudging } from "../monitor/judging/estimate.ts"
import { mayAskAboutAgreement } from "../policy/agreements.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { estimateText } from "../report/estimate.ts"
import { placeName } from "../store/location.ts"
import { printNote } from "./messages.ts"
import { CONFIG, collect, inProject, KEEPS_TRAFFIC, once, POLICY, PRICES, wholeNumber } from "./options.ts"
import { type OutputOptions, print, printJson, terminalOptions } from "./output.ts"
import { withStoreIfAny } from "./store.ts"

const w = bilingual({
  noModel: [
    "Name the model with --judge MODEL, or under `judge` in nofluke.yaml.",
    "请用 --judge MODEL 指定模型，或写在 nofluke.yaml 的 `judge` 下。",
  ],
  noQuestion: [
    (question: string) => `No question is configured, so this is the cost of one: ${question}.`,
    (question) => `没有配置评审问题，因此只估算一个问题的费用：\`${question}\`。`,
  ],
  noTraffic: [
    (store: string) => `${store} holds less than an hour of served runs. Say how many to expect with --runs-per-day.`,
    (store) => `${store} 中生产环境的运行不足一小时。请用 --runs-per-day 给出预计的运行量。`,
  ],
  onlyAgreement: [
    "The judge would be asked only about unclear agreement, and only stored runs show how often. Serve some runs first, or name a question with --ask.",
    "评审模型只在用户是否同意不明确时才会被询问，其频率只能从已存储的运行得知。请先接入一些运行，或用 --ask 指定问题。",
  ],
  noAgreement: [
    "Questions about unclear agreement are counted from stored runs. There are none, so they are left out.",
    "关于用户是否同意的提问要根据已存储的运行来统计。目前没有运行，因此未计入。",
  ],
})

interface Options extends OutputOptions {
  runsPerDay?: number
  judge?: string
  ask?: string[]
  policy?: string
  prices?: string
  config?: string
}

const USUAL_QUESTION = "task-done"

export function declare(command: Command): void {
  command
    .option("--runs-per-day <n>", "in place of the rate of the stored traffic", wholeNumber(1, 1_000_000_000))
    .option("--judge <model>", "in place of the config's, such as openai/gpt-4.1-mini", once)
    .option("--ask <question>", "a question or a shipped rubric, in place of the config's; may be repeated", collect)
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
  inProject(command, KEEPS_TRAFFIC).action(estimate)
}

async function estimate(options: Options): Promise<void> {
  const config = configOf(await loadConfig(options.config), options.project)
  const { monitor = {} } = config
  const judge = options.judge === undefined ? config.judge : { model: options.judge }
  if (!judge) throw new InputError(w.noModel)
  const file = options.policy ?? monitor.policy
  const policy = file === undefined ? NO_POLICY : await loadPolicy(file)
  const prices = await loadPrices(options.prices ?? monitor.prices)

  const asked = options.ask?.map((text) => ({ id: text, judge: text }))
  const settings = { ...monitor.judging, ...(asked && { goals: asked }), judge }
  const hasRubrics =
    rubricsOf(checkedPlan(settings, policy, asked ? { locate: () => "--ask" } : config).standard).length > 0
  if (!hasRubrics && !mayAskAboutAgreement(policy)) {
    printNote(w.noQuestion(USUAL_QUESTION))
    settings.goals = [{ id: USUAL_QUESTION, judge: USUAL_QUESTION }]
  }

  const found = await withStoreIfAny(options, (store) =>
    estimateJudging({ settings, policy, prices, store, runsPerDay: options.runsPerDay, now: Date.now() }),
  )
  if (!found) throw new InputError(w.noTraffic(placeName(options.store)))
  if (found.runsRead === 0 && mayAskAboutAgreement(policy)) {
    if (!hasRubrics) throw new InputError(w.onlyAgreement)
    printNote(w.noAgreement)
  }
  await (options.json ? printJson(found) : print([estimateText(found, terminalOptions(options))]))
}
