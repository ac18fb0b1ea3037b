import type { Translation } from "../../base/message.ts"
import type { EN } from "../en/index.ts"
import { AGENTS } from "./agents.ts"
import { API } from "./api.ts"
import { AUDIT } from "./audit.ts"
import { CAUSES } from "./causes.ts"
import { CHANGES } from "./changes.ts"
import { CHECKS } from "./checks.ts"
import { CONSENT } from "./consent.ts"
import { DOUBTS } from "./doubts.ts"
import { GATE_REASONS, WARNINGS } from "./evaluation.ts"
import { EXPRESSIONS } from "./expressions.ts"
import { FINDINGS } from "./findings.ts"
import { GAPS } from "./gaps.ts"
import { OUTCOMES } from "./grade.ts"
import { JUDGING } from "./judge.ts"
import { LIMITS } from "./limits.ts"
import { MISTAKES } from "./mistakes.ts"
import { MONITOR } from "./monitor.ts"
import { OTLP } from "./otlp.ts"
import { RECORDS } from "./records.ts"
import { REGRESSIONS } from "./regressions.ts"
import { SERVED_RUNS } from "./served.ts"
import { SIGNS } from "./signs.ts"
import { TRIALS } from "./trials.ts"
import { WORLDS } from "./worlds.ts"

export const ZH: Translation<typeof EN> = {
  text: ({ text }) => text,
  ...FINDINGS,
  ...DOUBTS,
  ...CONSENT,
  ...EXPRESSIONS,
  ...CHECKS,
  ...LIMITS,
  ...MISTAKES,
  ...AUDIT,
  ...OUTCOMES,
  ...CAUSES,
  ...SIGNS,
  ...GATE_REASONS,
  ...WARNINGS,
  ...JUDGING,
  ...RECORDS,
  ...OTLP,
  ...GAPS,
  ...TRIALS,
  ...WORLDS,
  ...CHANGES,
  ...AGENTS,
  ...REGRESSIONS,
  ...MONITOR,
  ...SERVED_RUNS,
  ...API,
}
