// Prints the alerts that it is sent.
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

createServer(async (request, response) => {
  console.log(((await json(request)) as { text: string }).text)
  response.end()
}).listen(9000, "127.0.0.1")
