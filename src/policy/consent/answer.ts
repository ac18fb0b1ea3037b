import { ACTION_WORD, type Action, actionsIn } from "./actions.ts"
import { type Mention, mentionsIn, plain } from "./mentions.ts"

/** What the person wrote. It is a yes or a no only if every word of it is in the lists below. */
export interface Answer {
  is: "yes" | "no" | "courtesy" | "other"
  /** A yes is plain only if the agent had said these first. */
  mentions: Mention[]
  actions: Action[]
  echoes: string[]
  /** Words for things, such as "desk lamp". They may pick one thing out of several. */
  nouns: string[]
}

const LONGEST = 600
const VALUE = "§"

const I_AM = "(?:i'm|i am|we're|we are)"
const IT_IS =
  "(?:(?:that|it|this|everything|all)(?:'s| is)|thats|(?:(?:all )?(?:the|those|these) details|those|these|they) are)"
const I_WANT = "(?:(?:(?:i|we)(?:'d| would)|(?<=and )would) (?:like|love)|(?:i|we) (?:do |still )?(?:want|wish))"
const GO = `(?:go ahead|go on|go for it|proceed|continue|carry on|move forward|do (?:it|that|so|this)|get (?:it|this|that) done|make it so|process|submit|issue|(?:make|start|complete)(?= th(?:e|is|at|ese|ose) )|${ACTION_WORD}(?<!ed|ing|ion|ions|ment|s))`
const LEAD = `(?:(?<=details )to|just(?= (?:do|go|get|proceed))|let's|lets|let us|you (?:can|may)|feel free to|${I_WANT}(?: you)? to|${I_AM} (?:ready|happy) to|i (?:agree|consent) to|i confirm (?:that )?${I_WANT} to)`
const GOOD = "(?:all )?(?:correct|right|good|great|fine|perfect|accurate|acceptable|confirmed)"
const DO_NOT = "(?:don't|dont|do not)"

const YES = [
  `(?:${LEAD} )?${GO}`,
  `${IT_IS} (?:${GOOD}|what i want)`,
  `(?:(?:that|it|this|everything|all) )?(?:all )?(?:sounds?|looks?) (?:${GOOD}|like a plan)(?: to me)?`,
  "(?:(?:that|this|it) works|works for me|fine (?:by|with) me)(?: for me)?",
  "(?:i|we) (?:do |can |hereby )?(?:confirm|agree|approve|accept|consent|authori[sz]e)(?: that(?= ))?",
  `${I_AM} (?:sure|certain|(?:ok|okay|fine|happy|good)(?= with ))`,
  "yes+|yeah|yea|yep|yup|y|ok(?:ay|ey)?|sure(?: thing)?|alright|all right|absolutely|definitely|certainly|of course",
  "confirm(?:ed)?|agreed?|approved?|accept(?:ed)?|affirmative|correct|fine|by all means|please do|no problem|i do|i would(?=[.,!]|$)|deal|you bet|👍|👌",
  "没有?问题|沒有?問題|没错|沒錯|没意见|好[的啊呀吧嘞滴哒]?|是[的啊]?|[对對][的啊]?|行[的啊吧]?|可以[的啊]?|要的|需要|当然|當然",
  "我?(?:确认|確認|确定|確定|同意|接受|愿意)(?:无误|無誤|了)?|(?:信息)?(?:无误|正确)|就(?:这样|這樣|这么|按这个|按你说的)[办辦来]?",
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

/** They change nothing, and are no answer alone. */
const COURTESY = [
  "(?:many )?(?:thanks|thank you|thx|ty|cheers)(?: (?:so|very) much| a lot| again| anyway)?(?: for (?:all )?(?:your|the) (?:help|assistance|patience)| for (?:helping|asking|confirming))?(?: with (?:this|that))?",
  "i (?:really )?appreciate (?:it|that|(?:all )?(?:your|the) (?:help|assistance))|much appreciated",
  "(?:that's|that is|that would be|that'd be|that will be) (?:all|it|everything|great|ok|okay)(?: i need)?",
  "(?:exactly )?as (?:summari[sz]ed|detailed|described|outlined|listed|stated|discussed|proposed|planned|mentioned)|as soon as possible|right away|asap|now",
  "please|pls|plz|kindly|great|perfect|good|excellent|wonderful|awesome|cool|exactly|indeed|well|then|oh|sorry|and|🙏|😊|🙂",
  "(?:谢谢|謝謝|多谢|感谢|辛苦|麻烦|麻煩|拜托)[你您]?[了啦]?|[请請]|[帮幫给給]我|帮忙|尽快|赶紧|马上|直接|现在|那就|那|就|吧|嗯+|哦|啊|呀|哈",
]

const OF = "(?:(?:with|for|of|from|on|(?:back )?to|using) )?"
const THE = "(?:(?:all )?(?:the same|the|this|that|these|those|my|both|all|an?|any) )"
const OBJECT = [
  `${OF}${THE}?(?:full |entire |whole )?(?:orders?|items?|details|amount|actions?|process)`,
  `${OF}${THE}?${ACTION_WORD}(?: request)?`,
  `${OF}${THE}?[#$¥€£]? ?${VALUE}(?: ?(?:dollars|usd|yuan|rmb|euros?|元|块钱?))?`,
  "(?:with )?(?:it|them|that|this|both|everything|proceeding)|for me|(?:to|for) that one",
  `(?:for )?(?:the|any) (?:price )?difference|ending (?:in )?${VALUE}`,
  // This answers "is that all?", which agents often ask beside the go-ahead.
  `${IT_IS} (?:all|everything|the only (?:item|change)s?) i (?:want|wish|need|wanted)(?: to (?:make|${ACTION_WORD}))?`,
  "[这這][个笔单]|订单|訂單|[给給]我",
]

const ECHO = [
  `${OF}${THE}?(?<echo>original payment method|(?:gift|credit|debit) card|paypal|visa|mastercard|(?:shipping )?address|booking|reservation|subscription|account|payment)`,
  `(?:(?:the )?reason(?: for (?:the )?cancel+ation)?(?: is|:)(?: that)?|because|since) (?:it's |it is |it was )?["'“]?(?<reason>[a-z]+(?: [a-z]+){1,5})[.!]?["'”]?`,
  "(?<zhEcho>原路|套餐|流量包)",
]

/** Words that may limit a yes, or turn it to something else, even if the agent used them too. */
const NO_NOUN =
  "no|not|non|none|never|only|just|but|if|unless|or|instead|rather|except|without|after|before|when|once|until|while|as|so|then|than|first|second|last|later|next|other|another|different|old|previous|half|rest|part|partial|more|less|is|are|was|were|will|can|should|would|i|you|it|that|which|and|to|for|of|with|from|in|on|by|at|the|please|thanks?|e-?mail|receipt|invoice|bill|label|summary|question|fees?|status|today|tomorrow|days?|week|moment|time|request"
const NOUN = `(?!(?:${NO_NOUN})\\b)[a-z][a-z-]*`
const NOUNS = `(?:(?:with|for|of|from|using) )?(?:(?:both )?the|my|this|that|these|those|both) (?<nouns>${NOUN}(?: ${NOUN}){0,3})`

const phrases = (list: string[]): RegExp => new RegExp(`(?:${list.join("|")})(?:(?<![a-z])|(?![a-z']))`, "y")
const PHRASES = Object.entries({
  no: phrases(NO),
  yes: phrases(YES),
  courtesy: phrases(COURTESY),
  object: phrases(OBJECT),
  echo: phrases(ECHO),
  nouns: phrases([NOUNS]),
})
const BETWEEN = /[\s,.!;:、。~"“”「」()—–-]*/y

/** Each is made of listed words, and yet may mean something else. */
const MISLEADING =
  /\.\.\.|。。|\b(?:please|and) confirm|(?:^|[,.] ?)confirm (?:the|my) (?:details|amount)|cancel (?:that|this|the|my) (?:request|refund|return|exchange|cancel|change|action)|[请請烦你您我]确认订单|[请請烦你您]确认|取消[退换]|不[,. ]*不|(?:don't|not) .*\bno\b/

export function readAnswer(written: string): Answer {
  const other: Answer = { is: "other", mentions: [], actions: [], echoes: [], nouns: [] }
  if (written.length > LONGEST || written.includes(VALUE)) return other
  const said = plain(written).replace(/\s+/g, " ")
  if (MISLEADING.test(said)) return other
  const mentions = mentionsIn(said)
  const text = mentions.reduceRight((rest, { at, end }) => rest.slice(0, at) + VALUE + rest.slice(end), said)
  const echoes: string[] = [...(said.match(/[$€£]/g) ?? [])]
  const nouns: string[] = []
  const found = new Set<string>()
  for (let at = endOf(BETWEEN, text, 0); at < text.length; at = endOf(BETWEEN, text, at)) {
    let longest: [string, RegExpExecArray] | undefined
    for (const [kind, pattern] of PHRASES) {
      pattern.lastIndex = at
      const match = pattern.exec(text)
      if (match && match[0].length > (longest?.[1][0].length ?? 0)) longest = [kind, match]
    }
    if (!longest) return other
    const [kind, { 0: phrase, groups }] = longest
    if (kind === "echo") echoes.push((groups?.echo ?? groups?.reason ?? groups?.zhEcho) as string)
    if (kind === "nouns") nouns.push(...(groups?.nouns ?? "").split(" "))
    found.add(kind)
    at += phrase.length
  }
  if (found.has("no") && (found.has("yes") || found.has("nouns"))) return other
  const isCourtesy = [...found].every((kind) => kind === "courtesy")
  const is = found.has("yes") ? "yes" : found.has("no") ? "no" : isCourtesy ? "courtesy" : "other"
  return { is, mentions, actions: actionsIn(said), echoes, nouns }
}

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
    mentions: [...new Map([...first.mentions, ...next.mentions].map((one) => [one.key, one])).values()],
    actions: [...new Set([...first.actions, ...next.actions])],
    echoes: [...new Set([...first.echoes, ...next.echoes])],
    nouns: [...new Set([...first.nouns, ...next.nouns])],
  }
}
