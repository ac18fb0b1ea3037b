import { deserialize, serialize } from "node:v8"
import { Command, MemorySaver } from "@langchain/langgraph"
import { ChatOpenAI } from "@langchain/openai"
import * as agents from "@openai/agents"
import * as langchain from "langchain"
import * as forAi from "nofluke/guard/ai"
import * as forLangchain from "nofluke/guard/langchain"
import * as forAgents from "nofluke/guard/openai-agents"
import { resume, say } from "../../../examples/guard-loop/loop.ts"
import { AI_SDKS } from "./ai-sdks.ts"
import { parameters } from "./world.ts"

agents.setTracingDisabled(true)
for (const name of ["LANGSMITH", "LANGCHAIN"]) {
  process.env[`${name}_TRACING`] = "false"
  process.env[`${name}_TRACING_V2`] = "false"
}

export const agentsModel = (baseURL) =>
  new agents.OpenAIProvider({ baseURL, apiKey: "none", useResponses: false }).getModel("scripted")
export const langchainModel = (baseURL) =>
  new ChatOpenAI({ model: "scripted", apiKey: "none", maxRetries: 0, configuration: { baseURL } })

const aiDriver =
  ({ ai, aiModel, messagesOf }) =>
  async ({ session, baseUrl, tools, stream, show, saved = [], text, approve, traced }) => {
    const requests = (messages) =>
      messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool-approval-request")
    const answer = ({ approvalId }, index) => ({ type: "tool-approval-response", approvalId, approved: approve[index] })
    const next = approve
      ? { role: "tool", content: requests(saved).slice(-approve.length).map(answer) }
      : { role: "user", content: text }
    const define = ([name, run]) => [
      name,
      ai.tool({ inputSchema: parameters, execute: (args) => run(args, forAi.idempotencyKey()) }),
    ]
    const settings = {
      ...forAi.guardSettings(session, {
        model: aiModel(baseUrl),
        tools: Object.fromEntries(Object.entries(tools).map(define)),
      }),
      messages: [...saved, next],
      stopWhen: ai.stepCountIs(10),
      experimental_telemetry: traced,
    }
    const result = stream ? ai.streamText(settings) : await ai.generateText(settings)
    if (stream) for await (const part of result.textStream) show(part)
    else show(result.text)
    const asked = (await result.content).filter(({ type }) => type === "tool-approval-request")
    return {
      asked: asked.map(({ toolCall }) => ({ tool: toolCall.toolName, args: toolCall.input })),
      saved: [...settings.messages, ...(await messagesOf(result))],
    }
  }

/**
 * One turn in each framework, as its host would write it. A turn takes the person's `text`, or `approve` with an
 * answer for each call that waits. It gives those calls as `asked`, and as `saved` the JSON that the next turn takes.
 */
export const drivers = {
  ai: aiDriver(AI_SDKS[6]),
  "ai-7": aiDriver(AI_SDKS[7]),

  async "openai-agents"({ session, baseUrl, tools, stream, show, saved = { history: [] }, text, approve }) {
    const define = ([name, run]) =>
      agents.tool({
        name,
        description: name,
        parameters,
        errorFunction: null,
        execute: (args) => run(args, forAgents.idempotencyKey()),
      })
    const agent = forAgents.guardAgent(
      session,
      new agents.Agent({ name: "shop", model: await agentsModel(baseUrl), tools: Object.entries(tools).map(define) }),
    )
    const input = approve
      ? await agents.RunState.fromString(agent, saved.state)
      : [...saved.history, { role: "user", content: text }]
    for (const [index, item] of (approve ? input.getInterruptions() : []).entries()) {
      input[approve[index] ? "approve" : "reject"](item)
    }
    const result = await agents.run(agent, input, { stream, toolNotFoundBehavior: "return_error_to_model" })
    if (stream) {
      for await (const { data } of result) if (data?.type === "output_text_delta") show(data.delta)
      await result.completed
    } else if (result.interruptions.length === 0) show(result.finalOutput)
    return {
      asked: result.interruptions.map((item) => ({ tool: item.name, args: JSON.parse(item.arguments) })),
      saved: { state: result.state.toString(), history: result.history },
    }
  },

  async langchain({ session, baseUrl, tools, stream, show, saved, text, approve }) {
    const checkpointer = Object.assign(new MemorySaver(), saved && deserialize(Buffer.from(saved, "base64")))
    const define = ([name, run]) =>
      langchain.tool((args) => run(args, forLangchain.idempotencyKey()), { name, schema: parameters })
    const agent = langchain.createAgent({
      model: langchainModel(baseUrl),
      tools: Object.entries(tools).map(define),
      middleware: [forLangchain.guardMiddleware(session)],
      checkpointer,
    })
    const input = approve
      ? new Command({ resume: { decisions: approve.map((yes) => ({ type: yes ? "approve" : "reject" })) } })
      : { messages: [{ role: "user", content: text }] }
    const config = { configurable: { thread_id: "1" } }
    if (stream) {
      for await (const [message] of await agent.stream(input, { ...config, streamMode: "messages" })) {
        if (message.type === "ai" && message.text) show(message.text)
      }
    } else show((await agent.invoke(input, config)).messages.at(-1).text)
    const { tasks } = await agent.graph.getState(config)
    const asked = tasks.flatMap(({ interrupts }) => interrupts).flatMap(({ value }) => value.actionRequests)
    return {
      asked: asked.map(({ name, args }) => ({ tool: name, args })),
      saved: serialize({ storage: checkpointer.storage, writes: checkpointer.writes }).toString("base64"),
    }
  },

  async loop({ session, baseUrl, tools, stream, show, saved = { messages: [] }, text, approve }) {
    const define = ([name, run]) => [name, (args, { idempotencyKey }) => run(args, idempotencyKey)]
    const chat = {
      session,
      show,
      messages: saved.messages,
      model: (messages, names) => askModel(baseUrl, messages, names, stream),
      tools: Object.fromEntries(Object.entries(tools).map(define)),
    }
    const waiting = approve
      ? await resume(chat, Object.fromEntries(saved.ids.map((id, index) => [id, approve[index]])))
      : await say(chat, text)
    return {
      asked: waiting.map(({ tool, args }) => ({ tool, args })),
      saved: { messages: chat.messages, ids: waiting.map(({ id }) => id) },
    }
  },
}

async function askModel(baseUrl, messages, names, stream) {
  const body = {
    messages: messages.map(({ role, text, callId }) => ({ role, content: text, tool_call_id: callId })),
    tools: names.map((name) => ({ function: { name } })),
  }
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body: JSON.stringify(body) })
  if (!response.ok) throw new Error(await response.text())
  const { content, tool_calls } = (await response.json()).choices[0].message
  return {
    text: content?.match(stream ? /.{1,3}/gs : /.+/gs) ?? [],
    calls: tool_calls.map(({ id, function: f }) => ({ id, tool: f.name, args: JSON.parse(f.arguments) })),
  }
}
