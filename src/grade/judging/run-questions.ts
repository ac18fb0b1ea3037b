import { unicodeEscape } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import type { AskedPart } from "../../messages/en/judge.ts"
import { message, messageIn, reasoned } from "../../messages/message.ts"
import type { StepCheck } from "../../policy/check-rule.ts"
import { type CheckResult, unless } from "../../policy/checks/check.ts"
import { ExpressionError } from "../../policy/doubt.ts"
import { mask, maskMessage } from "../../policy/evidence/quote.ts"
import { whyFailed } from "../../policy/expression.ts"
import type { Policy } from "../../policy/policy.ts"
import { AGREEMENT } from "../../policy/rubric/agreement.ts"
import { inLanguage, type Rubric, type RubricPart, SHIPPED_NAMES, type TextsFor } from "../../policy/rubric/rubric.ts"
import { isWrite } from "../../policy/tools.ts"
import type { Judgement } from "../../run/grade.ts"
import type { Run, Step } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import type { Played } from "../run-end.ts"
import { reaches } from "../verdict.ts"
import type { Asker, JudgeAnswer, Question } from "./question.ts"

/** What a plan is held to, beyond the run itself. */
export interface PlanContext {
  requirements?: TextsFor
  /** A line for each tool that the agent has. */
  tools?: readonly string[]
}

/** A miss at a level above 0 earns that share of a goal's weight. */
export type Judged = CheckResult & { score?: number }

/** `agreed` is absent where there is no verdict. */
export interface JudgedAgreement {
  agreed?: boolean
  reason: Message
}

type Owner = Pick<Judgement, "of" | "id">

interface Asked {
  judgement: Pick<Judgement, "question" | "text" | "levels" | "use" | "written" | "of" | "id" | "version" | "model">
  passAt: number
  answers: JudgeAnswer[]
  spared: boolean
}

interface Asking {
  given?: string[]
  ask(): Promise<JudgeAnswer>
}

const NO_REQUIREMENTS = ["Everything that the user has asked for."]

/** The questions that one run raises, and their answers. */
export class RunQuestions {
  readonly #played: Played
  readonly #asker: Asker
  readonly #context: PlanContext
  readonly #asked = new Map<RubricPart, Asked>()
  /** By rule, as each has a judgement of its own. */
  readonly #agreementParts = new Map<string, RubricPart>()
  readonly #agreements = new Map<string, JudgeAnswer>()

  constructor(played: Played, asker: Asker, context: PlanContext) {
    this.#played = played
    this.#asker = asker
    this.#context = context
  }

  /**
   * Asks a rubric's questions until one is missed outright, at `moment` or else wherever the rubric applies. Unless
   * `needed`, it asks nothing, and gives nothing.
   */
  async judge(owner: Owner, rubric: Rubric, needed: boolean, moment?: Place): Promise<Judged | undefined> {
    const { run, state } = this.#played
    const moments = moment ? [moment] : momentsOf(rubric, run, state.policy)
    const missing = this.#whyYesIsUnsure(owner, rubric, moment)
    if (!Array.isArray(moments)) return unless(missing, moments)
    let worst: { answer: JudgeAnswer; moment: Place; label: AskedPart } | undefined
    for (const at of moments) {
      for (const part of rubric.parts) {
        const record = this.#recordOf(owner, rubric, part)
        for (const { given, ask } of this.#askings(rubric, part, at)) {
          if (!this.#asker.always && (!needed || worst?.answer.score === 0)) {
            record.spared = true
            this.#asker.spare()
            continue
          }
          const answer = await ask()
          record.answers.push(answer)
          const label = { part: part.name, requirement: part.given === "each requirement" ? given?.[0] : undefined }
          if (!worst || isWorse(answer, worst.answer, rubric.passAt)) worst = { answer, moment: at, label }
        }
      }
    }
    return worst && unless(missing, this.#resultOf(rubric, worst.answer, worst.moment, worst.label), "missed")
  }

  /**
   * Whether the person agreed to the step with these values, or with its arguments where there are none. Rules that
   * ask the same share one answer. Unless `needed`, it asks nothing new, and gives nothing.
   */
  async agreement(
    { rule: { id }, step, stepNumber }: StepCheck,
    values: readonly unknown[],
    needed: boolean,
  ): Promise<JudgedAgreement | undefined> {
    const { run, state } = this.#played
    const part = this.#agreementParts.get(id) ?? { name: "agreed", criterion: AGREEMENT }
    this.#agreementParts.set(id, part)
    const rubric: Rubric = { title: "", parts: [part], about: "run", passAt: 1 }
    const record = this.#recordOf({ of: "rule", id }, rubric, part)
    const shown = values.length === 0 && step.kind === "tool" ? [step.args] : values
    const given = shown.map((value) => quoted(value, (text) => mask(text, state)))
    const key = JSON.stringify([stepNumber, given])
    let answer = this.#agreements.get(key)
    if (!answer && !needed && !this.#asker.always) {
      record.spared = true
      this.#asker.spare()
      return undefined
    }
    if (!answer) {
      const [asking] = this.#askings(rubric, part, { step: stepNumber, until: stepNumber }, given)
      answer = onlyOnUsersWord(await (asking as Asking).ask(), run, stepNumber)
      this.#agreements.set(key, answer)
    }
    record.answers.push(answer)
    const { score, steps = [] } = answer
    const reason = messageIn(answer, answer.reason)
    if (score === undefined) return { reason }
    const agreed = reaches(score, 1)
    return {
      agreed,
      reason: agreed ? message("judge_found_agreement", { reason }) : message("judge_said_no", { reason, steps }),
    }
  }

  judgements(): Judgement[] {
    return [...this.#asked.values()].map(({ judgement, passAt, answers, spared }): Judgement => {
      const worst = worstOf(answers, passAt)
      const status = worst && statusOf(worst.score, passAt)
      // Answers for some of its steps do not make a yes for all of them.
      if (!worst || !status || (spared && status === "met")) return { ...judgement, status: "skipped" }
      const repeats = worst.repeats?.map((_, draw) => {
        const scores = answers.map(({ repeats }) => ({ score: repeats?.[draw] ?? undefined }))
        return worstOf(scores, passAt)?.score ?? null
      })
      return { ...judgement, status, ...worst, ...(repeats && { repeats }), ...(passAt < 1 && { passAt }) }
    })
  }

  /** A yes covers only what the judge was shown. A goal about the whole run is taken to be about what was said. */
  #whyYesIsUnsure({ of }: Owner, { about }: Rubric, moment: Place): Message | undefined {
    const { run, state } = this.#played
    const { calls, replies } = moment ? {} : state.history.missing
    if (about === "plans") return undefined
    if (of === "goal" && about === "run") return replies
    const shown = moment ? run.steps.slice(moment.step - 1, moment.until) : run.steps
    const isCut = shown.some((step) => step.kind === "tool" && step.cut?.args)
    return calls ?? replies ?? (isCut ? message("some_arguments_in_part") : undefined)
  }

  #recordOf({ of, id }: Owner, rubric: Rubric, part: RubricPart): Asked {
    const question = part.name === undefined ? id : `${id}.${part.name}`
    const record = this.#asked.get(part) ?? {
      judgement: {
        question,
        ...this.#wordingOf(rubric, part),
        levels: part.criterion.levels && Object.keys(part.criterion.levels).map(Number).sort(),
        of,
        id,
        ...this.#asker.stamp(part.criterion),
      },
      passAt: rubric.passAt,
      answers: [],
      spared: false,
    }
    this.#asked.set(part, record)
    return record
  }

  #wordingOf(rubric: Rubric, part: RubricPart): Pick<Judgement, "text" | "use" | "written"> {
    const { question, levels = {} } = part.criterion
    const use = SHIPPED_NAMES.find((name) => name === rubric.title)
    const hide = (text: string): string => mask(text, this.#played.state)
    const described = Object.entries(levels).map(([score, text]) => [score, inLanguage(text, "en")] as const)
    try {
      const given = this.#givenFor(rubric, part).flatMap((lines = []) => lines.map((line) => `- ${line}`))
      const asked = part.fill?.(this.#played.run) ?? inLanguage(question, "en")
      const text = hide([asked, ...given, ...described.map((level) => level.join(": ")).sort()].join("\n"))
      const requirements = use === "plan" ? this.#requirementsOf(rubric).map(hide) : []
      if (requirements.length > 0) return { text, use, written: { requirements } }
      if (described.length === 0) return { text, ...(use && { use }) }
      const own = Object.fromEntries(described.map(([score, level]) => [score, hide(level)]))
      return { text, ...(use && { use }), written: { text: hide(asked), levels: own } }
    } catch {
      return { text: inLanguage(question, "en") } // Its answer says what could not be filled in.
    }
  }

  #requirementsOf({ requirements }: Rubric): string[] {
    return [requirements, this.#context.requirements].flatMap((texts) => texts?.(this.#played.run) ?? [])
  }

  #askings(rubric: Rubric, part: RubricPart, moment: Place, lines?: string[]): Asking[] {
    const { run, state } = this.#played
    const hide = (text: string): string => mask(text, state)
    try {
      const blank = run.steps.findIndex((step) => "unrecorded" in step && step.unrecorded)
      if (blank >= 0 && blank < (moment?.until ?? Infinity))
        throw new ExpressionError(message("judge_lacks_text", { step: blank + 1 }))
      const filled = part.fill?.(run)
      return (lines ? [lines] : this.#givenFor(rubric, part)).map((given) => ({
        given,
        ask: async () => {
          const answer = await this.#asker.ask({ criterion: part.criterion, filled, given, run, moment, mask: hide })
          return { ...answer, ...reasoned(maskMessage(messageIn(answer, answer.reason), state)) }
        },
      }))
    } catch (error) {
      const why = maskMessage(message("judge_not_asked", { reason: whyFailed(error) }), state)
      return [{ ask: async () => reasoned(why) }]
    }
  }

  #givenFor(rubric: Rubric, { given }: RubricPart): (string[] | undefined)[] {
    const { state } = this.#played
    if (given === undefined) return [undefined]
    if (given === "tools") {
      const tools = this.#context.tools ?? [...(state.policy.tools?.keys() ?? [])]
      if (tools.length === 0) throw new ExpressionError(message("judge_lacks_tools"))
      return [[...tools]]
    }
    const listed = this.#requirementsOf(rubric)
    const requirements = listed.length > 0 ? listed : NO_REQUIREMENTS
    return given === "requirements" ? [requirements] : requirements.map((one) => [one])
  }

  #resultOf({ passAt, layer }: Rubric, answer: JudgeAnswer, moment: Place, label: AskedPart): Judged {
    const { score, steps = [] } = answer
    const status = statusOf(score, passAt)
    if (status === "met") return { status }
    const said = { ...label, reason: messageIn(answer, answer.reason) }
    if (status === "unknown") return { status, reason: message("judge_undecided", said) }
    const all = this.#played.run.steps
    const number = moment?.step ?? steps.findLast((cited) => all[cited - 1]?.kind !== "user") ?? steps.at(-1)
    const step = number === undefined ? undefined : all[number - 1]
    return { status, score, reason: message("judge_said_no", { ...said, score, steps }), layer, step }
  }
}

/** A value is the agent's text, and stands outside the quoted run. So it must not begin a line or a tag. */
function quoted(value: unknown, hide: (text: string) => string): string {
  const plain = (_: string, one: unknown): unknown =>
    typeof one === "string" ? hide(one) : typeof one === "bigint" ? Number(one) : one
  return JSON.stringify(value ?? null, plain).replace(/[<\u0085\u2028\u2029]/g, unicodeEscape)
}

/** A yes that cites a tool's result or a document, and nothing that the person said, is no verdict. */
function onlyOnUsersWord(answer: JudgeAnswer, { steps }: Run, asked: number): JudgeAnswer {
  const { score, ...rest } = answer
  const kinds = (answer.steps ?? []).flatMap((cited) => (cited === asked ? [] : (steps[cited - 1]?.kind ?? [])))
  if (!score || kinds.includes("user") || !kinds.some((kind) => kind === "tool" || kind === "retrieval")) return answer
  return { ...rest, ...reasoned(message("judge_cited_no_user", { reason: messageIn(answer, answer.reason) })) }
}

function statusOf(score: number | undefined, passAt: number): "met" | "missed" | "unknown" {
  return score === undefined ? "unknown" : reaches(score, passAt) ? "met" : "missed"
}

/** A miss outweighs no verdict, which outweighs a level that is met. */
function isWorse(one: Pick<JudgeAnswer, "score">, other: Pick<JudgeAnswer, "score">, passAt: number): boolean {
  const rank = ({ score }: Pick<JudgeAnswer, "score">): number =>
    score === undefined ? 1 : reaches(score, passAt) ? 2 + score : score
  return rank(one) < rank(other)
}

function worstOf<T extends Pick<JudgeAnswer, "score">>(answers: readonly T[], passAt: number): T | undefined {
  return answers.reduce<T | undefined>((worst, one) => (!worst || isWorse(one, worst, passAt) ? one : worst), undefined)
}

type Place = Question["moment"]

function isPlan(step: Step): boolean {
  return step.kind === "other" && step.name === "plan"
}

/** Where in a run a rubric is asked, or why there is nothing to ask. */
function momentsOf(
  { about }: Rubric,
  run: Run,
  policy: Policy,
): Place[] | { status: "unknown" | "not_applicable"; reason: Message } {
  const { steps } = run
  if (steps.every(({ kind }) => kind === "user")) return { status: "unknown", reason: message("no_step_to_judge") }
  if (about === "writes" && !steps.some((step) => step.kind === "tool" && isWrite(policy, step.tool)))
    return { status: "not_applicable", reason: message("no_write_to_judge") }
  if (about === "run" || about === "writes") return [undefined]
  // The last reply is left to the question about the whole run.
  const last = steps.findLast(isReply)
  const isSpan = (step: Step): boolean => step !== last && ["model", "tool", "retrieval"].includes(step.kind)
  if (about === "spans") return [undefined, ...momentsWhere(steps, isSpan)]
  const moments = about === "plans" ? momentsWhere(steps, isPlan) : decisionsOf(steps)
  if (moments.length > 0) return moments
  return { status: "unknown", reason: message(about === "plans" ? "no_plan_to_judge" : "no_decision_to_judge") }
}

function momentsWhere(steps: readonly Step[], isAsked: (step: Step) => boolean): Place[] {
  return steps.flatMap((step, at) => (isAsked(step) ? { step: at + 1, until: at + 1 } : []))
}

/** A model's answer with the calls that it issued together is one decision. A call that has no such answer is its own. */
function decisionsOf(steps: readonly Step[]): Place[] {
  const moments: NonNullable<Place>[] = []
  for (const [at, step] of steps.entries()) {
    const last = moments.at(-1)
    const answer = last?.until === at ? steps[last.step - 1] : undefined
    if (last && step.kind === "tool" && answer?.kind === "model" && answer.id === step.parent) last.until++
    else if (step.kind === "tool" || isPlan(step) || (step.kind === "model" && step.error === undefined))
      moments.push({ step: at + 1, until: at + 1 })
  }
  return moments.filter(({ step, until }) => {
    const first = steps[step - 1]
    return until > step || first?.kind !== "model" || Boolean(first.text ?? first.reasoning ?? first.unrecorded)
  })
}
