import * as z from "zod"
import { answered } from "../../labels/import-labels.ts"
import { agreementOn, queueOf, withMaskedRuns } from "../../labels/review.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { type Grade, JUDGEMENT } from "../../run/grade.ts"
import { CODED } from "../../run/run.ts"
import { labelOn } from "../../store/judge/labels.ts"
import { BadRecord } from "../../transcript/read-event.ts"
import { route } from "../route.ts"
import { givenEvaluation, givenInteger, givenName } from "./shapes.ts"
import { askedRun, refuseWithoutSteps, shownRun, storedEvaluation } from "./stored-evaluation.ts"

const person = z.string().trim().min(1).max(200).describe("The name of the person who labels.")
const agreement = z
  .array(z.object({ question: z.string().optional(), n: z.int(), latest: z.boolean() }))
  .describe("As `questions` in `calibrate --json`, with only the disagreements on runs that this person has labelled.")

export const getReviewQueue = route({
  method: "get",
  path: "/api/review",
  summary: "List the next 20 questions that a person has yet to answer, without the judge's answers",
  query: z.strictObject({
    evaluation: givenEvaluation,
    by: person.optional(),
    question: givenName,
    skip: givenInteger.min(0).default(0).describe("How many to pass over."),
  }),
  response: z.object({
    items: z.array(
      z.object({
        run: z.string(),
        question: z.string(),
        text: z.string(),
        levels: z.array(z.number()).describe("Absent for yes and no.").optional(),
        written: JUDGEMENT.shape.written,
        chinese: z
          .record(z.string(), z.string())
          .describe("The lines of a shipped question, by their English.")
          .optional(),
      }),
    ),
    questions: z.array(z.object({ id: z.string(), text: z.string() })),
    labelled: z.int(),
    remaining: z.int().describe("With those that were skipped."),
    agreement,
  }),
  thread: "analyst",
  async job({ store }, { query: review }) {
    if (review.evaluation !== undefined) refuseWithoutSteps(await storedEvaluation(store, review.evaluation))
    return queueOf(store, review)
  },
})

export const addLabel = route({
  method: "post",
  path: "/api/labels",
  summary: "Store a person's answer, and get the judge's",
  description: "It takes the place of their earlier answer to that question about that run.",
  body: z.strictObject({
    run: z.string().min(1),
    evaluation: givenEvaluation,
    question: z.string().min(1).max(100_000),
    score: z.number().min(0).max(1).describe("1 for yes and 0 for no, or a level."),
    by: person,
    note: z.string().max(100_000).optional(),
  }),
  response: z.object({
    judge: z.object({ score: z.number().optional(), reason: z.string().optional(), ...CODED }),
    agreement,
  }),
  thread: "analyst",
  async job({ store, redactor }, { body: { evaluation, run, ...posted } }) {
    const stored = await askedRun(store, run, evaluation)
    refuseWithoutSteps(stored.evaluation)
    const { result: grade } = await shownRun(store, stored)
    const { question, judgement } = checked(stored.run.id, grade, posted.question, posted.score)
    // All that is stored of a served run is redacted.
    const note = (stored.evaluation ? posted.note : posted.note && redactor.text(posted.note)) || undefined
    const label = labelOn(stored, { ...posted, question, note, kind: "person", createdAt: new Date().toISOString() })
    if (!(await store.labels.add([label]))) throw new Refusal(404, message("no_such_run"))
    const { conclusion } = (stored.evaluation && (await store.getEvaluation(stored.evaluation.id))) ?? {}
    const others = conclusion?.summary.questions?.map(({ question }) => question) ?? []
    const { score, reason, code, values, steps, model } = judgement ?? {}
    const questions = [question, ...others, ...(grade.judgements ?? []).map((one) => one.question)]
    const agreement = await withMaskedRuns(store, agreementOn(questions, await store.labels.items(), posted.by))
    return { judge: { score, reason, code, values, steps, model }, agreement }
  },
})

function checked(run: string, grade: Grade, question: string, score: number): ReturnType<typeof answered> {
  try {
    return answered(run, grade, question, score)
  } catch (error) {
    throw error instanceof BadRecord ? new Refusal(400, message("invalid_label", { reason: error.why })) : error
  }
}
