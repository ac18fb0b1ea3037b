import { createReadStream } from "node:fs"
import { createInterface } from "node:readline"

let messages = 0
for await (const line of createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Infinity })) {
  messages += JSON.parse(line).messages.length
}
console.log(messages)
