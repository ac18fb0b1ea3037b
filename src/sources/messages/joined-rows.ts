import type { Gap } from "../../run/run.ts"
import { wordsOf } from "../gaps/field-names.ts"
import { describe, type Fields, label } from "../values/pick.ts"
import { knownRole } from "./role.ts"
import { type Marked, OTHER_CELLS, UNMAPPED } from "./unread.ts"

const NAMES_CONVERSATION =
  /\b(?:conversation|conv|convo|session|thread|chat|dialog|dialogue|ticket|case|sid|interaction|contact|episode|room|incident|issue|customer|user|client|visitor|caller|account|phone|email)(?: ?(?:id|ref|no|num|number|key|uuid|code))?$|\bcall (?:ref|no|number)$|^(?:customer|user|client|visitor) ?name$|(?:会话|會話|对话|對話|工单|工單|通话|客户|客戶|用户|用戶|访客|手机|流水)(?: ?id|编号|編號|号|號|号码|标识|名)?$/
/** These change within one conversation, often at each of the person's messages. */
const NAMES_OTHER =
  /\b(?:turn|round|step|exchange|seq|sequence|index|idx|order|position|request|response|prompt|invocation|message|msg|parent|span|tool|call id|time|timestamp|date|day|at|model|version|tokens?|cost|latency|duration|ms|score|rating|intent|topic|stage|phase|content|text|role|type|status)(?: ?(?:id|no|num|number))?$|轮|輪|步骤|序号|订单|消息|时间|日期|模型|版本|耗时|评分|意图/
const LOOKS_LIKE_ID = /^(?!\d{1,4}[-/.:]\d{1,2}(?:[-/.:]|$))(?=\D*\d)[\p{L}\d_#:.@-]{1,80}$/u
const MAX_COLUMNS = 200

/** A gap where messages were taken as one conversation, although one of their fields seems to tell several apart. */
export function gapOfJoinedRows(rows: readonly Marked[]): Gap | undefined {
  const cells = rows.map((row) => row[OTHER_CELLS] ?? withMetadata(row[UNMAPPED]?.fields ?? row))
  const names = new Set<string>()
  for (const fields of cells) for (const name in fields) if (names.size < MAX_COLUMNS) names.add(name)
  const isPerson = rows.map(({ role, type }) => knownRole(role ?? type) === "user")
  const name = [...names].find((one) =>
    separates(
      wordsOf(one),
      cells.map((fields) => label(fields[one])),
      isPerson,
    ),
  )
  if (name === undefined) return undefined
  const noun = rows[0]?.[OTHER_CELLS] ? "column" : "field"
  const option = /^[\p{L}\d_.-]+$/u.test(name) ? `conversation=${name}` : describe(`conversation=${name}`)
  return {
    message: `The messages were read as one conversation, but the ${noun} ${describe(name)} seems to tell several apart. If it does, add --map ${option}. If not, give them all the same "conversation_id".`,
    steps: true,
    mixed: true,
  }
}

function withMetadata(fields: Fields): Fields {
  const { metadata } = fields
  if (typeof metadata !== "object" || metadata === null) return fields
  return {
    ...fields,
    ...Object.fromEntries(Object.entries(metadata).map(([name, value]) => [`metadata.${name}`, value])),
  }
}

function separates(name: string, values: readonly (string | undefined)[], isPerson: readonly boolean[]): boolean {
  const isNamed = NAMES_CONVERSATION.test(name)
  if (!isNamed && (name === "id" || NAMES_OTHER.test(name))) return false
  const groups = new Map<string, { hasPerson: boolean; hasAgent: boolean }>()
  let current: string | undefined
  for (const [at, value] of values.entries()) {
    if (!isNamed && value !== undefined && !LOOKS_LIKE_ID.test(value)) return false
    // Merged cells have their value in the first row only, but so does a count of the person's words.
    current = value ?? (isNamed || /\p{L}/u.test(current ?? "") ? current : undefined)
    if (current === undefined) continue
    const group = groups.get(current) ?? { hasPerson: false, hasAgent: false }
    groups.set(current, group)
    group[isPerson[at] ? "hasPerson" : "hasAgent"] = true
  }
  const all = [...groups.values()]
  const opened = all.filter(({ hasPerson }) => hasPerson).length
  if (isNamed) return opened > 1 || (opened === 0 && all.length > 1)
  const whole = all.filter(({ hasPerson, hasAgent }) => hasPerson && hasAgent).length
  return whole > 1 && whole * 2 > all.length
}
