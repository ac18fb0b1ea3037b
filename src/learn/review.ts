import type { QuestionCalibration } from "../grade/judging/calibration.ts"
import type { Judgement } from "../grade/judging/question.ts"

export interface Queue {
  items: { run: string; evaluation?: string; question: string; text: string; levels?: number[] }[]
  questions: { id: string; text: string }[]
  /** How many the person has answered, and has yet to. */
  labelled: number
  remaining?: number
  agreement: QuestionCalibration[]
}

export interface Labelled {
  judge: Partial<Pick<Judgement, "score" | "reason" | "steps" | "model">>
  agreement: QuestionCalibration[]
}
