import { plural } from "../../base/wording.ts"
import { bilingual, sayOf } from "../../messages/language.ts"
import { printableLine } from "../../report/printable.ts"
import { padStart } from "../../report/terminal/wrap.ts"
import type { PlaybackCounts } from "../../suite/playback/playback.ts"
import type { Faults, RunChangeKind } from "./change.ts"
import type { Replayed, ReplayedRun } from "./replay.ts"

const w = bilingual({
  headings: [
    { worse: "Worse", undecided: "Undecided", better: "Better", same: "The same" },
    { worse: "变差", undecided: "无法判定", better: "变好", same: "不变" },
  ],
  sides: [
    { before: "before", after: "after" },
    { before: "回放前", after: "回放后" },
  ],
  compared: [
    (compared: number) => `of the ${plural(compared, "run")} that could be compared`,
    (compared) => `共 ${compared} 次可比较的运行`,
  ],
  faulty: ["had any fault", "存在问题"],
  endedEarly: ["ended early", "提前结束"],
  broke: [(id: string) => `broke ${id}`, (id) => `违反 ${id}`],
  missed: [(id: string) => `missed ${id}`, (id) => `未达成 ${id}`],
  opening: [
    (agent: string, { runs, worse, better, same, undecided, diverged }: ReplaySummary) =>
      `Replayed ${plural(runs, "run")} to "${agent}": ${worse} worse, ${better} better, ${same} the same, ${undecided} undecided${diverged > 0 ? ` (${diverged} diverged)` : ""}.`,
    (agent, { runs, worse, better, same, undecided, diverged }) =>
      `已向“${agent}”回放 ${runs} 次运行：${worse} 次变差，${better} 次变好，${same} 次不变，${undecided} 次无法判定${diverged > 0 ? `（${diverged} 次偏离记录）` : ""}。`,
  ],
  more: [
    (more: number) => `  And ${more} more. --all lists them.`,
    (more) => `  另有 ${more} 次。加上 --all 可全部列出。`,
  ],
  stillWrong: ["Still wrong", "仍有问题"],
  calls: [
    (calls: ReplaySummary["calls"]) =>
      `Calls: ${calls.recorded} from the record, ${calls.repeated} repeated from it, ${calls.stubbed} by stubs, ${calls.suite} by the suite's tools${calls.assumed ? `, ${calls.assumed} assumed` : ""}.`,
    (calls) =>
      `工具调用：${calls.recorded} 次取自记录，${calls.repeated} 次重复使用记录，${calls.stubbed} 次由桩数据应答，${calls.suite} 次由测试集的工具应答${calls.assumed ? `，${calls.assumed} 次为假定的结果` : ""}。`,
  ],
  ownTools: ["A replay cannot stop an agent that calls tools of its own.", "如果智能体调用自带的工具，回放无法阻止。"],
  candidate: [
    (evaluation: string) => `The candidate's runs: nofluke show ${evaluation}`,
    (evaluation) => `查看回放产生的运行：nofluke show ${evaluation}`,
  ],
  ofCase: [(name: string) => ` (case ${name})`, (name) => `（用例 ${name}）`],
  comma: [", ", "，"],
})

type Pair = { before: number; after: number }

interface ReplaySummary extends Record<RunChangeKind, number> {
  runs: number
  diverged: number
  /** The runs that the pairs below count: a run that was cut short would flatter the candidate. */
  compared: number
  /** Runs with any fault. */
  faulty: Pair
  endedEarly: Pair
  /** Runs that broke each rule, and that missed each goal. */
  rules: ({ id: string } & Pair)[]
  goals: ({ id: string } & Pair)[]
  calls: Omit<PlaybackCounts, "diverged">
}

export function summariseReplay(runs: readonly ReplayedRun[]): ReplaySummary {
  const count = (kind: RunChangeKind): number => runs.filter(({ change }) => change === kind).length
  const compared = runs.filter(({ change, calls }) => change !== "undecided" && !calls?.diverged)
  const pair = (holds: (faults: Faults) => boolean): Pair => ({
    before: compared.filter(({ before }) => before && holds(before)).length,
    after: compared.filter(({ after }) => after && holds(after)).length,
  })
  const byId = (list: "broken" | "missed"): ({ id: string } & Pair)[] => {
    const ids = new Set(compared.flatMap(({ before, after }) => [...(before?.[list] ?? []), ...(after?.[list] ?? [])]))
    return [...ids].map((id) => ({ id, ...pair((faults) => faults[list].includes(id)) }))
  }
  const total = (how: keyof ReplaySummary["calls"]): number =>
    runs.reduce((sum, { calls }) => sum + (calls?.[how] ?? 0), 0)
  return {
    runs: runs.length,
    worse: count("worse"),
    better: count("better"),
    same: count("same"),
    undecided: count("undecided"),
    diverged: runs.filter(({ calls }) => calls?.diverged).length,
    compared: compared.length,
    faulty: pair(({ broken, missed, error }) => broken.length + missed.length > 0 || error !== undefined),
    endedEarly: pair(({ error }) => error !== undefined),
    rules: byId("broken"),
    goals: byId("missed"),
    calls: {
      recorded: total("recorded"),
      repeated: total("repeated"),
      stubbed: total("stubbed"),
      suite: total("suite"),
      assumed: total("assumed"),
      own: total("own"),
    },
  }
}

const RUNS_LISTED = 10

/** Lines are never shortened or wrapped, so that a stub can be copied from them. */
export function replayReport(
  agent: string,
  { evaluation, runs }: Replayed,
  summary: ReplaySummary,
  all = false,
): string {
  const { compared, endedEarly, calls } = summary
  const row = ({ before, after }: Record<keyof Pair, number | string>, what: string): string =>
    `${padStart(String(before), 8)}${padStart(String(after), 7)}  ${what}`
  const table = [
    row(w.sides, w.compared(compared)),
    row(summary.faulty, w.faulty),
    ...(endedEarly.before + endedEarly.after > 0 ? [row(endedEarly, w.endedEarly)] : []),
    ...summary.rules.map((rule) => row(rule, w.broke(rule.id))),
    ...summary.goals.map((goal) => row(goal, w.missed(goal.id))),
  ]
  const lines = [
    w.opening(agent, summary),
    ...(compared > 0 ? ["", ...table] : []),
    ...Object.entries(w.headings).flatMap(([kind, heading]) => {
      const those = runs.filter(
        ({ change, after }) => change === kind && (all || kind !== "same" || faultsText(after) !== ""),
      )
      const shown = all ? those : those.slice(0, RUNS_LISTED)
      const rest = shown.length < those.length ? [w.more(those.length - shown.length)] : []
      return those.length === 0
        ? []
        : ["", kind === "same" && !all ? w.stillWrong : heading, ...shown.flatMap(runLines), ...rest]
    }),
    "",
    w.calls(calls),
    w.ownTools,
    ...(evaluation ? [w.candidate(evaluation)] : []),
  ]
  return lines.map((line) => `${printableLine(line)}\n`).join("")
}

function runLines(run: ReplayedRun): string[] {
  const { id, case: name, change, why, after, divergence } = run
  const text = why === undefined ? (change === "same" ? faultsText(after) : "") : sayOf(run, why)
  return [
    `  ${id}${name ? w.ofCase(name) : ""}  ${text.replace(/\s*\n\s*/g, " ")}`.trimEnd(),
    ...(divergence && run.divergenceDetails?.code !== run.code
      ? [`    ${sayOf(run.divergenceDetails, divergence)}`]
      : []),
  ]
}

function faultsText({ broken, missed, error }: Faults = { broken: [], missed: [] }): string {
  return [
    ...broken.map((id) => w.broke(id)),
    ...missed.map((id) => w.missed(id)),
    ...(error ? [w.endedEarly] : []),
  ].join(w.comma)
}
