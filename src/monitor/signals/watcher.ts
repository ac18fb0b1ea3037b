import { randomBytes } from "node:crypto"
import { DAY, HOUR, parseDuration } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import { message, text, worded } from "../../messages/message.ts"
import type { Incident } from "../../store/alerts/incidents.ts"
import type { Outgoing } from "../../store/alerts/outbox.ts"
import { SCORES } from "../alerts/destination.ts"
import { HISTORY_HOURS, HourlyCounts, lastHours } from "../measures/history.ts"
import type { Monitor } from "../monitor.ts"
import type { Detection, Detector } from "./detector.ts"
import { risingModes } from "./modes.ts"
import { resultShapes } from "./result-shapes.ts"
import { halfRight, rises } from "./rises.ts"
import { silentJudge, silentTelemetry } from "./silence.ts"
import { stuckGroups } from "./stuck-groups.ts"

const EXAMPLES = 5

/** The settings of a signal that is on, as a list of one. */
function ifOn<Settings extends object>(written: Settings | boolean | undefined): Partial<Settings>[] {
  return written === false ? [] : [typeof written === "object" ? written : {}]
}

function endedBy(ending: Message, was: Incident, status: Incident["status"], now: number): Incident {
  return { ...was, status, ending: text(ending), endingDetails: ending, endedAt: now }
}

/** Opens an incident when a signal first holds, and ends it on evidence that it is over. */
export class Watcher {
  readonly history: HourlyCounts
  readonly #monitor: Monitor

  constructor(monitor: Monitor) {
    const attributes = ifOn(monitor.settings.signals?.stuck).flatMap(({ by = "intent" }) => by)
    this.history = new HourlyCounts(monitor.store.measures, attributes)
    this.#monitor = monitor
  }

  /** Gives the incidents that it opened or ended. */
  async check(now: number): Promise<Incident[]> {
    const { incidents } = this.#monitor.store
    const open = new Map((await incidents.open()).map((one) => [`${one.signal} ${one.subject}`, one]))
    const detectors = await this.#detect(now, open)
    const news: Incident[] = []
    for (const { signal, detections } of detectors) {
      for (const { examples, supersedes, title, detail, ...detection } of detections) {
        const was = open.get(`${signal} ${detection.subject}`)
        open.delete(`${signal} ${detection.subject}`)
        if (was && !supersedes?.(was, (now - was.openedAt) / HOUR)) {
          if (now - was.seenAt >= DAY) await incidents.change(was, { ...was, seenAt: now }, [])
          continue
        }
        const ended = was && endedBy(message("incident_worsened"), was, "superseded", now)
        const incident: Incident = {
          id: randomBytes(8).toString("hex"),
          signal,
          status: "open",
          ...detection,
          title: text(title),
          titleDetails: title,
          ...worded(detail),
          before: was?.before ?? detection.before,
          examples: await this.#examples(examples, now),
          openedAt: now,
          seenAt: now,
        }
        if (await incidents.begin(incident, this.#alerts(incident), ended && [was, ended, this.#alerts(ended)]))
          news.push(...(ended ? [ended] : []), incident)
      }
    }
    for (const was of open.values()) {
      const recovery = detectors.find(({ signal }) => signal === was.signal)?.recovery(was)
      if (!recovery && now - was.seenAt < HISTORY_HOURS * HOUR) continue
      const ended = endedBy(recovery ?? message("incident_lapsed"), was, recovery ? "recovered" : "lapsed", now)
      if (await incidents.change(was, ended, this.#alerts(ended))) news.push(ended)
    }
    return news
  }

  async #detect(now: number, open: ReadonlyMap<string, Incident>): Promise<Detector[]> {
    const { settings, store, plan, policy } = this.#monitor
    const { signals = {} } = settings
    const hours = parseDuration(signals.window ?? "1d") / HOUR
    const past = await this.history.at(now)
    const others = await Promise.all([
      ...ifOn(signals.stuck).map((own) => stuckGroups(past, own)),
      ...ifOn(signals.halfRight).map((own) => halfRight(past, own)),
      ...ifOn(signals.luckyPasses).map((own) => rises("lucky_passes", past, hours, own)),
      ...ifOn(signals.rules).map((own) => rises("rule_violations", past, hours, own)),
      ...ifOn(signals.toolFailures).map((own) => rises("tool_failures", past, hours, own)),
      ...ifOn(signals.shapes).map((own) => resultShapes(past, hours, policy, own)),
      ...ifOn(signals.silence).map((own) => silentTelemetry(past, store.measures, now, own)),
      ...ifOn(plan ? signals.silence : false).map((own) => silentJudge(store.judgeJobs, now, own)),
    ])
    const isReported = (signal: Incident["signal"], subject: string): boolean =>
      open.has(`${signal} ${subject}`) ||
      others.some((one) => one.signal === signal && one.detections.some((found) => found.subject === subject))
    return [...others, ...ifOn(signals.modes).map((own) => risingModes(past, hours, isReported, own))]
  }

  async #examples({ hours, shows }: Detection["examples"], now: number): Promise<string[]> {
    const ids: string[] = []
    for await (const page of this.#monitor.store.measures.within(lastHours(hours, now))) {
      ids.push(...page.filter(shows).map(({ id }) => id))
      if (ids.length >= EXAMPLES) break
    }
    return ids.slice(0, EXAMPLES)
  }

  #alerts(message: Incident): Outgoing[] {
    const { destinations = [] } = this.#monitor.settings
    return destinations.flatMap(({ name }) => (name === SCORES ? [] : { destination: name, message }))
  }
}
