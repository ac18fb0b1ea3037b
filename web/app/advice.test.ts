import { expect, test } from "vitest"
import { adviceFor } from "./advice.ts"

const SHOP = { project: "shop", hasToken: true }

test("only a command that uses the store names the project", () => {
  expect(adviceFor(["nofluke init", "nofluke eval", "nofluke grade a.jsonl"], SHOP).commands).toEqual([
    "nofluke init",
    "nofluke eval --project shop",
    "nofluke grade a.jsonl --project shop",
  ])
})

test("a request gets a token only where the server asks for one", () => {
  const written = ["curl http://localhost:4318/api/scores -d '{}'"]
  expect(adviceFor(written, { project: "default", hasToken: false })).toEqual({ commands: written, makesToken: false })
  expect(adviceFor(written, SHOP).commands).toEqual([
    "nofluke token create --scope ingest --project shop",
    "curl -H 'Authorization: Bearer TOKEN' http://localhost:4318/api/scores -d '{}'",
  ])
})
