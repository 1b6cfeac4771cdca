/** An endpoint for tests that call src/providers directly. */
export const endpointFor = (fields) => ({
  provider: "custom",
  model: "m",
  quirks: {},
  protocol: "chat",
  baseUrl: "http://127.0.0.1/v1",
  keySource: "AGENT_API_KEY",
  secrets: [],
  headers: {},
  body: {},
  prices: {},
  caching: true,
  ...fields,
});
