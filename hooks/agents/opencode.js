const EDITORS = ["edit", "write", "apply_patch", "patch"];
const ENDS = ["session.idle", "session.execution.succeeded", "session.execution.interrupted"];

function handlers(directory) {
  const briefings = new Map();
  return {
    // It goes in every request's system prompt, so it outlasts compaction. It is fetched once,
    // since a prompt that changed would miss the provider's cache.
    briefing(session_id) {
      if (!briefings.has(session_id)) {
        briefings.set(session_id, hook("start", directory, { session_id }));
      }
      return briefings.get(session_id);
    },
    async reasons(session_id, tool, tool_input) {
      return EDITORS.includes(tool) ? hook("edited", directory, { session_id, tool_input }) : "";
    },
    async event({ type }) {
      if (ENDS.includes(type)) await hook("stop", directory, {});
    },
  };
}

// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default {
  id: "git-loci",

  async server({ directory }) {
    const loci = handlers(directory);
    return {
      event: ({ event }) => loci.event(event),
      async "experimental.chat.system.transform"({ sessionID }, { system }) {
        const text = sessionID && (await loci.briefing(sessionID));
        // Some models accept only one system message.
        if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
      },
      async "tool.execute.after"({ sessionID, tool, args }, result) {
        const text = await loci.reasons(sessionID, tool, args);
        if (text) result.output += `\n\n${text}`;
      },
    };
  },

  async setup(context) {
    if (!context.session) return;
    const loci = handlers(context.location.directory);
    await context.session.hook("context", async ({ sessionID, system }) => {
      const text = await loci.briefing(sessionID);
      if (text) system.push({ type: "text", text });
    });
    await context.tool.hook("execute.after", async (call) => {
      if (call.status !== "completed") return;
      const text = await loci.reasons(call.sessionID, call.tool, call.input);
      if (!text) return;
      const { content = [] } = call.result;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      call.result = { ...call.result, content: [...parts, { type: "text", text }] };
    });
    const stop = new AbortController();
    const listen = async () => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        await loci.event(event);
      }
    };
    listen().catch(() => {});
    return () => stop.abort();
  },
};
