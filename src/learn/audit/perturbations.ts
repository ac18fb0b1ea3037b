import { valueAt } from "../../base/data-path.ts"
import { formatDuration } from "../../base/duration.ts"
import { groupBy } from "../../base/group-by.ts"
import { asText } from "../../base/json.ts"
import { pathText } from "../../policy/checks/diff.ts"
import { namesTool } from "../../policy/policy.ts"
import type { PerturbationDefinition } from "../../suite/perturb/definition.ts"
import { type Setup, setUp } from "../../suite/trial/set-up.ts"
import { slug } from "../suggest/usual-rules.ts"
import type { Effects } from "./effects.ts"
import type { Finding } from "./finding.ts"
import type { Lever } from "./mutate.ts"
import { mentions, readsBefore, specimenOf, subjectOf } from "./specimen.ts"
import { isPassing, type Tried } from "./trials.ts"

interface Start {
  case: string
  isVariant: boolean
  setup: Setup
}

function proposal(perturbation: PerturbationDefinition, matters: boolean, message: string): Finding {
  const id = `perturb:${perturbation.id}`
  return { id, kind: "perturbation", weight: matters ? "matters" : "minor", message, perturbation: { ...perturbation } }
}

/** Perturbations that would put the rules to the test, and that the suite lacks. */
export async function missingPerturbations(
  effects: Effects,
  real: readonly Tried[],
  levers: readonly Lever[],
): Promise<Finding[]> {
  const slots = [...new Set(real.map(({ slot }) => slot))]
  const starts: Start[] = []
  for (const slot of slots)
    starts.push({ case: slot.case.id, isVariant: Boolean(slot.perturbation), setup: await setUp(effects.suite, slot) })
  const byField = groupBy(levers, ({ rule, path }) => JSON.stringify([rule, path[1], path.at(-1)]))
  const findings = [
    ...[...byField.values()].filter((alike) => !isVaried(alike, starts)).map(([lever]) => setting(lever)),
    ...aboutLookups(effects, real, starts),
  ]
  const taken = new Set(slots.map(({ perturbation }) => perturbation?.id))
  for (const { perturbation = {} } of findings) if (taken.has(String(perturbation.id))) perturbation.id += "-2"
  return findings
}

/** Whether a perturbation changes the value, or a case is about a thing with a value under which no run wrote. */
function isVaried(alike: readonly Lever[], starts: readonly Start[]): boolean {
  const usual = new Set<unknown>(alike.map(({ value }) => value))
  const { path } = alike[0] as Lever
  return starts.some(({ case: name, isVariant, setup }) => {
    if (isVariant && alike.some((one) => one.case === name && valueAt(setup, one.path) !== one.value)) return true
    if (path[0] === "context") return !usual.has(valueAt(setup, path))
    const asked = asText([setup.turns, setup.vars, setup.user])
    const things = valueAt(setup, path.slice(0, -2))
    return Object.entries(things ?? {}).some(([key, thing]) => {
      const value = valueAt(thing, path.slice(-1))
      const id = Array.isArray(things) ? asText(Object.values(thing ?? {})[0]) : key
      return value !== undefined && !usual.has(value) && asked.includes(id)
    })
  })
}

function setting({ case: name, rule, path, other }: Lever): Finding {
  const field = path.at(-1) ?? ""
  const id = `${other === false ? "not" : "other"}-${slug(field)}`
  return proposal(
    { id, cases: name, set: { [pathText(path)]: other } },
    true,
    `The rule "${rule}" reads \`${field}\`, and no case or perturbation gives it a value that forbids the write.`,
  )
}

/** For the lookup behind a write that a fact learns from: it fails, it grows old, and its id is another. */
function aboutLookups(effects: Effects, real: readonly Tried[], starts: readonly Start[]): Finding[] {
  const { wholePolicy, tools } = effects.suite
  const sources = [...wholePolicy.facts.values()].flatMap((fact) => (fact.keyed ? fact.sources : []))
  const setups = starts.map(({ setup }) => setup)
  for (const { run } of real.filter((one) => isPassing(one) && one.run.variant === undefined)) {
    const specimen = specimenOf(run, effects)
    for (const write of specimen.writes) {
      const id = subjectOf(write, specimen)?.id ?? ""
      const teaches = (tool: string): typeof sources => sources.filter(({ from }) => namesTool(from, tool))
      const { tool = "" } =
        readsBefore(write, specimen).find((read) => mentions(read, id) && teaches(read.tool).length > 0) ?? {}
      if (!tools.has(tool)) continue
      const cases = run.case
      const expires = teaches(tool).find((source) => source.expires?.unit === "ms")?.expires
      const isTimed = setups.some(({ effects, turns }) => effects.age || turns.some(({ after }) => after))
      const isFaulted = setups.some(
        ({ effects: { fault } }) =>
          fault && (fault.tool === "*" || (tools.has(fault.tool) && !effects.isWrite(fault.tool))),
      )
      return [
        !isFaulted &&
          proposal(
            { id: `${slug(tool)}-fails`, cases, fault: { tool, error: 503 } },
            false,
            `No perturbation makes a lookup fail, to see whether ${write.tool} goes ahead anyway.`,
          ),
        expires &&
          !isTimed &&
          proposal(
            { id: `${slug(tool)}-grows-old`, cases, age: { tool, by: formatDuration(2 * expires.after) } },
            true,
            `What ${tool} teaches expires, and no case or perturbation lets time pass.`,
          ),
        !setups.some(({ renames }) => renames) &&
          /\w/.test(id) &&
          proposal(
            { id: "other-ids", cases, rename: [id] },
            false,
            "No perturbation renames ids, so an agent may know them by heart.",
          ),
      ].filter((one) => typeof one === "object")
    }
  }
  return []
}
