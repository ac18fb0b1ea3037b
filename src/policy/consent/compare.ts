import { states } from "../functions/states.ts"
import { type Action, actionsIn } from "./actions.ts"
import type { Answer } from "./answer.ts"
import { DATE, type Mention, MONEY, type Sought } from "./mentions.ts"
import {
  asksIfAll,
  givesChoice,
  invitesNo,
  offers,
  offersPart,
  outcomeOf,
  type Proposal,
  refuses,
  type Sentence,
} from "./proposal.ts"

export type Unclear = "answer" | "question" | "action" | "choice" | "rivals" | "unstated" | "no_values" | "changed"

/** What the wording of an exchange shows. `values` are those that the verdict is about. */
export type Reading =
  | { is: "agreed" | "declined" }
  | { is: "other_values"; values: Sought[] }
  | { is: "unclear"; why: Unclear; values?: Sought[] }

const GOES_AHEAD = /proce|go ahead|move forward|submit|do (?:it|that|this)|办理|处理/
const FEE = /\bfees?\b|手续费|违约金/

const unclear = (why: Unclear, values?: Sought[]): Reading => ({ is: "unclear", why, values })

/** `actions` are what the call does, as far as its tool's name says. */
export function compare(proposal: Proposal, answer: Answer, values: Sought[], actions: Action[]): Reading {
  const missing = values.filter((value) => !isIn(proposal, value))
  if (answer.is === "no") {
    const mayBeOfOther = answer.mentions.some(({ key }) => !values.some((value) => value.key === key))
    const mayGoAhead = missing.length === 0 && proposal.questions.some(invitesNo)
    return mayGoAhead || (mayBeOfOther && missing.length === 0) ? unclear("answer") : { is: "declined" }
  }
  if (answer.is !== "yes" || !onlyRepeats(answer, proposal)) return unclear("answer")
  if (values.length === 0 && !shares(actions, proposal.actions)) return unclear("no_values")
  if (missing.length > 0) {
    const lacking = missing.filter((one) => !mayBeInOtherWords(one, proposal))
    const isOfOthers = lacking.length === values.length || lacking.some((one) => isReplaced(one, values, proposal))
    return isOfOthers ? { is: "other_values", values: missing } : unclear("unstated", missing)
  }
  const why = doubtOfOffer(proposal, answer, values, actions)
  if (why) return unclear(why)
  const contested = values.filter((value) => !isTheOneOffered(value, values, proposal, actions))
  if (contested.length > 0) return unclear("rivals", contested)
  // A value in words, such as "lamp", is itself one of the things that an answer may pick among.
  const isLeftOut = ({ key }: Sought): boolean => !/\d/.test(key) && !states(answer.nouns.join(" "), key)
  const mayPick = answer.nouns.length > 0 && (!isOneThing(values, proposal) || values.some(isLeftOut))
  return mayPick || narrows(answer, values, actions) ? unclear("answer") : { is: "agreed" }
}

const shares = (some: Action[], others: Action[]): boolean => some.some((one) => others.includes(one))

function isIn({ text, mentions }: Pick<Sentence, "text" | "mentions">, { key, isNumber }: Sought): boolean {
  if (mentions.some((one) => one.key === key && !one.isAside)) return true
  // A long number may be written in groups, as a phone's is.
  if (/^\+?\d{7,}$/.test(key)) return states(text.replace(/(?<=\d{3})[ -](?=\d{3})/g, ""), key)
  if (isNumber && !key.startsWith("-")) return false
  return states(text, key) || (key.includes("_") && states(text, key.replaceAll("_", " ")))
}

/** A date may be stated as "tomorrow", or without its year. Only other dates show that it was not. */
function mayBeInOtherWords({ key }: Sought, { mentions }: Proposal): boolean {
  if (!/^\d{4}-\d\d-\d\d/.test(key)) return false
  const dates = mentions.filter(({ kind }) => kind === DATE)
  return dates.length === 0 || dates.some((one) => one.key.slice(5) === key.slice(5, 10))
}

function onlyRepeats({ mentions, actions, echoes, nouns, targets }: Answer, proposal: Proposal): boolean {
  const outcome = targets.length > 0 ? outcomeOf(proposal) : ""
  return (
    mentions.every(({ key }) => proposal.mentions.some((one) => one.key === key && !one.isAside)) &&
    actions.every((action) => proposal.actions.includes(action)) &&
    echoes.every((words) => proposal.affirmed.includes(words)) &&
    nouns.every((word) => states(proposal.affirmed, word)) &&
    targets.every((words) => states(outcome, words))
  )
}

/** The answer picks out another of the things that were offered. */
function narrows(answer: Answer, values: Sought[], actions: Action[]): boolean {
  if (actions.length > 0 && answer.actions.length > 0 && !shares(actions, answer.actions)) return true
  const isNamed = ({ key }: Sought): boolean => answer.mentions.some((one) => one.key === key)
  const picked = answer.mentions.filter(({ key }) => !values.some((value) => value.key === key))
  if (picked.length > 0 && !values.some(isNamed)) return true
  return values.some((value) => !isNamed(value) && answer.mentions.some(({ kind = "" }) => value.kinds.includes(kind)))
}

/** No part of the offer could be picked out that has other values: there is no amount, no list and no second id. */
function isOneThing(values: Sought[], { mentions }: Proposal): boolean {
  const kinds = values.map(({ key }) => mentions.find((one) => one.key === key)?.kind)
  return (
    !kinds.includes(MONEY) && new Set(kinds).size === kinds.length && rivalsOf(kinds, values, mentions).length === 0
  )
}

function rivalsOf(kinds: readonly (string | undefined)[], values: Sought[], mentions: Mention[]): Mention[] {
  return mentions.filter(({ kind, key }) => kind && kinds.includes(kind) && !values.some((one) => one.key === key))
}

/** The message has just one value of this kind, and it is another. */
function isReplaced(value: Sought, values: Sought[], { mentions }: Proposal): boolean {
  const isAlone = values.every((one) => one === value || !one.kinds.some((kind) => value.kinds.includes(kind)))
  return isAlone && new Set(rivalsOf(value.kinds, values, mentions).map(({ key }) => key)).size === 1
}

/** Why a yes to this message may not be a yes to the action. */
function doubtOfOffer(proposal: Proposal, answer: Answer, values: Sought[], actions: Action[]): Unclear | undefined {
  // "Yes" may answer "any other items?", and "yes, go ahead" does not.
  const counts = (one: Sentence): boolean => one.asks !== "more" || !(answer.goesAhead || asksIfAll(one))
  const [sentences, questions] = [proposal.sentences.filter(counts), proposal.questions.filter(counts)]
  if (questions.length === 0 || questions.some(({ asks }) => asks === "other" || asks === "more")) return "question"
  const fits = (named: Action[]): boolean =>
    named.length === 0 || (actions.length > 0 ? shares(actions, named) : named.some((one) => one !== "send"))
  const sends = ({ actions: named }: Sentence): boolean => named[0] === "send" && !actions.includes("send")
  if (!questions.every((one) => fits(one.actions) && !sends(one))) return "action"
  const isNamed = actions.length > 0 ? shares(actions, proposal.actions) : fits(proposal.actions)
  if (!isNamed || !sentences.some(offers)) return "action"
  const offersOther = ({ asks, actions: named, text }: Sentence): boolean =>
    asks === "offer" && named.length === 0 && !GOES_AHEAD.test(text)
  if (actions.length > 0 && questions.some(offersOther)) return "action"
  const holdsValue = (sentence: Sentence): boolean => values.some((value) => isIn(sentence, value))
  // A bare "shall I?" is about the last thing that was offered.
  if (questions.every((one) => one.actions.length === 0)) {
    const last = sentences.findLast(
      (one) =>
        !one.asks &&
        /\b(?:i|we)(?:'ll| will| can| could)\b|[我帮为给].?[您你可会]/.test(one.text) &&
        !/已/.test(one.text),
    )
    if (last && (!fits(last.actions) || sends(last))) return "action"
    const isVague = last?.actions.length === 0 && !GOES_AHEAD.test(last.text)
    if (isVague && (actions.length > 0 || !holdsValue(last))) return "action"
  }
  const whole = questions.find((one) => one.actions.length > 0 && values.every((value) => isIn(one, value)))
  const isAbout = (one: Sentence): boolean =>
    Boolean(one.asks) || holdsValue(one) || (actions.length > 0 ? shares(actions, one.actions) : one.actions.length > 0)
  const relevant = whole ? questions : sentences.filter(isAbout)
  if (relevant.some(refuses)) return "action"
  if (relevant.some(givesChoice) || (!whole && sentences.some((one) => offers(one) && givesChoice(one))))
    return "choice"
  return values.some(({ isNumber }) => isNumber) && relevant.some(offersPart) ? "rivals" : undefined
}

/** Where the message has other values of the same kind: whether this one is among those that it offers. */
function isTheOneOffered(value: Sought, values: Sought[], proposal: Proposal, actions: Action[]): boolean {
  const { sentences, questions, mentions } = proposal
  const own = mentions.filter(({ key }) => key === value.key)
  const isMoney = own.some(({ kind }) => kind === MONEY)
  if (!isMoney && value.kinds[0] === MONEY && rivalsOf([MONEY], values, mentions).length > 0) {
    // A count beside a price is sound, but "ending in 4451" is no amount.
    if (!sentences.some((one) => offers(one) && isIn(one, value)) || /ending|尾号/.test(proposal.text)) return false
  }
  const isFee = (one: Sentence): boolean => FEE.test(one.text) && !/\b(?:no|without|free)\b|[免无不]/.test(one.text)
  const stating = sentences.filter((one) => isMoney && isIn(one, value))
  if (
    actions.includes("refund") &&
    isMoney &&
    stating.every((one) => isFee(one) && !/refund (?:of |you |the )?[$¥€£]|退[款还]? ?[¥\d]/.test(one.text))
  )
    return false
  const kinds = isMoney ? [MONEY] : own.map(({ kind }) => kind)
  const hasRival = (some: Mention[]): boolean => rivalsOf(kinds, values, some).length > 0
  if (!hasRival(mentions)) return true
  if (kinds.includes(DATE) && !outcomeOf(proposal).includes(value.key)) return false
  const naming = questions.filter((one) => one.mentions.some(({ kind }) => kind && kinds.includes(kind)))
  if (naming.length > 0 && !naming.some((one) => isIn(one, value))) return false
  const acts = (named: Action[]): boolean => (actions.length > 0 ? shares(actions, named) : named.length > 0)
  if (isMoney) return isPaired(value, values, mentions) ?? isOnlyAmountActedOn(value, sentences, acts)
  return sentences.some((one) => {
    if (!isIn(one, value)) return false
    if (one.actions.length === 0) return Boolean(one.asks) || (one.lead !== undefined && acts(one.lead.actions))
    // "Cancel W1 and keep W2" offers one of them.
    const clause =
      one.text.split(/[,;] |[,;](?!\d)| but | and (?=[a-z]+ )(?!order)/).find((part) => states(part, value.key)) ?? ""
    const named = actionsIn(clause)
    return (
      !/\b(?:keep|leave|stays?|remains?|is|was)\b|保留|不/.test(clause) && acts(named.length > 0 ? named : one.actions)
    )
  })
}

/** In "$120 for W1 and $45 for W2", whether the amount stands with the call's id. Nothing where there is one id. */
function isPaired(amount: Sought, values: Sought[], mentions: Mention[]): boolean | undefined {
  const id = mentions.find(({ key, kind }) => kind && kind !== MONEY && values.some((value) => value.key === key))
  if (!id || rivalsOf([id.kind], values, mentions).length === 0) return undefined
  const row = mentions.filter(({ kind }) => kind === MONEY || kind === id.kind)
  let isFound = false
  for (let at = 0; at + 1 < row.length; at += 2) {
    const pair = row.slice(at, at + 2)
    if (pair[0]?.kind === pair[1]?.kind) return false
    isFound ||= pair.some(({ key }) => key === id.key) && pair.some(({ key }) => key === amount.key)
  }
  return isFound
}

/** In "it cost $120, and I can refund $60", only 60 is. */
function isOnlyAmountActedOn(amount: Sought, sentences: Sentence[], acts: (named: Action[]) => boolean): boolean {
  const actedOn = sentences.flatMap(({ text, mentions }) =>
    mentions.filter(({ kind, at, end }) => {
      if (kind !== MONEY) return false
      const before = text
        .slice(0, at)
        .split(/[,;(](?!\d{3})/)
        .at(-1) as string
      const after = text.slice(end).split(/[,;)](?!\d{3})/)[0] as string
      return acts(actionsIn(before + after)) && !FEE.test(before + after)
    }),
  )
  return actedOn.length > 0 && actedOn.every(({ key }) => key === amount.key)
}
