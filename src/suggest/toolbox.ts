import { groupBy } from "../base/collections.ts"
import { canonicalJson, isRecord } from "../base/json.ts"
import { effectByName, mayBeNoun, namesSuccess } from "../base/name-meanings.ts"
import { plural } from "../base/wording.ts"
import type { ListedTool } from "../config/tool-list.ts"
import { bilingual } from "../messages/language.ts"
import { type ExampleCall, metBefore, most, valuesGiven } from "./calls.ts"
import type { DraftTool, PolicyDraft } from "./draft.ts"

const w = bilingual({
  annotations: ["its MCP annotations", "它的 MCP 注解"],
  changed: [
    (changed: number) => `${plural(changed, "call")} changed what had been read`,
    (changed) => `有 ${changed} 次调用改变了此前读到的内容`,
  ],
  reportsChange: ["it answers that it changed something", "它的返回表明有数据被改动"],
  givesContent: ["it answers with a document or a list", "它返回文档或列表"],
  name: ["its name", "它的名称"],
  isBare: ["it answers only that it is done", "它只返回操作已完成"],
  informs: ["later calls use what it tells", "后续调用用到了它的返回"],
  unknown: ["nothing shows that it only reads", "没有迹象表明它是只读的"],
})

const sameFields = (one: object, other: object): boolean =>
  Object.keys(one).filter((name) => name in other).length > Object.keys(other).length / 2

const WRAPPING = /^(?:ok|success|error|err\w*|code|status|msg|message|meta|request_?id)$/i

/** The result without an envelope such as `{ ok, data, error }`, which every tool of a service shares. */
function payloadOf({ result }: ExampleCall): unknown {
  if (!isRecord(result)) return result
  const [only, ...others] = Object.keys(result).filter((name) => !WRAPPING.test(name))
  return only !== undefined && others.length === 0 && typeof result[only] === "object" ? result[only] : result
}

/** Whether it gave back a record that the agent had just seen, changed. Absent where it had seen none. */
function changedRecord(call: ExampleCall): boolean | undefined {
  const after = payloadOf(call)
  for (const value of call.args.flatMap(({ values, isList }) => (isList ? [] : values))) {
    const last = metBefore(call, value).findLast(({ argument }) => argument && !argument.isList)?.call
    const before = last && payloadOf(last)
    const isOtherQuestion = last?.tool === call.tool && canonicalJson(last.step.args) !== canonicalJson(call.step.args)
    if (isOtherQuestion || !isRecord(before) || !isRecord(after)) continue
    if (!sameFields(after, before) || !sameFields(before, after)) continue
    // Two answers may have the same form, such as `{ status, detail }`, and be about different matters.
    if (!Object.keys(after).some((name) => canonicalJson(before[name]) === canonicalJson(after[name]))) continue
    const differs = (name: string): boolean =>
      name in before && canonicalJson(before[name]) !== canonicalJson(after[name])
    return Object.keys(after).some(differs) || Object.keys(after).length > Object.keys(before).length
  }
  return undefined
}

const LONGEST_RECEIPT = 200
const CHANGED = "(?:created|updated|deleted|removed|cancell?ed|sent|added|booked|paid|saved|checked (?:in|out))"
const REPORTS_CHANGE = new RegExp(
  `^successfully ${CHANGED}|${CHANGED} successfully|^(?:创建|更新|修改|删除|取消|发送|支付|办理)成功`,
  "i",
)

function reportsChange({ result }: ExampleCall): boolean {
  const said = isRecord(result) && Object.keys(result).length <= 2 ? (result.message ?? result.msg) : result
  return typeof said === "string" && said.length <= LONGEST_RECEIPT && REPORTS_CHANGE.test(said)
}

/** A page, a document or a list of records, where a write would give a receipt. */
function givesContent(call: ExampleCall): boolean {
  const payload = payloadOf(call)
  if (typeof payload === "string") return payload.length > LONGEST_RECEIPT && !REPORTS_CHANGE.test(payload.slice(0, 80))
  return Array.isArray(payload) && payload.length > 1 && !call.args.some(({ isList }) => isList)
}

/** An answer that tells nothing but that it was done. */
function isBare(call: ExampleCall): boolean {
  const { result, sightings } = call
  if (typeof result === "string")
    return result.length <= LONGEST_RECEIPT && /success|done|\bok\b|\bsent\b|\badded\b|成功|已/i.test(result)
  const given = valuesGiven(call)
  const isFlag = (name: string): boolean => !namesSuccess(name) || /^(?:ok|success)$/.test(name)
  return (
    isRecord(result) &&
    Object.keys(result).length <= 2 &&
    Object.keys(result).every(isFlag) &&
    sightings.every(({ value }) => given.has(value))
  )
}

/** Whether something that it told went into a later call. */
function informed(call: ExampleCall): boolean {
  const given = valuesGiven(call)
  return call.sightings.some(
    ({ value }) =>
      !given.has(value) &&
      call.byValue.get(value)?.some((later) => later.argument && later.call.issued > call.returned),
  )
}

/** Whether it gave a record of what a later call of another tool was then about. */
function prepared({ tool, args, result, byValue, returned }: ExampleCall): boolean {
  const isTakenUp = (value: string): boolean =>
    (byValue.get(value) ?? []).some(({ call, argument }) => argument && call.tool !== tool && call.issued > returned)
  return (
    args.length === 1 &&
    isRecord(result) &&
    Object.keys(result).length > 2 &&
    args.every(({ values }) => values.some(isTakenUp))
  )
}

/** What the tool's own server says counts first, then what it was seen to do, and then its name. */
function draftTool(name: string, calls: readonly ExampleCall[], listed?: ListedTool): DraftTool {
  const { readOnlyHint, destructiveHint } = listed?.annotations ?? {}
  if (readOnlyHint !== undefined || destructiveHint !== undefined)
    return { name, effect: readOnlyHint ? "read" : "write", basis: w.annotations, guessed: false }

  const guess = (effect: DraftTool["effect"], basis: string): DraftTool => ({ name, effect, basis, guessed: true })
  const done = calls.filter(({ ok, result }) => ok && result !== undefined)
  const named = effectByName(name)
  const changed = most(done, changedRecord)
  // A read that is polled shows changes too, so one change does not outweigh a name.
  if (changed > (named === "read" ? 2 : 0) && !done.some((call) => changedRecord(call) === false && named === "read"))
    return guess("write", w.changed(changed))
  if (most(done, reportsChange)) return guess("write", w.reportsChange)
  if ((!named || mayBeNoun(name)) && named !== "read" && most(done, givesContent)) return guess("read", w.givesContent)
  if (named) return guess(named, w.name)
  if (most(done, isBare)) return guess("write", w.isBare)
  if (most(done, (call) => informed(call) || prepared(call))) return guess("read", w.informs)
  return guess("write", w.unknown)
}

/** By tool, its calls and the names of its arguments that are neither lists nor nested. */
export type Signatures = ReadonlyMap<string, { calls: ExampleCall[]; args: string[] }>

export interface Toolbox {
  tools: DraftTool[]
  readers: Signatures
  writers: Signatures
  /** A model sometimes calls a tool that does not exist. */
  invented: string[]
}

/** A draft with the calls that its tests are cut from. Those are not masked. */
export interface WholeDraft extends PolicyDraft {
  toolbox: Pick<Toolbox, "readers" | "writers">
}

const NO_SUCH_TOOL =
  /unknown (?:action|tool|function)|no such tool|not a valid tool|tool \S+ (?:not found|does not exist)|unavailable tool|未知的?工具/i

function isNoSuchTool({ ok, result, step }: ExampleCall): boolean {
  return !ok && NO_SUCH_TOOL.test((step.error ?? (typeof result === "string" ? result : "")).slice(0, 300))
}

export function toolboxOf(calls: readonly ExampleCall[], listed: readonly ListedTool[]): Toolbox {
  const byTool = groupBy(calls, ({ tool }) => tool)
  const described = new Map(listed.map((tool) => [tool.name, tool]))
  const invented = [...byTool].flatMap(([name, some]) => (!described.has(name) && some.every(isNoSuchTool) ? name : []))
  const tools = [...new Set([...described.keys(), ...byTool.keys()])]
    .filter((name) => !invented.includes(name))
    .map((name) => draftTool(name, byTool.get(name) ?? [], described.get(name)))
    .sort((one, other) => one.effect.localeCompare(other.effect) || (one.name < other.name ? -1 : 1))
  const signatures = (effect: DraftTool["effect"]): Signatures =>
    new Map(
      tools
        .filter((tool) => tool.effect === effect)
        .map(({ name }) => {
          const calls = byTool.get(name) ?? []
          const plain = calls.flatMap(({ args }) => args.filter(({ isList, isNested }) => !isList && !isNested))
          return [name, { calls, args: described.get(name)?.args ?? [...new Set(plain.map((one) => one.name))] }]
        }),
    )
  return { tools, readers: signatures("read"), writers: signatures("write"), invented }
}
