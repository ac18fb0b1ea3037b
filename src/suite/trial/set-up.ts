import { parsePath, setAt, valueAt } from "../../base/data-path.ts"
import { InputError } from "../../base/errors.ts"
import { asText, canonicalJson, copyJson, isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { nearest } from "../../base/wording.ts"
import { seededRandom } from "../../config/fingerprint.ts"
import { errorMessage, errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"
import type { RunResult } from "../../run/grade.ts"
import { caseShape } from "../definition.ts"
import type { Changes, Perturbation, PerturbationDefinition } from "../perturbation.ts"
import type { Case, Scenario, Suite, Turn } from "../suite.ts"
import { functionEffects, laterEffects, setEffects } from "./effects.ts"

/** Names one trial. */
export interface Slot {
  case: Case
  perturbation?: Perturbation
  trial: number
  retest?: RunResult["retest"]
}

/** A trial's own copy of everything, with its perturbation applied as far as it can be before the start. */
export interface Setup extends Scenario {
  world: Record<string, unknown>
  turns: (Turn & { changes?: Changes })[]
  /** The parts of the perturbation that act during the run. */
  effects: Pick<PerturbationDefinition, "fault" | "nest" | "inject" | "age">
  whileAging: Changes
  renames?: Record<string, string>
  /** What the perturbation does, apart from renaming. */
  described?: Message[]
  /** Whether the perturbation has changed anything so far. */
  changed: boolean
  /** The seed without the perturbation, where that changed nothing else. A real world's set-up may ignore the change. */
  plainSeed?: object
}

/** Throws an `InputError` whose message goes on from the name of the case or the perturbation. */
export async function setUp(suite: Suite, slot: Slot): Promise<Setup> {
  const { scenario } = slot.case
  const copy = JSON.parse(JSON.stringify({ ...scenario, world: { ...suite.world, ...scenario.world } }))
  const setup: Setup = Object.assign(copy, { effects: {}, whileAging: [], changed: false })
  if (!slot.perturbation) return withVars(setup)
  const random = seededRandom([suite.settings.seed, slot.case.id, slot.perturbation.id, slot.trial])
  try {
    const plain = suite.realWorld && copyJson(setup)
    await perturb(setup, slot, slot.perturbation, random)
    if (plain) fitToRealWorld(suite, setup, plain)
    return setup
  } catch (error) {
    if (error instanceof InputError) throw error
    throw errorWith(InputError, message("perturbation_threw", { error: errorMessage(error) }), { cause: error })
  }
}

async function perturb(setup: Setup, slot: Slot, perturbation: Perturbation, random: () => number): Promise<void> {
  const scope = (): object => ({ vars: setup.vars, context: setup.context, before: setup.world })
  const set = perturbation.set(scope())
  const described = setEffects(set)
  for (const [written, value] of set) {
    const path = written.join() === "input" ? ["turns", "0", "say"] : written
    if (path.join() !== "confirm") requirePath(setup, path, written, ["world", "vars", "context", "input", "confirm"])
    else if (!caseShape.shape.confirm.safeParse(value).success) refuse(message("perturbation_bad_confirm", { value }))
    setup.changed ||= canonicalJson(valueAt(setup, path)) !== canonicalJson(value)
    setAt(setup, path, path === written ? value : asText(value))
  }
  withVars(setup)

  const definition = perturbation.definition(scope())
  const { rename, changeMind, apply, fault, nest, inject, age } = definition
  if (apply) {
    const { world, vars, context, turns } = setup
    const said = turns.map(({ say }) => say)
    const draft = { case: slot.case.id, trial: slot.trial, world, vars, context, turns: said, random }
    const was = canonicalJson(draft)
    await apply(draft)
    const now = canonicalJson(draft)
    setup.changed ||= now !== was
    described.push(...functionEffects(JSON.parse(was), JSON.parse(now)))
    Object.assign(setup, copyJson({ world: draft.world, vars: draft.vars, context: draft.context }))
    setup.turns = draft.turns.map((say, at) => ({ ...turns[at], say: asText(say) }))
  }

  const later = (changes: Changes): Changes => {
    for (const [path] of changes) requirePath(setup, path, path, ["world", "vars"])
    return changes
  }
  const onChangeOfMind = later(perturbation.onChangeOfMind(scope()))
  if (changeMind) {
    const { say, after = 1 } = changeMind
    if (after > setup.turns.length) refuse(message("perturbation_lacks_turn", { turn: after }))
    setup.turns.splice(after, 0, { say: asText(say), changes: onChangeOfMind })
  }
  setup.whileAging = later(perturbation.whileAging(scope()))
  setup.effects = { fault, nest, inject, age }
  if (rename !== undefined) setup.renames = renamesOf(rename, JSON.stringify(setup), random)
  setup.described = [...described, ...laterEffects(definition, setup.whileAging, onChangeOfMind)]
}

function fitToRealWorld({ realWorld, tools }: Suite, setup: Setup, plain: Setup): void {
  if (!realWorld?.change && laterChanges(setup).some(([[root]]) => root === "world"))
    refuse(message("perturbation_needs_change"))
  if (setup.renames && tools.size === 0 && !setup.recording) refuse(message("perturbation_rename_needs_tools"))
  const told = ({ vars, context, turns, confirm }: Setup): string => canonicalJson([vars, context, turns, confirm])
  if (setup.changed && told(withVars(plain)) === told(setup)) setup.plainSeed = plain.world
}

/** What the perturbation sets during the trial. */
export function laterChanges({ whileAging, turns }: Setup): Changes {
  return [...whileAging, ...turns.flatMap(({ changes = [] }) => changes)]
}

function refuse(why: Message): never {
  throw errorWith(InputError, why)
}

/** A misspelt path would add a key that nothing reads, and the variant would pass for no reason. */
function requirePath(setup: Setup, path: string[], written: string[], roots: string[]): void {
  if (!roots.includes(written[0] ?? "")) refuse(message("perturbation_bad_root", { path: written.join("."), roots }))
  const missing = path.findIndex((_, at) => valueAt(setup, path.slice(0, at + 1)) === undefined)
  if (missing < 0) return
  const holder = valueAt(setup, path.slice(0, missing))
  const keys = isRecord(holder) ? Object.keys(holder) : []
  const offered = { nearest: nearest(path[missing] ?? "", keys.slice(0, 1000)), choices: keys.slice(0, 100) }
  refuse(message("perturbation_bad_path", { path: written.join("."), ...offered }))
}

/**
 * Fills `{{ vars.NAME }}`, and `{{ NAME }}` for a var that exists, into what the user says. Other braces stay text,
 * since a case may well test an agent on a template.
 */
function withVars(setup: Setup): Setup {
  const fill = (text: string): string =>
    text.replace(/\{\{\s*(vars\.)?([^{}\s]+)\s*\}\}/g, (whole, explicit: string | undefined, name: string) => {
      const value = valueAt(setup.vars, parsePath(name))
      if (value !== undefined) return asText(value)
      if (!explicit) return whole
      const choices = Object.keys(setup.vars)
      refuse(message("placeholder_without_var", { placeholder: whole, nearest: nearest(name, choices), choices }))
    })
  for (const turn of setup.turns) if (!turn.verbatim) turn.say = fill(turn.say)
  if (setup.user?.instructions) setup.user.instructions = fill(setup.user.instructions)
  return setup
}

const ALPHABETS = ["123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]

/** Old ids to new. A new one has the shape of the old, and is not in `taken`, the text of the trial's data. */
function renamesOf(
  rename: NonNullable<PerturbationDefinition["rename"]>,
  taken: string,
  random: () => number,
): Record<string, string> {
  const isMap = typeof rename === "object" && !Array.isArray(rename)
  const pairs = isMap ? Object.entries(rename).map(([old, fresh]) => [old, String(fresh)] as const) : []
  const ids = isMap ? [] : [...new Set([rename].flat(2).map(String))]
  for (const id of ids) pairs.push([id, freshId(id, `${taken} ${ids} ${pairs}`, random)])
  const all = pairs.flat()
  if (all.length === 0 || all.some((id) => id.trim() === "")) refuse(message("perturbation_empty_id"))
  const repeated = all.find((id, at) => all.indexOf(id) < at)
  if (repeated !== undefined) refuse(message("perturbation_id_twice", { id: repeated }))
  return Object.fromEntries(pairs)
}

/** Where an id has digits, only they change, so that a prefix such as "ORD-" still says what it is. */
function freshId(id: string, taken: string, random: () => number): string {
  const changing = /\d/.test(id) ? /\d/g : /[a-z]/gi
  if (id.search(changing) < 0) refuse(message("perturbation_odd_id", { id }))
  const another = (character: string): string => {
    const alphabet = ALPHABETS.find((one) => one.includes(character)) ?? "123456789"
    return alphabet.charAt(Math.floor(random() * alphabet.length))
  }
  for (let attempt = 0; ; attempt++) {
    const fresh = id.replace(changing, another) + another("1").repeat(Math.floor(attempt / 20))
    if (!taken.includes(fresh)) return fresh
  }
}
