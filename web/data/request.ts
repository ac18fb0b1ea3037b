import { bilingual, sayOf } from "../../src/messages/language.ts"
import type { Code } from "../../src/messages/message.ts"
import { hasSessionEnded, noteRefusal } from "../app/session.ts"
import { settings } from "../app/settings.ts"

/** The page at which a report written by `--html` opens. Absent when a server is behind the app. */
export const reportStart: string | undefined =
  document.querySelector<HTMLMetaElement>("meta[name=nofluke-start]")?.content

let packed: Map<string | undefined, HTMLElement> | undefined

/** A report holds the server's answers by their paths, each packed alone so that only those looked at are unpacked. */
async function fromReport(path: string): Promise<unknown> {
  packed ??= new Map(
    [...document.querySelectorAll<HTMLElement>("script[data-path]")].map((one) => [one.dataset.path, one]),
  )
  const base64 = packed.get(path)?.textContent
  if (!base64) return undefined
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

const w = bilingual({
  unreachable: [
    "The server does not answer. Check that nofluke serve is still running, then try again.",
    "服务器没有响应。请确认 nofluke serve 仍在运行，然后重试。",
  ],
  notJson: [
    (status: number) =>
      `Something in front of the server answered with status ${status}. Check the proxy, then try again.`,
    (status) => `服务器前面的代理返回了状态 ${status}。请检查代理后重试。`,
  ],
  signedOut: ["You were signed out in another tab.", "你已在另一个标签页中退出登录。"],
  notInReport: [
    "This report does not hold it. To see everything, run nofluke serve where the evaluation is stored.",
    "此报告不包含该内容。如需查看全部，请在保存该评测的位置运行 nofluke serve。",
  ],
})

export class RequestError extends Error {
  readonly status?: number
  readonly code?: string

  constructor(message: string, status?: number, code?: string) {
    super(message)
    this.status = status
    this.code = code
  }
}

const ONLY_INGESTS: Code = "token_only_ingests"

export function isRefusedToken(error: unknown): boolean {
  return error instanceof RequestError && (error.status === 401 || error.code === ONLY_INGESTS)
}

interface Options {
  /** Makes it a POST. */
  body?: object
  signal?: AbortSignal
  token?: string
}

export async function request<Answer>(path: string, options: Options = {}): Promise<Answer> {
  if (reportStart) {
    const held = await fromReport(path)
    if (held === undefined) throw new RequestError(w.notInReport, 404)
    return held as Answer
  }
  if (hasSessionEnded()) throw new RequestError(w.signedOut)
  const { body, signal, token = settings.token.get() } = options
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: {
      ...(body && { "content-type": "application/json" }),
      ...(token && { authorization: `Bearer ${token}` }),
    },
    signal,
  }).catch(() => {
    throw new RequestError(w.unreachable)
  })
  const answer = await response.json().catch(() => undefined)
  if (response.ok && answer !== undefined) return answer
  const error = new RequestError(
    typeof answer?.error === "string" ? sayOf(answer, answer.error) : w.notJson(response.status),
    response.status,
    answer?.code,
  )
  if (isRefusedToken(error)) noteRefusal(token)
  throw error
}
