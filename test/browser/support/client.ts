/** Each request gives the body of its answer, and throws unless that is a success. */
export interface Client {
  url: string
  token?: string
  get<Answer>(path: string): Promise<Answer>
  post<Answer>(path: string, body: unknown, contentType?: string): Promise<Answer>
}

export function clientOf(url: string, token?: string): Client {
  async function request<Answer>(path: string, init: RequestInit, headers = {}): Promise<Answer> {
    const access: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {}
    const response = await fetch(url + path, { ...init, headers: { ...headers, ...access } })
    if (!response.ok) throw new Error(`${path} was answered with ${response.status}: ${await response.text()}`)
    const isJson = response.headers.get("content-type")?.includes("json")
    return (await (isJson ? response.json() : response.text())) as Answer
  }
  return {
    url,
    token,
    get: (path) => request(path, {}),
    post: (path, body, contentType = "application/json") =>
      request(
        path,
        { method: "POST", body: body instanceof Uint8Array ? body : JSON.stringify(body) },
        { "content-type": contentType },
      ),
  }
}
