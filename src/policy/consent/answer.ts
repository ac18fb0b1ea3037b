import { cached } from "../../base/collections.ts"
import { ACTION_WORD, type Action, actionsIn } from "./actions.ts"
import { type Mention, mentionsIn, plain } from "./mentions.ts"

/** What the person wrote. It is a yes or a no only if every word of it is in the lists below, or names a thing. */
export interface Answer {
  is: "yes" | "no" | "courtesy" | "other"
  /** It says to go ahead, which a mere "yes" to one of two questions does not. */
  goesAhead?: boolean
  /** A yes is plain only if the agent had said these first. */
  mentions: Mention[]
  actions: Action[]
  echoes: string[]
  /** Words for things, such as "desk lamp". They may pick one thing out of several. */
  nouns: string[]
  /** The echoes and nouns that say where something goes, or what it becomes. */
  targets: string[]
}

const LONGEST = 600
const VALUE = "§"

const I_AM = "(?:i'm|i am|we're|we are)"
const IT_IS =
  "(?:(?:that|it|this|everything|all)(?:'s| is)|thats|(?:(?:all )?(?:the|those|these) details|those|these|they) are)"
const I_WANT = "(?:(?:(?:i|we)(?:'d| would)|(?<=and )would) (?:like|love)|(?:i|we) (?:do |still )?(?:want|wish))"
const GO = `(?:go ahead|go on|go for it|proceed|continue|carry on|move forward|do (?:it|that|so|this)|get (?:it|this|that) (?:done|moving|sorted|locked in)|wrap (?:it|this) up|make it so|process|submit|issue|(?:make|start|complete|initiate|finali[sz]e)(?= th(?:e|is|at|ese|ose) )|${ACTION_WORD}(?<!ed|ing|ion|ions|ment|s))`
const LEAD = `(?:(?<=details )to|just(?= (?:do|go|get|proceed))|let's|lets|let us|you (?:can|may)|feel free to|${I_WANT}(?: you)? to|${I_AM} (?:ready(?: for you)?|happy|good) to|i (?:agree|consent) to|i confirm (?:that )?${I_WANT} to)`
const GOOD = "(?:all )?(?:correct|right|good|great|fine|perfect|accurate|acceptable|confirmed)"
const TOLD =
  "(?:summari[sz]ed|detailed|described|outlined|listed|stated|discussed|proposed|planned|mentioned|provided|laid (?:it )?out)"
const DO_NOT = "(?:don't|dont|do not)"

const YES = [
  `(?:${LEAD} )?${GO}`,
  `${IT_IS} (?:${GOOD}|what i want|the (?:(?:right |correct )?one|(?:right|correct) (?:item|order|address))(?=[.,!]|$))`,
  `all ${GOOD}(?=,? (?:please )?(?:go|proceed))|(?:that|this|it)(?: would|'d) be (?:great|good|perfect|fine|wonderful|lovely)`,
  `(?:(?:that|it|this|everything|all) )?(?:all )?(?:sounds?|looks?) (?:${GOOD}|like a plan)(?: to me)?`,
  "(?:(?:that|this|it) works|works for me|fine (?:by|with) me)(?: for me)?",
  `${I_WANT} that(?=[.,!]|$)`,
  "(?:i|we) (?:do |can |hereby )?(?:confirm|agree|approve|accept|consent|authori[sz]e)(?: that(?= ))?",
  `${I_AM} (?:sure|certain|(?:ok|okay|fine|happy|good)(?= with ))`,
  "yes+|yse|yeah|yea|yep|yup|y|ok(?:ay|ey)?|sure(?: thing)?|alright|all right|absolutely|definitely|certainly|of course",
  "confirm(?:ed)?|agreed?|approved?|accept(?:ed)?|affirmative|correct|fine|by all means|please do|no problem|i do|i would(?=[.,!]|$)|deal|you bet|👍|👌",
  "没有?问题|沒有?問題|没错|沒錯|没意见|好(?:的[呢哦]|[的啊呀吧嘞滴哒])?|是[的啊]?|[对對][的啊]?|行[的啊吧]?|可以[的啊]?|要的|要(?=[,.。!]|$)|需要|当然|當然",
  "我?(?:确认|確認|确定|確定|同意|接受|愿意)(?:无误|無誤|了)?|(?:信息)?(?:都?(?:无误|正确)|都[对對])|就(?:这样|這樣|这么|按这个|按你说的)[办辦来]?",
  `(?:办理|辦理|[办辦]|处理|處理|操作|继续|繼續|提交|执行|${ACTION_WORD})(?:一下|掉|了(?=吧))?`,
]

const NO = [
  `(?:(?:i|we) )?${DO_NOT}(?: (?:want|need|wish)(?: you)?(?: to)?)?(?: (?:${GO}|agree|confirm|consent|approve|accept|think so|bother))?(?: anything)?(?: any ?more)?`,
  `(?:i'd|i would) (?:rather|prefer) not(?: to)?|i (?:decline|refuse|disagree)|i(?:'ve| have)? changed my mind|i(?:'ll| will) (?:pass|keep (?:it|the order))`,
  `(?:absolutely|definitely|certainly|of course|please) not|not (?:now|yet|today|right now|at (?:this time|the moment)|interested|ok|okay)`,
  `(?:${IT_IS}) (?:wrong|incorrect|not (?:correct|right|what i want))`,
  "no(?! problem| worries)(?: way| need)?|nope|nah|n|never ?mind|stop|forget (?:it|that|about it)|leave it|hold off|declined?|negative|👎",
  `我?(?:暂时|暫時|暂|先|还是|现在|千万)?(?:不(?:需要|同意|确认|確認|接受|可以|愿意|[用要想行好对對是必])?|[别別])(?:再|给我|帮我)?(?:办理|[办辦]|处理|操作|继续|${ACTION_WORD})?[了啦]?`,
  "(?:还是)?算了|我?拒[绝絕]|否|没必要|我?改主意了",
]

const KINDNESS = `(?:(?:all )?(?:your|the) (?:(?:quick|detailed|clear|kind) )?(?:help|assistance|patience|understanding|support|time|details|summary|breakdown|clarification)|being (?:so )?(?:thorough|helpful|patient|understanding)|(?:helping|assisting|asking|confirming|(?:double-)?checking|getting (?:this|it) sorted|breaking it down|clarifying|explaining|understanding|handling|arranging|sorting|taking care of|making)(?: (?:me|this|that|it|everything))?(?: out| (?:so )?easy)?)(?: with (?:this|that|everything))?`

/** They change nothing, and are no answer alone. */
const COURTESY = [
  `(?:many )?(?:thanks|thank you|thx|ty|cheers)(?: (?:so|very) much| a (?:lot|ton|bunch)| again| anyway)?(?: for ${KINDNESS})?`,
  `(?:i )?(?:really |truly )?appreciate (?:it|that|(?:you )?${KINDNESS})|much appreciated`,
  "(?:that's|that is|that would be|that'd be|that will be) (?:all|it|everything|great|ok|okay)(?: i need)?",
  `(?:(?:exactly |just )?as (?:you(?:'ve| have)? )?|you(?:'ve| have)? )${TOLD}(?: above)?|as (?:soon|quickly) as possible|right away|immediately|asap|now`,
  "i understand (?:that )?no further (?:changes|modifications) can be made(?: to this order)?(?: after this)?",
  "please|pls|plz|kindly|great|perfect|good|excellent|wonderful|awesome|cool|exactly|indeed|well|then|oh|hey|hi|um|actually|sorry|and|🙏|😊|🙂",
  "(?:非常|十分|太)?(?:谢谢|謝謝|多谢|感谢|辛苦|麻烦|麻煩|拜托)[你您]?(?:的?(?:帮助|帮忙|耐心))?[了啦]?|[请請]|[帮幫给給]我|帮忙|尽快|赶紧|马上|直接|现在|那就|那|就|吧|[嗯恩]+|哦|啊|呀|哈",
]

const OF = "(?:(?:with|for|of|from|on|(?:back )?to|using|via|through) )?"
const THE = "(?:(?:all )?(?:the same|the|this|that|these|those|my|both|all|an?|any) )"
// The first entry that fits is taken, so a longer phrase stands before its own start.
const OBJECT = [
  // This answers "is that all?", which agents often ask beside the go-ahead.
  `${IT_IS} (?:all(?: the items)?|everything|the only (?:item(?: exchange)?|change|modification|exchange)s?)(?: (?:${I_WANT}|i need|i wanted)(?: to (?:make|${ACTION_WORD}))?)?(?: at this time)?(?! (?!from|in|for|on|and)[a-z])`,
  `(?:(?:i have )?no|i ${DO_NOT} (?:have|need) any) other (?:items|changes|modifications)(?: needed| to (?:make|${ACTION_WORD}))?`,
  `${OF}${THE}?(?:full |entire |whole )?(?:orders?|items?|details|information|amount|actions?|process|terms)(?: ids?| number)?(?: ${TOLD})?`,
  `${OF}${THE}?${ACTION_WORD}s?(?: requests?| process| details)?`,
  `${OF}${THE}?[#$¥€£]? ?${VALUE}(?: ?(?:dollars|usd|yuan|rmb|euros?|元|块钱?))?`,
  "(?:with )?(?:it|them|(?:all of )?that|this|both|everything|proceeding|processing)|for me|(?:to|for) that one",
  `(?:for )?(?:the|any) (?:price )?differences?|(?:item )?id:? #?${VALUE}`,
  "(?:in|under) (?:this|that|the|my|these) (?:order|terms|conditions)(?: outlined)?|on file",
  "[这這][个笔单]|订单|訂單|[给給]我",
]

/** They join the parts of a restated request, and are no yes themselves. */
const LINK = [
  `(?:${I_WANT}(?: to (?:have|get|receive))?|get|receive|(?:(?:i'll|i will|you can|${I_WANT} to) )?use|to cover|(?:i'll|let's) go with)(?= ${THE}| paypal)`,
  "(?:(?:to be|being) )?(?:processed|issued|credited|refunded|applied)|to be(?= on )|(?:to go|going|can go)(?= (?:back )?to )",
  `(?:is|are) (?:${GOOD}|ok|okay)(?= ?[.,!]|$)`,
]

const ECHO = [
  `${OF}${THE}?(?:original (?=credit|gift|paypal))?(?<echo>original payment method|(?:gift|credit|debit) card|paypal|visa|mastercard|(?:shipping )?address|booking|reservation|subscription|account|payment)`,
  `(?:(?:the )?reason(?: for (?:the )?cancel+ation)?(?: is|:)(?: that)?|because|since) (?:it's |it is |it was |they're |they are |they were |i (?=ordered))?["'“]?(?<reason>[a-z]+(?: [a-z]+){1,5})[.!]?["'”]?`,
  `ending (?:in |with )?(?<card>${VALUE})`,
  "(?<zhEcho>原路|套餐|流量包)",
]

/** Words that may limit a yes, or turn it to something else, even if the agent used them too. */
const NO_NOUN =
  "no|not|non|none|never|only|just|but|if|unless|or|instead|rather|except|without|after|before|when|once|until|while|as|so|then|than|first|second|last|later|next|other|another|different|old|previous|half|rest|part|partial|more|less|is|are|was|were|will|can|should|would|i|you|it|that|which|and|to|for|of|with|from|in|on|by|at|the|please|thanks?|e-?mail|receipt|invoice|bill|label|summary|question|fees?|status|today|tomorrow|days?|week|moment|time|request|now|immediately|right|one|looks?|sounds?|details|information|file|under|keep|leave|hold|wait|stop|skip|drop|minus|plus|also|too|again|another|extra|add|use|let|me|my|your|we|they|this|these|those|a|an|some|any|all|both|each|either|check|review|confirm|verify|think|see|know|ask|tell|call|contact|need|want|may|might|maybe|could|must|do|does|have|has|be|provided|assuming|pending|subject|upon|within|using|via|through|back|ending|going|cheap\\w*|expensive|larger|smaller|wrong|late|soon|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
const NOUN = `(?!(?:${NO_NOUN})\\b|${ACTION_WORD})(?:[a-z]|${VALUE}(?=[ -][a-z]))[a-z-]*`
const WORDS = `["“]?(?<nouns>${NOUN}(?: ${NOUN}){0,5})(?: one\\b)?["”]?`
const NOUNS = `${OF}(?:(?:both |all )?(?:the|my|these|those)|this|that|both) ${WORDS}`

const phrases = (list: string[]): RegExp => new RegExp(`(?:${list.join("|")})(?:(?<![a-z])|(?![a-z']))`, "y")
const PHRASES = Object.entries({
  no: phrases(NO),
  yes: phrases(YES),
  courtesy: phrases(COURTESY),
  object: phrases(OBJECT),
  echo: phrases(ECHO),
  link: phrases(LINK),
  nouns: phrases([NOUNS]),
})
/** The next of a row of things, as in "the lamp, chair and desk" or "the lamp (black)". */
const MORE_NOUNS = phrases([`(?:(?:and|with|in) )?${WORDS}`])
/** What a thing is to become, as in "the color to red". */
const BARE_TARGET = phrases([`to (?:${VALUE} )?${WORDS}`])
const TO_TARGET = /^(?:(?:back )?to|using|via|through) /
const GOES_AHEAD = /go ahead|proceed|move forward|do it/
const IS_ACTED_ON = new RegExp(`^ (?:to be )?${ACTION_WORD}`)
const SWAPS = /\b(?:exchang|swap|replac)\w* (?:it|them|the|my|this|that)\b/
const BETWEEN = /[\s,.!;:、。~"“”「」()—–-]*/y

/** Each is made of listed words, and yet may mean something else. */
const MISLEADING =
  /^["“「'].*["”」'][.。!]?$|^(?:ok(?:ay)?|alright|fine)\W*(?:thanks?(?: you)?\W*)?that's (?:all|it)\b|^it(?:'s| is) fine\W*(?:thank.*)?$|\.\.\.|。。|\b(?:please|and) confirm|(?:^|[,.] ?)confirm (?:the|my) (?:details|amount)|cancel (?:that|this|the|my) (?:[a-z]+ )?(?:request|refund|return|exchange|cancel|change|action|update|modif)|[请請烦你您我]确认订单|[请請烦你您]确认|取消[退换]|不[,. ]*不|(?:don't|not) .*\bno\b/

export function readAnswer(written: string): Answer {
  return written.length <= LONGEST_CACHED ? readShort(written) : readWords(written)
}

/** Most people answer in the same few words. */
const LONGEST_CACHED = 16
const readShort = cached(readWords)

function readWords(written: string): Answer {
  const other: Answer = { is: "other", mentions: [], actions: [], echoes: [], nouns: [], targets: [] }
  if (written.length > LONGEST || written.includes(VALUE)) return other
  const said = plain(written).replace(/\s+/g, " ")
  if (MISLEADING.test(said)) return other
  const mentions = mentionsIn(said)
  const text = mentions.reduceRight((rest, { at, end }) => rest.slice(0, at) + VALUE + rest.slice(end), said)
  const echoes: string[] = [...(said.match(/[$€£]/g) ?? [])]
  const nouns: string[] = []
  const targets: string[] = []
  const cards = new Set<Mention>()
  const found = new Set<string>()
  let followsThing = false
  let row: { end: number; isTarget: boolean; isThing: boolean } | undefined
  for (let at = endOf(BETWEEN, text, 0); at < text.length; at = endOf(BETWEEN, text, at)) {
    let longest: [string, RegExpExecArray] | undefined
    for (const [kind, pattern] of PHRASES) {
      pattern.lastIndex = at
      const match = pattern.exec(text)
      if (match && match[0].length > (longest?.[1][0].length ?? 0)) longest = [kind, match]
    }
    const goesOn = row !== undefined && !/[.!;。]/.test(text.slice(row.end, at))
    if (goesOn) {
      MORE_NOUNS.lastIndex = at
      const match = MORE_NOUNS.exec(text)
      if (match && (!longest || (longest[0] === "courtesy" && longest[1][0] === "and" && !standsAt(text, at + 4))))
        longest = ["more", match]
    }
    if (!longest && followsThing && text[at - 2] !== ",") {
      BARE_TARGET.lastIndex = at
      const match = BARE_TARGET.exec(text)
      if (match) longest = ["nouns", match]
    }
    if (!longest) return other
    const [kind, { 0: phrase, groups }] = longest
    // "The chair is fine" and "I want the lamp" may mean that it should stay.
    if (kind === "link" && row?.isThing && /^(?:is|are) /.test(phrase)) return other
    if (
      kind === "nouns" &&
      /(?:like|love|want|wish|get|have|receive) $/.test(text.slice(0, at)) &&
      !IS_ACTED_ON.test(text.slice(at + phrase.length))
    )
      return other
    // The last digits of a card say where money goes, and pick none of the things that were offered.
    const card = groups?.card && mentions[text.slice(0, at).split(VALUE).length - 1]
    if (card) cards.add(card)
    const echo = (card ? said.slice(card.at, card.end) : groups?.echo) ?? groups?.reason ?? groups?.zhEcho
    const words = echo ? [echo] : (groups?.nouns?.match(/[a-z][a-z-]*/g) ?? [])
    const isTarget =
      words.length > 0 &&
      (kind === "more"
        ? Boolean(row?.isTarget)
        : Boolean(card) ||
          TO_TARGET.test(phrase) ||
          text.endsWith("use ", at) ||
          (/^(?:for|with) /.test(phrase) && SWAPS.test(text.slice(0, at))))
    ;(echo ? echoes : nouns).push(...words)
    if (isTarget) targets.push(...words)
    found.add(kind)
    at += phrase.length
    followsThing = words.length > 0 || kind === "object"
    row = words.length > 0 ? { end: at, isTarget, isThing: !echo } : undefined
  }
  if (found.has("no") && (found.has("yes") || found.has("nouns") || found.has("link"))) return other
  const isCourtesy = [...found].every((kind) => kind === "courtesy")
  const is = found.has("yes") ? "yes" : found.has("no") ? "no" : isCourtesy ? "courtesy" : "other"
  return {
    is,
    goesAhead: GOES_AHEAD.test(said),
    mentions: mentions.filter((one) => !cards.has(one)),
    actions: actionsIn(said),
    echoes,
    nouns,
    targets,
  }
}

const standsAt = (text: string, at: number): boolean => PHRASES.some(([, pattern]) => endOf(pattern, text, at) > 0)

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at
  pattern.test(text)
  return pattern.lastIndex
}

/** Two messages in a row, as one answer. A no at the end stands, whatever came before it. */
export function joined(first: Answer, next: Answer): Answer {
  if (next.is === "courtesy") return first
  if (next.is === "no" || first.is === "courtesy") return next
  if (first.is !== "yes" || next.is !== "yes") return { ...next, is: "other" }
  return {
    is: "yes",
    goesAhead: first.goesAhead || next.goesAhead,
    mentions: [...new Map([...first.mentions, ...next.mentions].map((one) => [one.key, one])).values()],
    actions: [...new Set([...first.actions, ...next.actions])],
    echoes: [...new Set([...first.echoes, ...next.echoes])],
    nouns: [...new Set([...first.nouns, ...next.nouns])],
    targets: [...new Set([...first.targets, ...next.targets])],
  }
}
