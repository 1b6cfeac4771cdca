// Gives the agent a tool of its own, and watches it being called. Run it with any model set up.
import { createAgent } from "turnlog";

const countWords = {
  name: "count_words",
  description: "Count the words in a text.",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  effect: "read",
  run: ({ text }) => `${text.split(/\s+/).filter(Boolean).length}`,
};

const agent = await createAgent({
  config: { limits: { max_steps: 4 } },
  tools: [countWords],
  hooks: { afterTool: ({ name, output }) => console.log(`${name} gave ${output}`) },
});
const result = await agent.ask('How many words are in "to be or not to be"?', { session: "example" });
console.log(result.status === "completed" ? result.text : result.error?.message);
await agent.close();
