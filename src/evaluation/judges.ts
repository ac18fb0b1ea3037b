import PQueue from "p-queue"
import { InputError } from "../base/errors.ts"
import { type Message, Sample } from "../base/message.ts"
import { loadConfig } from "../config/project-config.ts"
import type { JudgeWork } from "../grade/evaluation.ts"
import type { Asker } from "../grade/judging/question.ts"
import { type Explained, explainFailures, type Unexplained } from "../judge/causes/explain-failures.ts"
import { likeModel, providerOf } from "../judge/endpoint.ts"
import { Judge } from "../judge/judge.ts"
import { DEFAULT_CONCURRENCY, type JudgeDefinition } from "../judge/judge-definition.ts"
import { keyFor } from "../judge/memory.ts"
import { BUNDLED_PRICES, type Prices } from "../judge/price.ts"
import { JudgeSession } from "../judge/session.ts"
import { counted } from "../messages/message.ts"
import type { Run } from "../run/run.ts"
import type { Store } from "../store/store.ts"

/** As the command line gives them. */
export interface JudgeFlags {
  /** A model's name. A program may give a whole definition, which takes the place of any that is written. */
  judge?: string | JudgeDefinition
  judgeUrl?: string
  judgeWhen?: "needed" | "always" | "labelled"
  judgeRepeats?: number
  judgeConcurrency?: number
  cache?: boolean
  config?: string
}

/** A judge for one evaluation. */
export interface Judging {
  /** How many runs are worth grading at once. */
  width: number
  /** For a trial that is still running. */
  asker: Asker
  /** Gives nothing for a run that is not to be judged. */
  askerFor(run: Run): Promise<Asker | undefined>
  /** Present where the judge is to say why runs failed. */
  explain?(failures: Unexplained): Promise<Explained>
  work(): JudgeWork
  warnings(): Message[]
}

/** The judges of one command, which share one limit on requests. */
export class Judges {
  readonly #store: Store
  readonly #flags: JudgeFlags
  readonly #prices: Prices
  readonly #queue = new PQueue()
  readonly #open = new Map<string, Judge>()

  constructor(store: Store, flags: JudgeFlags, prices: Prices = BUNDLED_PRICES) {
    this.#store = store
    this.#flags = flags
    this.#prices = prices
  }

  /** `own` is a suite's. Gives nothing where no model is named anywhere. */
  async open(own?: JudgeDefinition): Promise<Judging | undefined> {
    const { judge: given, judgeRepeats = 1, judgeWhen = "needed", cache = true } = this.#flags
    const definition = await namedJudge(this.#flags, own)
    if (!definition) return undefined
    const [queue, store] = [this.#queue, this.#store]
    queue.concurrency = Math.min(queue.concurrency, definition.concurrency ?? DEFAULT_CONCURRENCY)
    const key = keyFor(definition)
    const judge = this.#open.get(key) ?? (await Judge.open(definition, { queue, memory: store.judgeMemory, cache }))
    this.#open.set(key, judge)
    const unlabelled = new Sample()
    const session = new JudgeSession(judge, this.#prices, judgeRepeats)
    const asker = session.asker(judgeWhen !== "needed" || judgeRepeats > 1)
    const isWanted = async (run: Run): Promise<boolean> => judgeWhen !== "labelled" || store.labels.hasAny(run)
    const explain = ({ load, ...failures }: Unexplained): Promise<Explained> => {
      const loadWanted = async (id: string): Promise<Run | undefined> => {
        const run = await load(id)
        return run && (await isWanted(run)) ? run : undefined
      }
      return explainFailures({ ...failures, load: loadWanted }, (failure, modes) => session.explain(failure, modes))
    }
    return {
      // A judge that a file names for its rubrics spends on nothing else, unless the file says so.
      explain: (definition.explain ?? given !== undefined) ? explain : undefined,
      // A local server remembers one prompt, so there a run's questions had better come together.
      width: queue.concurrency === 1 ? 1 : 4 * queue.concurrency,
      asker: session.earlyAsker(),
      async askerFor(run) {
        if (await isWanted(run)) return asker
        unlabelled.add(run.id)
        return undefined
      },
      warnings: () => counted("runs_unlabelled", unlabelled),
      work: () => session.work(),
    }
  }
}

/** The model that the flags, a suite's `own` judge or the config name, if any does. */
export async function namedJudge(flags: JudgeFlags, own?: JudgeDefinition): Promise<JudgeDefinition | undefined> {
  const { judge, config } = flags
  return typeof judge === "object" ? judge : withFlags(own ?? (await loadConfig(config)).judge, judge, flags)
}

/** A flag that names another endpoint leaves behind the key and the fields that were meant for the old one. */
function withFlags(
  written: JudgeDefinition | undefined,
  judge: string | undefined,
  { judgeUrl, judgeConcurrency }: JudgeFlags,
): JudgeDefinition | undefined {
  const model = judge ?? written?.model
  if (model === undefined && judgeUrl !== undefined)
    throw new InputError("--judge-url needs a model. Name it with --judge.")
  if (model === undefined) return undefined
  const isOtherProvider = ![providerOf(written?.model), ""].includes(providerOf(judge))
  const isMoved = judgeUrl === undefined ? isOtherProvider : judgeUrl !== written?.baseUrl
  const { baseUrl, apiKeyEnv, extraBody, ...portable } = written ?? {}
  return {
    ...(isMoved ? { ...portable, baseUrl: judgeUrl } : written),
    model: isMoved ? model : likeModel(model, written?.model),
    ...(judgeConcurrency && { concurrency: judgeConcurrency }),
  }
}
