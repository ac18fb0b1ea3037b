import { afterEach, describe, expect, test, vi } from "vitest"
import { jsonServer, scriptedModel } from "../../test/support/scripted-model.ts"
import { openModel } from "./open-model.ts"

afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const AT_ONCE = { "retry-after-ms": "0" }

describe.each(["openai", "anthropic"])("the %s API", (api) => {
  /** Gives the answer or the error, and the failures that were told of. */
  async function ask({ baseUrl }, settings = {}, { signal = new AbortController().signal, onFailure } = {}) {
    const model = await openModel({ model: `${api}/scripted`, baseUrl, maxTokens: 99, ...settings })
    const failures = []
    const request = { messages: [{ role: "user", content: "Hi" }], signal }
    const answer = await model
      .ask({ ...request, onFailure: onFailure ?? ((text) => failures.push(text)) })
      .catch(String)
    return { answer, failures }
  }

  test("gets the key, the settings, the extra fields and the url's query", async () => {
    vi.stubEnv("TEST_KEY", "made-up-key\n")
    const { baseUrl, requests } = await scriptedModel(["Hello"])
    const settings = { apiKeyEnv: "TEST_KEY", temperature: 0, extraBody: { top_k: 3 } }
    expect((await ask({ baseUrl: `${baseUrl}/?version=2` }, settings)).answer.text).toBe("Hello")
    expect(requests).toMatchObject([
      {
        path: expect.stringMatching(/\w\?version=2$/),
        headers: api === "openai" ? { authorization: "Bearer made-up-key" } : { "x-api-key": "made-up-key" },
        body: { model: "scripted", temperature: 0, max_tokens: 99, top_k: 3 },
      },
    ])
  })

  test("is not sent the provider's key at another host, and a 401 says so and is not retried", async () => {
    for (const name of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]) vi.stubEnv(name, "made-up-key")
    const endpoint = await scriptedModel([{ status: 401 }, "Hello"])
    expect((await ask(endpoint)).answer).toMatch(/^Outage: .*HTTP 401.*no key was sent/)
    expect(endpoint.requests).toHaveLength(1)
    expect(JSON.stringify(endpoint.requests)).not.toContain("made-up-key")
  })

  test("may quote the key, which is kept out of the failure", async () => {
    vi.stubEnv("TEST_KEY", "made-up-key")
    const endpoint = await scriptedModel([{ status: 401, message: "Bad key made-up-key" }])
    expect((await ask(endpoint, { apiKeyEnv: "TEST_KEY" })).failures).toEqual(["HTTP 401: Bad key [key]"])
  })

  test.each([
    [undefined, 5],
    [0, 1],
  ])("with retries %s is an outage after %i attempts, each told of", async (retries, attempts) => {
    const endpoint = await scriptedModel(() => ({ status: 529, message: "Overloaded", headers: AT_ONCE }))
    const { answer, failures } = await ask(endpoint, { retries })
    expect(answer).toMatch(new RegExp(`^Outage: .* failed ${attempts} times?: HTTP 529: Overloaded$`))
    expect([failures.length, endpoint.requests.length]).toEqual([attempts, attempts])
  })

  test("is asked again after a lost connection", async () => {
    const { answer, failures } = await ask(await scriptedModel([{ hangUp: true }, "Hello"]))
    expect([answer.text, failures.length]).toEqual(["Hello", 1])
  })

  test("is asked again after a connection lost in the middle of the answer", async () => {
    const { url, requests } = await jsonServer((_, response) => {
      response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy())
    })
    expect((await ask({ baseUrl: url }, { retries: 1 })).answer).toMatch(/^Outage: .*failed 2 times/)
    expect(requests).toHaveLength(2)
  })

  test("is taken to be down when it asks for a wait of over a minute", async () => {
    const endpoint = await scriptedModel([{ status: 429, headers: { "retry-after": "3600" } }, "Hello"])
    expect((await ask(endpoint)).answer).toMatch(/^Outage: .*asks for a wait of 1/)
  })

  test("is not waited for past the signal", async () => {
    const controller = new AbortController()
    const endpoint = await scriptedModel([{ status: 429, headers: { "retry-after": "59" } }, "Hello"])
    const onFailure = () => setImmediate(() => controller.abort(new Error("Timed out.")))
    expect((await ask(endpoint, {}, { signal: controller.signal, onFailure })).answer).toBe("Error: Timed out.")
    expect(endpoint.requests).toHaveLength(1)
  })

  test("cannot redirect the conversation to another host", async () => {
    const other = await scriptedModel(["Hello"])
    const endpoint = await scriptedModel([{ status: 307, headers: { location: `${other.baseUrl}/messages` } }])
    expect((await ask(endpoint)).answer).toMatch(/^Outage: .*HTTP 307/)
    expect(other.requests).toEqual([])
  })

  test("is an outage when it answers with a page", async () => {
    const { url } = await jsonServer((_, response) => void response.end("<html>Log in"))
    expect((await ask({ baseUrl: url })).answer).toMatch(/^Outage: .*<html>Log in/)
  })
})
