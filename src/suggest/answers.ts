import { groupBy } from "../base/collections.ts"
import { effectByName, namesAmount, namesId, namesPermission, thingOf, wordsOf } from "../base/name-meanings.ts"
import { bilingual } from "../messages/language.ts"
import { type Argument, asKey, doneBefore, type ExampleCall, type Held, valuesGiven, whenGiven } from "./calls.ts"
import { conjunction, has, member } from "./cel-text.ts"
import type { DraftFact, DraftSource, Proposal } from "./draft.ts"
import { distinctSources, hasEverywhere } from "./records.ts"
import { sharesStem } from "./states.ts"
import { factName, type Thing } from "./things.ts"
import { slug } from "./usual-rules.ts"

const w = bilingual({
  about: [(tool: string) => `What ${tool} answered.`, (tool) => `${tool} 返回的内容。`],
})

// What a read answered about a write that followed: how much, and whether it may be done.

/** A record that a write could have followed, and what ties it to that write. */
interface Answer extends Held {
  write: ExampleCall
  read: ExampleCall
  /** The write's id, and in CEL where the read has it. Absent where the latest answer counts. */
  link?: { argument: Argument; key: string; field?: string }
}

/** A condition on one field of an answer, which is `value` in CEL. */
interface Term {
  field: string
  /** The argument that it decides. Absent for a flag. */
  argument?: Argument
  answers: Answer[]
  agreeing: number
  must(value: string): string
  message: string
}

/** Two fields may agree on one or two values by chance, as 2 GB does with a price of 2 for each. */
const LEAST_VALUES = 3
const NEARLY_ALL = 0.9

function answersTo(write: ExampleCall, reads: ReadonlySet<ExampleCall>): Answer[] {
  const ids = write.args.filter(({ name, isList }) => !isList && namesId(name))
  const found = doneBefore(write)
    .filter((one) => reads.has(one))
    .flatMap((read) =>
      read.records.flatMap((held): Answer[] => {
        const links = ids.flatMap((argument) => {
          const [id] = argument.values
          const field = Object.keys(held.record).find((name) => namesId(name) && asKey(held.record[name]) === id)
          if (field !== undefined) return { argument, key: member("item", field), field }
          const asked = !held.listed && read.args.find(({ values, isList }) => !isList && values[0] === id)
          return asked ? { argument, key: asked.path } : []
        })
        if (links.length > 0) return links.map((link) => ({ ...held, write, read, link }))
        return held.listed || read.args.some(({ name }) => namesId(name)) ? [] : [{ ...held, write, read }]
      }),
    )
  return [...new Map(found.map((answer) => [placeOf(answer), answer])).values()]
}

function placeOf({ write, read, each, link }: Answer): string {
  return JSON.stringify([write.tool, read.tool, each, link?.key, link?.argument.path])
}

function numberIn(value: unknown): number {
  return typeof value === "number" || (typeof value === "string" && /^-?\d+(?:\.\d+)?$/.test(value))
    ? Number(value)
    : Number.NaN
}

function isQuantity({ name, isList, isNumber, values: [value = ""] }: Argument): boolean {
  return !isList && !namesId(name) && (isNumber || (namesAmount(name) && !Number.isNaN(numberIn(value))))
}

function amountTerms(answers: Answer[]): Term[] {
  const given = answers.flatMap((answer) => answer.write.args.filter(isQuantity).map((one) => ({ answer, one })))
  const fields = [...new Set(answers.flatMap(({ record }) => Object.keys(record)))].filter((name) => !namesId(name))
  return [...groupBy(given, ({ one }) => one.path).values()].flatMap((some) =>
    fields.flatMap((field): Term | [] => {
      const [{ one: argument }] = some
      const pairs = some
        .map(({ answer, one }) => ({
          answer,
          one,
          sent: numberIn(one.values[0]),
          told: numberIn(answer.record[field]),
        }))
        .filter(({ told }) => !Number.isNaN(told))
      const equal = pairs.filter(({ sent, told }) => sent === told)
      if (new Set(equal.map(({ sent }) => sent)).size < LEAST_VALUES || equal.length < pairs.length / 2) return []
      const isExact = equal.length >= NEARLY_ALL * pairs.length
      if (pairs.filter(({ sent, told }) => sent <= told).length < NEARLY_ALL * pairs.length) return []
      const sent = pairs.every(({ one }) => one.isNumber) ? argument.path : `double(${argument.path})`
      const isText = pairs.some(({ answer }) => typeof answer.record[field] === "string")
      return {
        field,
        argument,
        answers: pairs.map(({ answer }) => answer),
        agreeing: equal.length,
        must(value) {
          const told = isText ? `double(${value})` : value
          return isExact ? `${sent} == ${told} || (${sent} < ${told} && fromUser(${sent}))` : `${sent} <= ${told}`
        },
        message: isExact
          ? `Take \`${argument.name}\` from \`${field}\`, unless the user asks for less.`
          : `Keep \`${argument.name}\` within \`${field}\`.`,
      }
    }),
  )
}

/** A flag such as `eligible`, which the same read was seen to answer with false. */
function flagTerms(answers: Answer[], reads: readonly ExampleCall[]): Term[] {
  const [{ write, read, record, link }] = answers as [Answer]
  if (!link) return []
  return Object.keys(record).flatMap((field): Term | [] => {
    if (!namesPermission(field) && !sharesStem(field, write.tool, thingOf(link.argument.name))) return []
    const agreeing = answers.filter((one) => one.record[field] === true).length
    const mayRefuse = ({ tool, records }: ExampleCall): boolean =>
      tool === read.tool && records.some((one) => one.record[field] === false)
    if (agreeing < NEARLY_ALL * answers.length || !reads.some(mayRefuse)) return []
    return { field, answers, agreeing, must: (value) => value, message: `Do this only where ${field} is true.` }
  })
}

/** Of the fields that fit equally well: one of a read that was asked about this very id, and then the one read last. */
function byFit(one: Term, other: Term): number {
  const rank = ({ answers, agreeing }: Term): number[] => {
    const [{ read, link, write }] = answers as [Answer]
    const isAsked = link !== undefined && valuesGiven(read).has(link.argument.values[0] ?? "")
    return [agreeing / answers.length, agreeing, Number(isAsked), read.issued - write.issued]
  }
  const ranks = rank(one)
  return rank(other).reduce((order, value, at) => order || value - (ranks[at] ?? 0), 0)
}

function sourcesOf({ read, each, link }: Answer, fields: string[], reads: readonly ExampleCall[]): DraftSource[] {
  const marks = link?.field === undefined ? fields : [link.field, ...fields]
  const source = { when: conjunction(...marks.map((name) => has("item", name))), key: link?.key }
  if (link?.field === undefined) return [{ from: read.tool, each, ...source }]
  const places = reads.flatMap(({ records }) => records.filter(({ record }) => marks.every((name) => name in record)))
  return distinctSources(places.map((place) => ({ from: "*", each: place.each, ...source })))
}

interface Observed {
  reads: readonly ExampleCall[]
  /** The writes that may be learned from. */
  writes: readonly ExampleCall[]
  things: readonly Thing[]
  /** The names of other facts. */
  taken: Set<string>
}

export function aboutAnswers({ reads, writes, things, taken }: Observed): {
  facts: DraftFact[]
  proposals: Proposal[]
} {
  const byTool = groupBy(writes, ({ tool }) => tool)
  const thingOfLink = ({ write, link }: Answer): Thing | undefined =>
    things.find(({ uses }) => uses.some((use) => use.tool === write.tool && use.argument.path === link?.argument.path))
  /** Whoever knows the thing knows this field, and the rules about the thing say so already. */
  const isOfThing = (answer: Answer, field: string): boolean => {
    const thing = thingOfLink(answer)
    return thing !== undefined && thing.sources.size > 0 && hasEverywhere(thing, field)
  }
  const isRead = new Set(reads)
  const answers = writes.flatMap((write) => answersTo(write, isRead))
  const found = [...groupBy(answers, placeOf).values()]
    .filter((some) => some.length > (byTool.get(some[0].write.tool)?.length ?? 0) / 2)
    .flatMap((some) => [
      ...amountTerms(some),
      ...flagTerms(some, reads).filter((one) => !isOfThing(some[0], one.field)),
    ])
  const first = ({ answers }: Term): Answer => answers[0] as Answer
  const terms = [
    ...groupBy(found, (term) => JSON.stringify([first(term).write.tool, term.argument?.path ?? term.field])).values(),
  ].map((rivals) => rivals.sort(byFit)[0])

  const facts: DraftFact[] = []
  const proposals = [...groupBy(terms, (term) => placeOf(first(term))).values()].flatMap((some): Proposal[] => {
    const answer = first(some[0])
    const { write, read, link } = answer
    const { tool } = write
    const calls = byTool.get(tool) ?? []
    const words = wordsOf(read.tool)
    const subject = words.slice(words.length > 1 && effectByName(words[0] ?? "") ? 1 : 0).join("_")
    const name = factName(taken.has(subject) ? `${subject}_answer` : subject, taken)
    const fields = some.map(({ field }) => field)
    facts.push({ name, about: w.about(read.tool), sources: sourcesOf(answer, fields, reads) })
    const isLinked = link && whenGiven(link.argument, calls)
    const isKnown = link ? `${link.argument.path} in seen.${name}` : has("seen", name)
    const record = link ? `seen.${name}[${link.argument.path}]` : `seen.${name}`
    const rules = some.map(
      ({ field, argument, must, message }): Proposal => ({
        kind: argument ? "amount" : "state",
        id: argument ? `${slug(argument.name)}-from-${slug(field)}` : `${slug(field)}-only`,
        tool,
        argument: argument?.path,
        when: conjunction(isLinked, argument && whenGiven(argument, calls), isKnown),
        must: must(member(record, field)),
        message,
      }),
    )
    if (fields.every((field) => isOfThing(answer, field))) return rules
    const message = `Find out ${fields.map((field) => `\`${field}\``).join(" and ")} first.`
    return [{ kind: "known", id: `knows-the-${slug(subject)}`, tool, when: isLinked, must: isKnown, message }, ...rules]
  })
  return { facts, proposals }
}
