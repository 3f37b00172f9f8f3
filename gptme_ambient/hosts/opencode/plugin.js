// Written by `gptme-ambient install opencode`, which replaces any change to this file.
import { execFile } from "node:child_process"

const PROGRAM = []
const TIMEOUT_MILLISECONDS = 30000

export const GptmeAmbient = async ({ client, directory }) => {
  // By conversation, the briefing that stands in the system prompt from a compaction until the next prompt.
  const briefings = new Map()
  let latestSession

  // The text for the model. It never fails, so that OpenCode works on after the package is removed.
  const ask = (event, session, fields) =>
    new Promise((resolve) => {
      const words = [...PROGRAM.slice(1), "hook", "opencode"]
      const hook = execFile(PROGRAM[0], words, { timeout: TIMEOUT_MILLISECONDS }, (_, output) => resolve(output))
      hook.stdin?.on("error", () => {})
      hook.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, ...fields }))
    })
      .then((output) => {
        const { hookSpecificOutput, systemMessage: message } = JSON.parse(output)
        if (message) client.tui?.showToast({ body: { message, variant: "info" } }).catch(() => {})
        return hookSpecificOutput?.additionalContext ?? ""
      })
      .catch(() => "")

  return {
    config: async (config) => {
      const server = { type: "local", command: [...PROGRAM, "mcp", "--host", "opencode"] }
      config.mcp = { ...config.mcp, "gptme-ambient": { ...server, ...config.mcp?.["gptme-ambient"] } }
    },

    event: async ({ event }) => {
      const session = event.properties?.sessionID
      if (event.type === "session.created") await ask("SessionStart", session)
      if (event.type === "session.compacted") briefings.set(session, ask("PostCompact", session))
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      latestSession = sessionID
      await briefings.get(sessionID)
      briefings.delete(sessionID)
      const prompt = typed.map((part) => part.text).join("\n\n")
      const text = await ask("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id })
      // Parts are ordered by their ids.
      const id = `${parts.at(-1).id}a`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await briefings.get(sessionID)
      // Some providers take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"))
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash") return
      const fields = { tool_input: args, tool_response: result.output, exit_code: result.metadata?.exit }
      const text = await ask("PostToolUse", sessionID, fields)
      if (text) result.output += `\n\n<system-reminder>\n${text}\n</system-reminder>`
    },

    dispose: async () => {
      if (latestSession) await ask("SessionEnd", latestSession)
    },
  }
}
