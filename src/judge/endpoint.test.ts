import { expect, test } from "vitest"
import { resolveEndpoint } from "./endpoint.ts"

const KEYS = { OPENAI_API_KEY: "o", ANTHROPIC_API_KEY: "a", MINE: "m" }
const BOTH = { OPENAI_BASE_URL: "http://o.test/v1", ANTHROPIC_BASE_URL: "http://a.test" }

test.each([
  [{ model: "openai/gpt-4o" }, {}, "openai gpt-4o https://api.openai.com/v1 o"],
  [{ model: "anthropic/claude-x" }, {}, "anthropic claude-x https://api.anthropic.com/v1 a"],
  [{ model: "qwen3" }, BOTH, "openai qwen3 http://o.test/v1 o"],
  [{ model: "claude-x" }, BOTH, "anthropic claude-x http://a.test/v1 a"],
  [{ model: "Qwen/Qwen3", baseUrl: "http://b.test/v1" }, BOTH, "openai Qwen/Qwen3 http://b.test/v1 undefined"],
  [{ model: "anthropic/x", baseUrl: "http://b.test/v1/", apiKeyEnv: "MINE" }, {}, "anthropic x http://b.test/v1 m"],
  [{ model: "openai/anthropic/x", baseUrl: "http://b.test/v1" }, {}, "openai anthropic/x http://b.test/v1 undefined"],
])("%j with %j is %s", (definition, env, expected) => {
  const { api, model, url, key } = resolveEndpoint(definition, { ...KEYS, ...env })
  expect(`${api} ${model} ${url} ${key}`).toBe(expected)
})

test.each([
  [{ model: "gpt-4o" }, KEYS, /has no endpoint/],
  [{ model: "openai/" }, KEYS, /needs a name/],
  [{ model: "openai/gpt-4o" }, {}, /OPENAI_API_KEY is not set/],
  [{ model: "x", baseUrl: "localhost:11434" }, {}, /must be a URL/],
  [{ model: "x", baseUrl: "https://api.openai.com/v1" }, { ...KEYS, ...BOTH }, /goes only to OPENAI_BASE_URL/],
  [{ model: "openai/x" }, { OPENAI_API_KEY: "密钥" }, /holds a character/],
  [{ model: "openai/x", apiKeyEnv: "sk-pasted" }, {}, /^(?!.*sk-pasted).*takes a name, not the key/],
])("%j with %j is refused", (definition, env, message) => {
  expect(() => resolveEndpoint(definition, env)).toThrow(message)
})
