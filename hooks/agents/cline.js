const MOMENTS = { editor: "edited", apply_patch: "edited", read_files: "used", run_commands: "used" };
// Cline gives up on a plugin's hook after 3 seconds.
const WAIT_MS = 2500;

let directory, session_id;
const answers = [];

/** Run our hook, and wait for it only as long as Cline allows. A late answer stays in `answers`. */
async function ask(moment, { snapshot }, input) {
  const agent_id = snapshot.parentAgentId ? snapshot.agentId : undefined;
  const answered = hook(moment, directory, { session_id, agent_id, ...input });
  let timer;
  await Promise.race([
    answered.then((text) => text && answers.push(text)),
    new Promise((resolve) => (timer = setTimeout(resolve, WAIT_MS))),
  ]);
  clearTimeout(timer);
}

function lastPrompt({ snapshot }) {
  const content = snapshot.messages?.findLast(({ role }) => role === "user")?.content ?? "";
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
}

const tell = () => (answers.length ? { appendContext: answers.splice(0).join("\n\n") } : undefined);

export default {
  name: "git-loci",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    directory = context.cwd ?? context.workspaceInfo?.rootPath;
    session_id = context.session?.sessionId;
  },
  hooks: {
    beforeRun: (context) => ask("work", context, { prompt: lastPrompt(context) }).then(tell),
    async afterTool(context) {
      const moment = MOMENTS[context.toolCall.toolName];
      const input = { tool_input: context.input, tool_response: context.result };
      if (moment) await ask(moment, context, input);
      return tell();
    },
    afterRun: (context) => ask("stop", context),
  },
};
