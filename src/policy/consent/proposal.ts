import { isRecord, parseIfJson } from "../../base/json.ts"
import { ACTION_WORD, type Action, actionsIn } from "./actions.ts"
import { type Mention, mentionsIn, plain } from "./mentions.ts"

export interface Sentence {
  text: string
  mentions: Mention[]
  actions: Action[]
  /** For an item of a list, the sentence that leads into the list. */
  lead?: Sentence
  /** `bare` asks only for a go-ahead, `offer` for a go-ahead to what it names, `more` whether that is all, and `other` for anything else. */
  asks?: "bare" | "offer" | "more" | "other"
}

/** What the agent said to the person. */
export interface Proposal {
  text: string
  /** The sentences that deny nothing and give no choice. */
  affirmed: string
  sentences: Sentence[]
  questions: Sentence[]
  mentions: Mention[]
  actions: Action[]
}

const SENTENCE_END = /(?<=[。!?])(?![)"'”])|(?<=[^\d\s]\.|\S\S\d\.|[$¥€£#a-z]\d+\.)\s+/
const ITEM = /^\s*(?:[-•+|]|\d+[.)、])/

/** Words that offer a way to say no or to ask, and are no second choice. */
const WAY_OUT =
  /\(?["'“]?\b(?:yes|y)["'”]? ?(?:\/|or) ?["'“]?(?:no|n)\b["'”]?\)?|,? (?:or|and) (?:please )?let me know (?:if|of) (?:there|you (?:have|need)|you'd like to make any|any).*|^if (?:any|you (?:need|want) to (?:make )?(?:any|change)).*|^(?:- |also, |additionally, )?if (?:you have|there(?:'s| is| are)) any.*|^(?:- |also, )?if (?:you(?:'d| would)? prefer|you have a different|anything needs).*(?:let me know|please provide).*|,? and that you have (?:provided|listed) all.*|^(?:please )?let me know if (?:you have|there(?:'s| is| are)) any.*|,? or ["'“]?no["'”]? to .*| or not\b|\(?是\/否\)?|如有.{0,6}[问疑].*/g
const ASKS =
  /\?|[吗嗎么呢][。!]?$|是否|要不要|[请請烦].{0,3}(?:确认|確認|回复|回覆|告知|告诉|提供|选择)|回复.{0,2}(?:确认|是|y)|确认后|(?:please|kindly|you to|need to|like to) (?:\w+ )?(?:confirm|provide|specify|choose|select|tell)|\b(?:reply|respond|say|type|answer)\b.{0,20}\b(?:yes|confirm)|^confirm\b|let me know|(?:once|if) you (?:confirm|agree)|(?:need|await|awaiting|with) your confirmation/
const ASKS_OTHER =
  /^(?:[-\d.) ]*)(?:and |also,? |so,? )?(?:did|have|has|was|were|do you (?:have|mind|understand|see|remember)|would you mind)\b|\b(?:which|what|when|where|why|how|who)\b(?<!, which)|\b(?:anything|something) else|\bany (?:other|more|questions|changes|objections?)|\b(?:provide|specify|choose|select|understand|aware|instead|keep|first|later|wait)\b|\bor\b|还是|還是|或|哪|什么|什麼|怎么|多少|其他|其它|别的|理解|明白|清楚|知道|本人|提供|选择|保留|收到|[过過][吗嗎]|了[吗嗎]|是您的|稍[等后]|先/
/** To look into an action, or to write about it, is not to take it. */
const ABOUT =
  /\b(?:check|look|verify|review|explain|know(?<!let me know)|hear|see|show|tell|remind|status|policy|eligib\w+|receipt|invoice|summary|survey|human|agent|supervisor|asking|calling|referring|mean)\b|查|了解|介绍|解释|说明|提醒|进度|政策|规则|发票|账单|短信|人工|咨询/
const OFFERS =
  /\b(?:shall|should|can|may) (?:i|we)\b|\b(?:i|we)(?:'ll| will| can| could|'m (?:going|about|ready) to| am (?:going|about|ready) to)\b|would you like|you(?:'d| would) like|you (?:want|wish|agree)|want me to|proceed|go ahead|will be|[将將]|[为為帮幫给給][您你]|是否|要不要|办理|辦理|[您你]?(?:确认|确定|同意)要|[您你]要/
const GO_AHEAD =
  /proceed|go ahead|continue|confirm|agree|\b(?:ok|okay|alright|sure|correct|right|good|work|fine|yes)\b|确认|確認|确定|可以|[好行对][吗嗎不]|同意|继续/
const BARE =
  /^(?:[^\p{L}]|\b(?:shall|should|can|could|may|would|will|do|does|is|are|i|we|me|you|your|it|that|this|these|those|the|a|all|everything|above|following|few|so|to|with|and|if|by|for|once|before|just|please|kindly|like|want|wish|need|ready|happy|let|know|go|ahead|proceed|proceeding|continue|confirm|confirmation|agree|approve|accept|ok|okay|alright|sure|correct|right|good|fine|sound|sounds|look|looks|work|works|details|information|reply|replying|respond|responding|say|saying|type|typing|answer|clear|explicit|final|move|forward|immediately|yes|process|now|have|d|ll|s)\b|[请請您你我吗嗎么呢吧的是否要不为為帮好行对]|确认|確認|确定|可以|同意|继续|办理|辦理|处理|操作|回复|回覆|以上|上述|信息|无误|正确|这样|现在|需要|问|没问题|[哦哈呀啦亲]|即可)*$/u
const STARTS_WITH_ACTION = new RegExp(`^(?:ok to |okay to |要|需要)?${ACTION_WORD}`)

export function readProposal(written: string): Proposal {
  const text = plain(unwrapped(written))
  const sentences: Sentence[] = []
  const mentions: Mention[] = []
  const actions: Action[] = []
  let lead: Sentence | undefined
  for (const line of text.split("\n")) {
    const isItem = ITEM.test(line)
    for (const part of line.split(SENTENCE_END)) {
      const said = part.trim().replace(WAY_OUT, "").trim()
      if (said === "") continue
      const sentence: Sentence = { text: said, mentions: mentionsIn(said), actions: actionsIn(said) }
      if (isItem) sentence.lead = lead
      else lead = sentence
      if (ASKS.test(said)) sentence.asks = kindOfQuestion(sentence)
      sentences.push(sentence)
      mentions.push(...sentence.mentions)
      actions.push(...sentence.actions)
    }
  }
  return {
    text: text.replace(/\s+/g, " "),
    affirmed: sentences.reduce(
      (all, one) => (/\b(?:not|cannot|or)\b|n't|不|或/.test(one.text) ? all : `${all}\n${one.text}`),
      "",
    ),
    sentences,
    questions: sentences.filter(({ asks }) => asks),
    mentions,
    actions,
  }
}

/** Some agents answer as `{ "message": "…" }`. */
function unwrapped(written: string): string {
  const data = written.startsWith("{") ? parseIfJson(written) : undefined
  const texts = isRecord(data) ? Object.values(data) : []
  return texts.length > 0 && texts.every((one) => typeof one === "string") ? texts.join("\n") : written
}

const ASKS_FOR_YES = /\bprovide (?:an? |your )?(?:(?:explicit|clear|final) )*(?:confirmation|["'“]?yes["'”]?)/
const WHAT_FOLLOWS = /,? and you(?: will|'ll) .*|, the (?:\w+ )?status will .*/
const ASKS_MORE =
  /\b(?:any (?:other|additional) (?:items?|changes)|anything else|(?:provided|included|listed) all|the only (?:item|change|modification))\b/

const FIRST_ACTION = new RegExp(ACTION_WORD)
/** What may stand before the action in a question. Any other word may be a verb that has the action as its object. */
const LEADING_WORDS = new Set(
  `shall should can could may would will do does is are be i we me you your it that this these those the a an all both everything above
  following so to with and if whether by for of on in as at once before just please kindly like want wish need ready happy glad able sure still certainly definitely help offer give
  going also now then let us know go ahead proceed proceeding continue confirm confirmation agree approve accept authorize authorise ok okay
  alright correct right good fine details information reply replying respond responding say saying type typing answer yes y n move forward
  process issue submit initiate start begin make complete finalize finalise arrange receive get have request apply use using go-ahead
  full entire whole order orders item items number id d ll s m re explicit final new same original method card gift credit paypal
  difference price amount total usd eur rmb cny dollars reason address flight reservation plan account looks look
  clear clearly explicitly payment processing submitting receiving provided selected chosen listed mentioned shipping delivery
  assist place cover each`.split(/\s+/),
)

function leadsStraightToAction(text: string): boolean {
  const lead = text.slice(0, Math.max(0, text.search(FIRST_ACTION))).replace(/\babout to\b/, "")
  const words = lead.match(/(?<![\w#-])[a-z]+(?![\w-])/g) ?? []
  return words.every((word) => LEADING_WORDS.has(word))
}

function kindOfQuestion({ text: whole, actions, mentions }: Sentence): Sentence["asks"] {
  const text = whole.replace(ASKS_FOR_YES, "confirm").replace(WHAT_FOLLOWS, "")
  if (ASKS_MORE.test(text) && !/proceed|go ahead/.test(text)) return "more"
  if (text.length < 200 && BARE.test(text)) return "bare"
  if (ASKS_OTHER.test(text)) return "other"
  if (ABOUT.test(text) && !actions.includes("send")) return "other"
  const isGoAhead = GO_AHEAD.test(text)
  const isOffer = OFFERS.test(text)
  if (actions.length > 0 && !leadsStraightToAction(text)) return "other"
  if (actions.length > 0) return isGoAhead || isOffer || STARTS_WITH_ACTION.test(text) ? "offer" : "other"
  return (isOffer && mentions.length > 0) || /proceed|go ahead|move forward/.test(text) ? "offer" : "other"
}

export const offers = ({ text, actions }: Sentence): boolean => actions.length > 0 || OFFERS.test(text)

const REFUSES =
  /\b(?:not|cannot|unable|never|no longer (?!need)|ineligible|non-?refundable|impossible|denied|rejected|already|previously)\b|n't\b|\b(?:has|have|was|were)(?: been)?(?: \w+ly)? (?:refunded|cancel+ed|returned|exchanged|processed|issued|updated|changed|modified)|\b(?:cancel|stop|reverse|withdraw|decline|reject|skip)\w* (?:the|your|this|that) (?:\S+ )?(?:refund|return|exchange|payment|transfer)|(?:取消|撤[销回]|放弃)[^并且和后再,]{0,24}(?:退[款货]|换货|转账)|无法|無法|不[能可予支符会再退是]|没法|未能|已经?(?:[为给帮]您)?(?:成功)?[退取办换改]/
const HARMLESS =
  /already (?:been |in )?'?delivered|as previously \w+|cannot guarantee|(?:can(?:not|'t| not)) be (?:undone|reversed)|(?:is|'s|was) not (?:made (?:using|with) )?a gift card|(?:once|after) .*|\b(?:further|any ?more)\b.*|(?:无法|不可|不能)(?:撤销|撤回|恢复)|后.*/g
const CHOICE =
  /\b(?:either|alternatively|otherwise)\b|(?<!, |\(|with )\boptions\b|(?<!(?:this|that|colou?r|size) )\boption\b|\b(?:can|could|may)\b.*\bor\b|^or\b|可以?.*或|也可以|或者|方案|二选一/
const PART = /\b(?:half|partial(?:ly)?|part of|minus|less a|deduct\w*)\b|一半|部分|扣除/

/** Any verb but these may undo the action that is its object, as in "give up the refund". */
const CARRIES_OUT =
  "process|issue|submit|initiate|start|begin|make|do|confirm|complete|finali[sz]e|arrange|receive|get|see|send|have|request|approve|authori[sz]e|accept|apply|give(?! up)|offer|like|want|need|handle|credit|refund|cover|pay|charge|use|be|expect|set|both|summari[sz]e|recap|outline|with|for|to|that|and"
const DOES_ELSE = new RegExp(
  `(?:\\b(?:to|i|we|will|can)|'ll) (?!(?:${CARRIES_OUT})\\b)[a-z]+(?: up(?: on)?| off(?: on)?| out of| on| without)? (?:the|your|this|that) (?:\\S+ )?(?:refund|return|exchange|cancel+ation)\\b|(?:暂缓|暂停|推迟|搁置|不要(?<!要不要))[^,]{0,24}(?:退[款货]|换货|转账)`,
)

/** The action is left out, put off, made to depend on something, or handed to someone else. Chinese has no spaces for a list of words. */
const HEDGES =
  /\b(?:except|excluding|apart from|other than|unless|in case|instead of|in place of|next (?:week|month|year)|on hold)\b|\bif (?:it|they|the (?!above|details|information)\w+) (?:is|are|does|do|has|have|\w+s)\b(?! (?:ok|okay|correct|right|good|fine|acceptable|what))|(?:如果|假如|要是|若|一旦)(?![您你]?(?:确认|同意|没有?问题|无误|信息))|除了|[之以]外|代替|替代|而不是|驳回|拒绝|主管|上级|经理|能否|是否能|记录|登记|反馈|下个?[周月]/

const OWN_OFFER = /\b(?:i|we)(?:'ll| will| can| could)\b[^,;:]*/

/** It says that something cannot be done, will not be, or was done before. */
export const refuses = ({ text, actions }: Sentence): boolean =>
  DOES_ELSE.test(text) ||
  (actions.length > 0 && (HEDGES.test(text) || !leadsStraightToAction(OWN_OFFER.exec(text)?.[0] ?? ""))) ||
  (REFUSES.test(text) &&
    (/^(?:once|after) /.test(text) || REFUSES.test(text.replace(HARMLESS, ""))) &&
    !/^once .*,/.test(text))

const AS_IT_WAS =
  /\bfrom .*?(?= to |$)|\b(?:exchang|swap|replac)\w* (?:the|your) .*?(?= (?:for|with) )|\b(?:current(?:ly)?|old|previous|original item)\b.*?(?= (?:to|for|will) |$)|\b(?:paid|bought|was|were)\b.*?(?= will |$)|\bfrom:.*|从.*?(?=[改到至换变])|^.*(?=→|->)/gm

/** What it affirms, less the words for how things stand now. Of "from red to blue", that leaves "to blue". */
export const outcomeOf = ({ affirmed }: Proposal): string => affirmed.replace(AS_IT_WAS, "")

export const givesChoice = ({ text }: Sentence): boolean => CHOICE.test(text)

export const offersPart = ({ text }: Sentence): boolean => PART.test(text)

/** A yes to "is that all?" goes with a go-ahead, unlike a yes to "anything else?". */
export const asksIfAll = ({ text, asks }: Sentence): boolean =>
  asks === "more" && !/\b(?:any|anything|or|not)\b/.test(text)

/** To these, "no" may mean "go ahead". */
export const invitesNo = ({ text }: Sentence): boolean =>
  /\b(?:else|any|mind|instead|keep)\b|还有|其他|其它|别的|异议|疑问|保留/.test(text)
