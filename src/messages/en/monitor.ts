import { formatDuration, HOUR } from "../../base/duration.ts"
import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { count, percent } from "../figures.ts"
import { maybeMeant } from "./phrases.ts"

type Share = { hits: number; runs: number }
type Rise = { signal: keyof typeof AMONG; hours: number; recent: Share }
type Group = { by: string; group: string }
type Stuck = { days: number; series: Message; recent: Share; others: Share }
type Fields = { fields: { path: string; type: string }[]; more: number }
type Others = { nearest?: string; known: string[] }

const NO_JUDGE = "No judge is asked while a policy is tried."

const AMONG = {
  lucky_passes: "scored runs were lucky passes",
  rule_violations: "the runs to which it applied broke it",
  tool_failures: "the runs that called it saw it fail",
  failure_mode: "all runs went wrong in this way",
}

const FIGURES = {
  cleanPass: "clean pass",
  luckyPass: "lucky pass",
  outcomeRight: "outcome right",
  brokeRule: "broke a rule",
  toolFailed: "a tool failed",
  thumbsDown: "thumbs-down",
  meanCost: "mean cost",
  medianLatency: "median latency",
  p95Latency: "p95 latency",
}

const ENDED = { recovered: "Recovered", lapsed: "No longer followed", superseded: "Superseded" }

const share = ({ hits, runs }: Share): string => `${percent(runs && hits / runs)} (${count(hits)} of ${count(runs)})`
const mean = ({ hits, runs }: Share): string => `${(runs && hits / runs).toFixed(2)} over ${plural(runs, "run")}`

const lately = ({ signal, hours, recent }: Rise): string =>
  `In the last ${formatDuration(hours * HOUR)}, ${share(recent)} of ${AMONG[signal]}`

const stuck = ({ days, series, recent, others }: Stuck, text: Text): string =>
  `For ${plural(days, "day")}, its mean score for ${text(series)} is ${mean(recent)}, against ${mean(others)} for the others.`

const fieldList = (lead: string, { fields, more }: Fields): string =>
  fields.length === 0
    ? ""
    : `${lead}: ${fields.map(({ path, type }) => `${path} (${type})`).join(", ")}${more ? ` and ${more} more` : ""}. `

const instead = ({ nearest, known }: Others): string =>
  maybeMeant(nearest) || (known.length === 0 ? "" : ` Choose from: ${known.join(", ")}.`)

/** Incidents and alerts, the names of what is measured, and the preview of a policy. */
export const MONITOR = {
  judge_series: ({ question, model, version }: { question: string; model: string; version: string }) =>
    `${question} (${model}, version ${version})`,
  outcome_series: () => "outcome",
  group_figure: ({ figure }: { figure: keyof typeof FIGURES }) => FIGURES[figure],

  lucky_passes_up: () => "Lucky passes are up",
  rule_violations_up: ({ rule }: { rule: string }) => `Violations of the rule "${rule}" are up`,
  tool_failures_up: ({ tool }: { tool: string }) => `Failures of the tool "${tool}" are up`,
  failure_mode_new: ({ name }: { name: Message }, text: Text) => `A new failure mode: ${text(name)}`,
  failure_mode_up: ({ name }: { name: Message }, text: Text) => `A failure mode is up: ${text(name)}`,
  mode_named_by_judge: ({ mode }: { mode: string }) => `${mode}, which a judge named`,
  share_rose: (rise: Rise & { before: Share }) => `${lately(rise)}, against ${share(rise.before)} in the week before.`,
  share_over_limit: (rise: Rise & { limit: number }) => `${lately(rise)}, over the limit of ${percent(rise.limit)}.`,
  share_high_from_start: (rise: Rise) => `${lately(rise)}, with no history to compare.`,
  share_recovered: (rise: Rise) => `${lately(rise)}.`,

  half_right_up: ({ series }: { series: Message }, text: Text) => `Half-right scores of ${text(series)} are up`,
  half_right_rose: ({ days, recent, before }: { days: number; recent: Share; before: Share }) =>
    `They are ${share(recent)} over ${days} days, against ${share(before)} in the week before this one. Users may be asking for something near to what the agent knows.`,
  half_right_recovered: ({ recent }: { recent: Share }) => `They are ${share(recent)} this week.`,

  group_fell_to_zero: ({ by, group }: Group) => `The group ${by}=${group} has fallen to zero`,
  group_stays_at_zero: ({ by, group }: Group) => `Possible gap in the product: the group ${by}=${group} stays at zero`,
  group_worked_before: (one: Stuck & { before: Share }, text: Text) =>
    `${stuck(one, text)} Before that it was ${mean(one.before)}.`,
  group_never_worked: (one: Stuck, text: Text) =>
    `${stuck(one, text)} It is not known to have worked, so the product may not cover it, as with a new intent that has no data. Read the examples before you change the prompt.`,
  group_recovered: ({ recent }: { recent: Share }) => `Its mean score is now ${mean(recent)}.`,

  result_shape_changed: ({ tool }: { tool: string }) => `The results of the tool "${tool}" changed shape`,
  result_fields_changed: ({ lost, added }: { lost: Fields; added: Fields }) =>
    `${fieldList("Now missing", lost)}${fieldList("New", added)}Give the tool a \`returns\` in the policy, and a result that does not fit counts as a failure.`,
  result_shape_declared: () => "The policy now says what it `returns`.",
  result_shape_restored: () => "They have their earlier shape again.",

  telemetry_silent: ({ service }: { service: string }) => `Telemetry${service && ` from "${service}"`} has gone silent`,
  no_run_arrived: ({ milliseconds, usual }: { milliseconds: number; usual: number }) =>
    `No run has arrived for ${formatDuration(milliseconds)}, in which there would usually be about ${plural(usual, "run")}. The examples are its last runs.`,
  telemetry_resumed: () => "Runs are arriving again.",
  judging_silent: () => "Judging has gone silent",
  no_run_judged: ({ runs, milliseconds, fault }: { runs: number; milliseconds: number; fault?: Message }, text: Text) =>
    `${plural(runs, "run")} went to the judge in the last ${formatDuration(milliseconds)}, and none was judged. ${fault ? `For the latest: ${text(fault)}` : "They are still queued."}`,
  judging_resumed: () => "Runs are being judged again.",

  incident_ended: ({ status, title }: { status: keyof typeof ENDED; title: Message }, text: Text) =>
    `${ENDED[status]}: ${text(title)}`,
  incident_worsened: () => "It got worse.",
  incident_lapsed: () =>
    "It has given no new sign for two weeks, and was not seen to recover. It may be the usual state by now.",
  incident_unknown: ({ signal, subject }: { signal: string; subject: string }) =>
    `An incident of ${signal} ${subject}`.trim(),
  incident_damaged: () => "Its record is damaged in the store.",

  alert: (one: { project?: string; headline: Message; detail: Message; examples: string[] }, text: Text): string =>
    [
      `nofluke${one.project ? ` (${one.project})` : ""}: ${text(one.headline)}`,
      text(one.detail),
      ...(one.examples.length > 0 ? ["Examples:", ...one.examples] : []),
    ].join("\n"),
  alert_undelivered: (one: { destination: string; givenUp: boolean; why: Message }, text: Text) =>
    `A message for ${one.destination} was not delivered, and is ${one.givenUp ? "given up" : "tried again"}: ${text(one.why)}`,
  alert_refused: ({ httpStatus, body }: { httpStatus: number; body: string }) => `HTTP ${httpStatus} ${body}`.trim(),
  alert_refused_in_body: ({ httpStatus, body }: { httpStatus: number; body: string }) =>
    `HTTP ${httpStatus}, but the answer was not a success: ${body}`,
  alert_partly_rejected: ({ body }: { body: string }) => `some were rejected: ${body}`,
  alert_unanswered: ({ milliseconds }: { milliseconds: number }) =>
    `no answer came within ${formatDuration(milliseconds)}`,
  alert_damaged: () => "A message is damaged in the store.",

  groups_too_many: ({ by, most }: { by: string; most: number }) =>
    `"${by}" has over ${most} values. Compare by another attribute, or over less time.`,
  attribute_unseen: ({ by, ...others }: { by: string } & Others) =>
    `No run of this time has the attribute "${by}".${instead(others)}`,
  group_unseen: ({ by, group, ...others }: Group & Others) =>
    `No run of this time has the ${by} "${group}".${instead(others)}`,

  policy_empty: () => "The policy is empty. It has `rules`, and may have `tools` and `facts`.",
  policy_too_deep: () => "The policy is nested too deeply.",
  preview_asks_no_judge: () => NO_JUDGE,
  preview_keeps_rule: ({ rule }: { rule: string }) =>
    `The rule "${rule}" is not in the policy's file, so it keeps its stored results.`,
  preview_limit_unread: ({ runs }: { runs: number }) =>
    `the preview had time to count the calls of only ${runs} of the stored runs, and \`nofluke grade\` counts them all`,
  preview_leaves_rule: ({ rule }: { rule: string }) =>
    `The rule "${rule}" is new or edited, so it is undecided. ${NO_JUDGE}`,
} satisfies Entries
