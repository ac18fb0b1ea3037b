import { groupBy } from "../../base/group-by.ts"
import { has, member } from "./cel-text.ts"
import type { DraftFact, Proposal } from "./draft.ts"
import { CUSTOMER, type Identity } from "./identity.ts"
import { namesId, namesUpdate, thingOf } from "./names.ts"
import { factName } from "./things.ts"
import type { Signatures } from "./toolbox.ts"
import { identityFirst, knowsIt, slug } from "./usual-rules.ts"

/** Rules from the tools alone, whatever the runs did with them: identity first, know the entity, once for each. */
export function stockPatterns(
  reads: Signatures,
  writes: Signatures,
  identity?: Identity,
): { facts: DraftFact[]; proposals: Proposal[] } {
  const subjects = [...writes].flatMap(([tool, { args }]) => {
    const name = args.find(namesId)
    return name === undefined ? [] : [{ tool, name, path: member("args", name), isList: false }]
  })
  const taken = new Set([CUSTOMER])
  const facts = identity ? [identity.fact] : []
  const proposals = identity ? subjects.map(({ tool }) => identityFirst(tool)) : []
  for (const [name, alike] of groupBy(subjects, ({ name }) => name)) {
    const [{ path }] = alike
    const fact = factName(thingOf(name), taken)
    const lookups = [...reads].flatMap(([tool, { args }]) => (args.includes(name) ? tool : []))
    const sources = [
      ...(lookups.length > 0 ? [{ from: lookups, key: path }] : []),
      { from: "*", when: has("item", name), key: member("item", name) },
    ]
    facts.push({ name: fact, about: "Where a tool lists several, add a source with `each`.", sources })
    for (const subject of alike) {
      const { tool } = subject
      proposals.push(knowsIt(tool, subject, fact))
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
