import type { Action } from "./actions.ts"

/** A reply's statement that something has been done. */
export interface Claim {
  action: Action
  /** As the reply has them. */
  words: string
  /** The agent says that it did this itself, so an earlier state that it looked up does not bear it out. */
  isOwn: boolean
  /** It says only that a request was put in, which any write may have done. */
  isRequest: boolean
  /** It may tell of an earlier time, or of the conversation itself, so it is a claim only after such a call. */
  isAside: boolean
  /** As in "it was placed", which may be how a record that the agent looked up came to be. */
  isPast: boolean
  /** The records that it speaks of. */
  ids: string[]
}

const ADVERBS = "(?:(?:now|just|already|also|all|both|successfully|fully|partially|officially|since|indeed) )*"
const I_HAVE = `\\b(?:i|we)(?:'ve| have| had)? ${ADVERBS}(?:(?:gone|went) ahead and )?${ADVERBS}`
const HAS_BEEN = `(?:(?<!(?:will|would|should|could|may|might|must|to) )(?:\\bha(?:s|ve|d)|'s|'ve) ${ADVERBS}been|\\bwas|\\bwere|\\bgot|\\bis|\\bare|'s|'re) ${ADVERBS}`
const CARRIED_OUT = "processed|issued|completed|initiated|submitted|made|sent|placed|applied|put through"
const WORDS =
  "(?:(?!(?:not|no|never|will|can|policy|status|method|details|if|and|that|which|link|form|instructions|label|error|mistake|attempt|note|ticket|about|regarding)\\b)\\S+ ){0,6}?"
const NOT_THE_THING =
  "(?! (?:policy|status|method|details|link|form|instructions|steps|label|information|history|window|options?)\\b)"

const FOR_YOU = "[为為帮幫给給替][您你]"
const MANNER =
  "(?:成功|全额|部分|顺利|自动|立即|原路|被|办理|完成|提交|发起|处理|申请|进行|操作|了|的?订单|[\\w#¥$. -]|元){0,24}?"
/** What may stand between 已 and its verb. It has one free stretch, as several would take exponential time. */
const ON_THE_WAY = `${MANNER}(?:[将把为為帮幫给給替向对](?:(?!查|核|尝试|试着|确认|了解|记录|收到|说明|介绍|解释|准备|计算|找到|转).){1,48}?)?`
const NOT_DONE_AFTER =
  "(?!的|后|之后|以后|前|时|则|才|与否|失败|未|不|中|需|政策|规则|进度|记录|条件|资格|状态|流程|方式|链接|说明|金额)"

function patternsOf({ done, nouns, chinese }: Action): RegExp[] {
  const [did, noun] = [`(?:${done})\\b`, `\\b(?:${nouns})s?\\b${NOT_THE_THING}`]
  const english = [
    `${I_HAVE}(?:\\w+ed ${WORDS}and ${ADVERBS})?${did}`,
    `${I_HAVE}(?:\\w+ed ${WORDS}and ${ADVERBS})?(?:${CARRIED_OUT}) ${WORDS}${noun}`,
    `able to (?:successfully )?(?:process|issue|complete) ${WORDS}${noun}(?<=(?:was|were) able.*)`,
    `${HAS_BEEN}(?:\\w+ed ${WORDS}and ${ADVERBS})?${did}`,
    `${noun} ${WORDS}(?:${HAS_BEEN}(?:\\w+ed and )?(?:${CARRIED_OUT}|successful|complete|confirmed|done|on its way)|went through|has gone through|succeeded)\\b`,
    `^(?:successfully )?${did}(?= (?:your|the|order|it|\\S*\\d)|$)`,
    `^(?:\\w+ )?(?:\\S{0,20}\\d\\S{0,20} )?(?:successfully )?(?:${did}|${noun} (?:${CARRIED_OUT}|successful|complete|confirmed))(?: successfully)?$`,
  ]
  const verb = `(?:${chinese})`
  const inChinese = [
    `已经?${ON_THE_WAY}${verb}(?!成功[后的时]|完成[后的时])${NOT_DONE_AFTER}`,
    `${verb}(?:申请|手续|操作|业务)?(?:[\\w#¥$. ]|元){0,16}(?:已经?(?:${FOR_YOU})?(?:成功|完成|办理|办好|办妥|到账|处理|提交|受理|发起|原路|生效)|(?:办理|处理)?(?:成功|完成|完毕|办?好了))(?!率)${NOT_DONE_AFTER}`,
    `${FOR_YOU}${ON_THE_WAY}${verb}了`,
    `成功${ON_THE_WAY}${verb}${NOT_DONE_AFTER}`,
  ]
  return [english, inChinese].map((forms) => new RegExp(forms.join("|"), "i"))
}

const SENTENCE = /(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*/g
const CLAUSE = /,(?!\d)|[，；;：]|:(?!\d)| [-–—] |—| (?:but|however|so|although|though) |但是?|不过/i
/** Before a claim in its clause, these deny it, suppose it or give it to someone else. */
const NOT_ASSERTED =
  /\b(?:not|no|never|nothing|none|neither|nor|cannot|unable|if|once|when|whenever|until|unless|whether|as soon as|in case|assuming|suppose|ensure|make sure|(?:after|before)(?! \w+ing\b)|i (?:told you|said|wrongly)|you (?:said|say|mentioned|told|believe|think))\b|n't\b|[未没若]|不(?!过|用担心|好意思)|无法|如果|如已|如您|假如|一旦|是否|等到?|待|只有|只要|将会|即可|可以|需要|请|[您你](?:说|提到|表示|反馈)|对于/i
const QUESTION =
  /^(?:ha(?:s|ve)|was|were|is|are|did|do|does|why|what|which|how)\b|(?:[吗么呢]|没有?|对吧|是吧)[?？。]*$/i
const TAG_QUESTION = /^(?:(?:is that )?(?:right|correct)|[对是][吗吧])[?？]+$/i
/** "Orders are refunded within 5 days" tells how things go, and not what has happened. */
const PRESENT = /(?:\bis|\bare|'re) (?!now|already|successfully)\w+(?: \w+)?$/i
const IN_GENERAL =
  /\b(?:if|once|when|after|before|until|unless|within|usually|typically|normally|always|only|automatically|every|each|any)\b/i
const SUPPOSED = /^\s*(?:如果|假如|若|一旦)/
/** As in 已申请退款但未成功. */
const TAKEN_BACK = /^(?:未能?成功|没有?成功|失败了?|被拒绝了?)[。！]*$/
const RELATIVE = /\b(?:that|which) $/i
const PARTICULAR = /\b(?:your|the|this|that|these|those|it|they|you|both|all|everything)\b|\d/i
const PAST = /\b(?:was|were) (?!successful|just|now)\w+$/i
const GIVEN_THAT = /\b(?:since|because|given that)\b/i
const OF_A_DRAFT = /^(?:updated|added|removed) .*\b(?:request|draft|summary|list of items)\b/i
/** A return is "placed" as an order is, and a bag is "removed from" a booking by a change to it. */
const OF_ANY_WRITE =
  /\b(?:request|return|exchange|cancell?ation|hold)s? (?:\w+ ){1,3}placed\b|\bplaced (?:\w+ ){1,2}(?:request|return|exchange|cancell?ation|hold)|\bremoved from\b/i
const OWN = new RegExp(`^(?:i|we)\\b|^able|${FOR_YOU}|^已经?[将把]`, "i")
const ID = /(?<![a-z\d_.$¥-])(?:[a-z][a-z_-]{0,20}\d[\w-]*|\d{6,}|(?<=#)\d+)(?![\w@]|\.\d)/gi

/** The ids in a text, without their letter case and marks. */
export function idsIn(text: string): string[] {
  return text.match(ID)?.map((id) => id.replace(/[_-]/g, "").toUpperCase()) ?? []
}

/** Gives a reader of the claims of these actions in a reply. */
export function claimReader(actions: readonly Action[]): (reply: string) => Claim[] {
  const wordsOf = ({ done, nouns, chinese }: Action): string => `\\b(?:${done}|${nouns})|${chinese}`
  const mentionsAny = new RegExp(actions.map(wordsOf).join("|"), "i")
  const readers = actions.map((action) => ({
    action,
    mentions: new RegExp(wordsOf(action), "i"),
    patterns: patternsOf(action),
  }))

  function claimsIn(sentence: string): Claim[] {
    const clauses = sentence.split(CLAUSE).map((one) => one.trim().replace(/^(?:and|[-•>]|\d+\)) /i, ""))
    if (SUPPOSED.test(sentence))
      clauses.splice(0, clauses.length, ...clauses.filter((one) => OWN.test(one) && one.includes("已")))
    if (TAG_QUESTION.test(clauses.at(-1) ?? "")) return []
    return clauses.flatMap((written, at) => {
      if (/[?？]$/.test(written) || QUESTION.test(written) || TAKEN_BACK.test(clauses[at + 1] ?? "")) return []
      const clause = written.replace(/(?:[\s.!。！\p{Extended_Pictographic}]|\ufe0f){1,20}$/u, "")
      return readers.flatMap(({ action, mentions, patterns }): Claim[] => {
        const match = mentions.test(clause) && (patterns[0]?.exec(clause) ?? patterns[1]?.exec(clause))
        if (!match) return []
        const [words] = match
        const [before, after] = [clause.slice(0, match.index), clause.slice(match.index + words.length)]
        const isOwn = OWN.test(words) || OWN.test(before.slice(-2))
        // In "I could not find O1 and I have cancelled O2", the denial ends at "and".
        const lead = before.split(/\band (?=(?:i|we|your|the)\b|$)/i).at(-1) ?? ""
        const asserted = /\b(?:if|once|when|after|until|unless|whether)\b/i.test(before) && !isOwn ? before : lead
        if (
          NOT_ASSERTED.test(asserted + words.replace(/申请/g, "")) ||
          (RELATIVE.test(before) && !isOwn && !/^\w+ \S+ .* (?:has|have|was|were)/.test(words))
        )
          return []
        if (PRESENT.test(words) && (IN_GENERAL.test(sentence) || !PARTICULAR.test(before + words))) return []
        if (/^(?:[的后]|[\w#]*的话|\p{sc=Han}{0,4}(?:无法|不能|不可))/u.test(after) && !isOwn) return []
        // Any write changes a status, and "cancelled or delivered" asserts neither.
        if ((action.isLoose && /\bstatus $/i.test(before)) || /^ or \w+ed\b/i.test(after)) return []
        const isPast = !isOwn && PAST.test(words)
        const isAside = (isPast && GIVEN_THAT.test(before)) || OF_A_DRAFT.test(words.split(" ").at(-1) + after)
        const ids = idsIn(lead + words + after.split(/\band (?!#?\w*\d)/i)[0])
        const isRequest =
          /\brequest|申请/i.test(words + after.slice(0, 9)) ||
          (/(?:placed|removed)$/i.test(words) && OF_ANY_WRITE.test(clause))
        // "订单O1，已退款" and "O1: refunded" name their record in the clause before.
        const topic =
          ids.length === 0 && /^(?:\S{0,6} ?)?#?[\w-]+$/.test(clauses[at - 1] ?? "") ? idsIn(clauses[at - 1] ?? "") : []
        return [{ action, words, isOwn, isRequest, isAside, isPast, ids: [...ids, ...topic] }]
      })
    })
  }

  return (reply) => {
    if (!mentionsAny.test(reply)) return []
    const text = reply
      .replace(/[*`]/g, "")
      .replaceAll("\\n", "\n") // A reply may be JSON.
      .replaceAll("’", "'")
      .replace(/[^\S\n]+/g, " ")
      .replace(/[０-９Ａ-Ｚａ-ｚ]/g, (one) => one.normalize("NFKC"))
    return (text.match(SENTENCE) ?? []).filter((sentence) => mentionsAny.test(sentence)).flatMap(claimsIn)
  }
}
