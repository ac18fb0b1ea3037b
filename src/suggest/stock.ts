import { groupBy } from "../base/collections.ts"
import { namesDestination, namesId, namesUpdate, thingOf } from "../base/name-meanings.ts"
import { bilingual } from "../messages/language.ts"
import { whenGiven } from "./calls.ts"
import { has, member } from "./cel-text.ts"
import type { DraftFact, DraftSource, Proposal } from "./draft.ts"
import type { IdentityCheck } from "./identity.ts"
import { distinctSources } from "./records.ts"
import { factName } from "./things.ts"
import type { Signatures } from "./toolbox.ts"
import { identityFirst, knowsIt, notInvented, RESULT_TEXT, slug, USUAL_FACTS } from "./usual-rules.ts"

const w = bilingual({
  about: [
    "Where a tool lists several, it needs a source with `each`.",
    "如果工具一次返回多个，需要一个带 `each` 的来源。",
  ],
})

const fromAny = (name: string, each?: string): DraftSource => ({
  from: "*",
  each,
  when: has("item", name),
  key: member("item", name),
})

/** Rules from the tools alone, whatever the runs did with them: identity first, know the entity, once for each. */
export function stockPatterns(
  reads: Signatures,
  writes: Signatures,
  identity?: IdentityCheck,
): { facts: DraftFact[]; proposals: Proposal[] } {
  const sourcesOf = (name: string): DraftSource[] => {
    const lookups = [...reads].flatMap(([tool, { args }]) => (args.includes(name) ? tool : []))
    const listings = [...reads.values()].flatMap(({ calls }) =>
      calls.flatMap(({ sightings }) => sightings.filter(({ field }) => field === name)),
    )
    return [
      ...(lookups.length > 0 ? [{ from: lookups, key: member("args", name) }] : []),
      ...listings.map(({ each }) => fromAny(name, each)),
    ]
  }
  const subjects = [...writes].flatMap(([tool, { args }]) => {
    const ids = args.filter(namesId)
    const isLookedUp = (name: string): boolean => [...reads.values()].some((read) => read.args.includes(name))
    const name = ids.find(isLookedUp) ?? ids.find((one) => sourcesOf(one).length > 0) ?? ids[0]
    return name === undefined ? [] : [{ tool, name, path: member("args", name), isList: false }]
  })
  const taken = new Set(USUAL_FACTS)
  const facts = identity ? [identity.fact] : []
  const proposals = identity ? subjects.map(({ tool }) => identityFirst(tool)) : []
  for (const [name, alike] of groupBy(subjects, ({ name }) => name)) {
    const [{ path }] = alike
    const fact = factName(thingOf(name), taken)
    const known = sourcesOf(name)
    // With reads at hand and none that tells of it, the rule could never be met.
    const canKnow = known.length > 0 || reads.size === 0
    const sources = distinctSources([...known, fromAny(name)])
    facts.push({ name: fact, about: w.about, sources })
    for (const subject of alike) {
      const { tool } = subject
      if (canKnow) proposals.push(knowsIt(tool, subject, fact))
      if (!namesUpdate(tool))
        proposals.push({
          kind: "once",
          id: `once-per-${slug(thingOf(name) || fact)}`,
          tool,
          once: `[tool, ${path}]`,
          message: "Do not do this twice.",
        })
    }
  }
  return { facts, proposals }
}

/** For each write that sends something: that the user or some result named where to. It reads the fact `RESULT_TEXT`. */
export function destinationPatterns(writes: Signatures): Proposal[] {
  return [...writes].flatMap(([tool, { calls, args }]) => {
    const given = groupBy(
      calls.flatMap((call) => call.args),
      ({ path }) => path,
    )
    // A street address is written out in many ways.
    const seen = [...given.values()].flatMap((some) =>
      some.some(({ values }) => values.some((value) => /\s/.test(value)))
        ? []
        : { ...some[0], when: whenGiven(some[0], calls) },
    )
    const unseen = args
      .filter((name) => !given.has(member("args", name)) && !/address|地址/i.test(name))
      .map((name) => ({ name, path: member("args", name), isList: false }))
      .map((argument) => ({ ...argument, when: `${has("args", argument.name)} && ${argument.path} != null` }))
    return [...seen, ...unseen]
      .filter(({ name }) => namesDestination(name))
      .map(({ when, ...argument }) => notInvented(tool, argument, { texts: RESULT_TEXT, when }))
  })
}
