// The types of the API's answers, beside those in run/. The app imports nothing else of the server's.

export type { PolicySource } from "../config/policy-file.ts"
export type { History } from "../evaluation/history.ts"
export type {
  CaseChange,
  ChangeKind,
  Comparison,
  Conclusion,
  Evaluation,
  Fragile,
  Gate,
  Mode,
  ModeChange,
  RuleSummary,
  Summary,
} from "../grade/evaluation.ts"
export type { QuestionCalibration } from "../judge/calibration.ts"
export type { Labelled, Queue } from "../labels/review.ts"
export type { ServedModes } from "../monitor/measures/modes.ts"
export type { TrendBucket, Trends } from "../monitor/measures/trends.ts"
export type { JudgeOverview } from "../monitor/overview.ts"
export type { Preview, PreviewedRun } from "../monitor/preview/preview.ts"
export type { GroupComparison, GroupFigure } from "../report/groups.ts"
export type { Overview } from "../report/incidents.ts"
export type {
  ComparisonDocument,
  EvaluationHeading,
  EvaluationList,
  HistoryEntry,
  RowPage,
  RunRow,
} from "../report/pages/documents.ts"
export type { RunDocument } from "../report/run-document.ts"
export type { Incident } from "../store/alerts/incidents.ts"
export type { FilterValues } from "../store/runs/filter-values.ts"
export type { RunCount, RunSummary } from "../store/runs/graded-run.ts"
export type { PromotedCase } from "./routes/promote.ts"
