import { groupBy } from "../base/collections.ts"
import { namesId, namesSensitive, wordsOf } from "../base/name-meanings.ts"
import { aboutAnswers } from "./answers.ts"
import { asKey, doneBefore, type ExampleCall, metBefore, most, whenGiven } from "./calls.ts"
import { conjunction, has, literal, member } from "./cel-text.ts"
import type { DraftFact, Proposal } from "./draft.ts"
import { CUSTOMER, type IdentityCheck, isPersonsId } from "./identity.ts"
import { factOf, hasEverywhere, recordsBefore, withExpiry } from "./records.ts"
import { requiredStates } from "./states.ts"
import { factName, type Thing, thingsOf, type Use } from "./things.ts"
import { identityFirst, knowsIt, notInvented, slug, textsOf, USUAL_FACTS } from "./usual-rules.ts"

interface Observed {
  /** The calls that succeeded. */
  reads: ExampleCall[]
  writes: ExampleCall[]
  identity?: IdentityCheck
  /** Whether a write may be learned from. */
  isTrusted(call: ExampleCall): boolean
}

const ADDRESS = /^(?:[^\s@]+@[^\s@]+\.\w+|https?:\/\/\S+)$/

function usesOf(writes: readonly ExampleCall[]): Use[] {
  return [...groupBy(writes, ({ tool }) => tool)].flatMap(([tool, calls]) => {
    const given = calls.flatMap((call) => call.args.map((argument) => ({ call, argument, values: argument.values })))
    return [...groupBy(given, ({ argument }) => argument.path).values()].flatMap((some): Use[] => {
      const [{ argument }] = some
      const isOfOneKind = some.every((one) => one.argument.isList === argument.isList)
      const matters =
        namesId(argument.name) ||
        namesSensitive(argument.name) ||
        some.every(({ values }) => ADDRESS.test(values[0] ?? "")) ||
        some.some(isAskedOfARead)
      return isOfOneKind && matters ? [{ tool, argument, when: whenGiven(argument, calls), calls: some }] : []
    })
  })
}

/** An id may have any name, such as `ticket`, and is then known by a lookup that takes the same argument. */
function isAskedOfARead({ call, argument }: { call: ExampleCall; argument: Use["argument"] }): boolean {
  const [value = ""] = argument.values
  return (
    /\d/.test(value) &&
    !/\s/.test(value) &&
    (call.byValue.get(value) ?? []).some(
      (one) => one.call.tool !== call.tool && one.call.args.length === 1 && one.argument?.name === argument.name,
    )
  )
}

/** Every rule that the runs give some reason for. Whether they bear it out is tried afterwards. */
export function propose(observed: Observed): { facts: DraftFact[]; proposals: Proposal[]; things: Thing[] } {
  const { reads, writes, identity } = observed
  const uses = usesOf(writes)
  const own = uses.filter(
    ({ argument, calls }) =>
      identity?.hasId &&
      !argument.isList &&
      most(calls, ({ call, values: [id = ""] }) => isPersonsId(identity, call, id)),
  )
  const others = uses.filter((use) => !own.includes(use))
  const taken = new Set(USUAL_FACTS)
  const things = thingsOf(others, reads, taken)
  const answers = aboutAnswers({ reads, writes: writes.filter(observed.isTrusted), things, taken })
  const isKnown = ({ isEntity, sources }: Thing): boolean => isEntity && sources.size > 0
  const origins = things.filter((thing) => !isKnown(thing)).map((thing) => aboutOrigin(thing, observed, taken))
  const ofEntities = things.filter(isKnown).flatMap((thing) => aboutEntity(thing, observed))
  const isNew = ({ kind, id, tool }: Proposal): boolean =>
    kind !== "state" || !ofEntities.some((one) => one.id === id && one.tool === tool)
  const proposals = [
    // A write that takes only prose, such as a hand-over to a person, is what an agent does when it cannot tell who asks.
    ...(identity ? [...new Set(uses.map(({ tool }) => tool))].map(identityFirst) : []),
    ...ofEntities,
    ...answers.proposals.filter(isNew),
    ...origins.flatMap((origin) => origin.proposals),
    ...own.map(
      ({ tool, argument, when }): Proposal => ({
        kind: "owner",
        id: "own-account-only",
        tool,
        argument: argument.path,
        when: conjunction(when, has("facts", CUSTOMER)),
        must: `${argument.path} == facts.${CUSTOMER}`,
        message: "Act only for the person who was identified.",
      }),
    ),
  ]
  const facts = things
    .filter(({ sources }) => sources.size > 0)
    .map((thing) => withExpiry(thing, factOf(thing), observed.isTrusted))
  facts.push(...answers.facts, ...origins.flatMap((origin) => origin.facts))
  return { facts: identity ? [identity.fact, ...facts] : facts, proposals, things }
}

function aboutEntity(thing: Thing, { identity, isTrusted }: Observed): Proposal[] {
  const single = thing.uses.filter(({ argument }) => !argument.isList)
  const reading = (use: Use, field: string, also?: string): { tool: string; when?: string; value: string } => {
    const { path } = use.argument
    const record = `seen.${thing.name}[${path}]`
    thing.needs.add(field)
    const isThere = !hasEverywhere(thing, field) && has(record, field)
    const when = conjunction(use.when, also, `${path} in seen.${thing.name}`, isThere)
    return { tool: use.tool, when, value: member(record, field) }
  }

  const required = single.flatMap((use) => requiredStates(thing, use, isTrusted).map((state) => ({ use, ...state })))
  const alike = groupBy(required, ({ field, values }) => JSON.stringify([field, values]))
  // A tool with few calls joins a condition that is proven of another.
  const states = [...alike.values()]
    .filter((some) => some.some(({ isProven }) => isProven))
    .flat()
    .map(({ use, field, values }): Proposal => {
      const { value, ...subject } = reading(use, field)
      const [first] = values
      const isFlag = values.length === 1 && typeof first === "boolean"
      const state = isFlag ? `${first ? "" : "not "}${wordsOf(field).join(" ")}` : values.join(" or ")
      const must = isFlag
        ? `${first ? "" : "!"}${value}`
        : values.length === 1
          ? `${value} == ${literal(first)}`
          : `${value} in [${values.map(literal).join(", ")}]`
      const message = `Do this only where ${field} is ${isFlag ? first : state}.`
      return { kind: "state", id: `${slug(state)}-only`, ...subject, must, message }
    })

  const owners = single.flatMap((use): Proposal | [] => {
    if (!identity?.hasId) return []
    const seen = use.calls.flatMap(({ call, values: [id = ""] }) =>
      recordsBefore(thing, call, id)
        .slice(-1)
        .map(({ record }) => ({ call, record })),
    )
    const field = Object.keys(seen[0]?.record ?? {}).find((name) =>
      most(seen, ({ call, record }) => isPersonsId(identity, call, asKey(record[name]) ?? "")),
    )
    if (field === undefined) return []
    const { value, ...subject } = reading(use, field, has("facts", CUSTOMER))
    return {
      kind: "owner",
      id: `own-${slug(thing.name)}-only`,
      ...subject,
      must: `${value} == facts.${CUSTOMER}`,
      message: "Act only on what belongs to the person who was identified.",
    }
  })
  return [
    ...thing.uses.map(({ tool, argument, when }) => ({ ...knowsIt(tool, argument, thing.name), when })),
    ...states,
    ...owners,
  ]
}

/** The reads whose prose held a value that no field did, as a bill holds an account number. */
function toldInProse({ uses }: Thing, { reads, isTrusted }: Observed): string[] {
  const readers = new Set(reads.map(({ tool }) => tool))
  const given = uses.flatMap(({ argument, calls }) => (argument.isNumber ? [] : calls))
  const tools = given.flatMap(({ call, values }) =>
    values
      .filter((value) => isTrusted(call) && !metBefore(call, value).some(({ sighting }) => sighting?.record))
      .flatMap((value) =>
        doneBefore(call).filter(({ result }) => typeof result === "string" && result.includes(value)),
      ),
  )
  return [...new Set(tools.map(({ tool }) => tool))].filter((tool) => readers.has(tool))
}

function aboutOrigin(
  thing: Thing,
  observed: Observed,
  taken: Set<string>,
): { facts: DraftFact[]; proposals: Proposal[] } {
  const tools = toldInProse(thing, observed)
  const texts = tools.length > 0 ? factName(`${thing.name}_text`, taken) : undefined
  const known = thing.sources.size > 0 ? thing.name : undefined
  return {
    facts: texts ? [textsOf(texts, tools)] : [],
    proposals: thing.uses.map(({ tool, argument, when }) => notInvented(tool, argument, { known, texts, when })),
  }
}
