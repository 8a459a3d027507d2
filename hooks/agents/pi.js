// For pi and Oh My Pi.
const MOMENTS = { edit: "edited", write: "edited", read: "used", bash: "used" };

export default function (pi) {
  const tell = (moment, context, input) =>
    hook(moment, context.cwd, { session_id: context.sessionManager.getSessionId(), ...input });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const content = await tell("work", context, { prompt });
    if (content) return { message: { customType: "git-loci", content, display: false } };
  });
  pi.on("tool_result", async (event, context) => {
    const moment = MOMENTS[event.toolName];
    if (!moment || (event.isError && event.toolName !== "bash")) return;
    // Some of Oh My Pi's edit modes name the file only in their result.
    const tool_input = { path: event.details?.path, ...event.input };
    const error = event.isError && event.content.map((part) => part.text ?? "").join("\n");
    const text = await tell(moment, context, { tool_input, error });
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
  pi.on("session_compact", async (_, context) => void (await tell("compacted", context)));
  pi.on("agent_end", async (_, context) => void (await tell("stop", context)));
}
