// Stands in for undici's index, which loads fetch, WebSocket, caches and mocks that a request never uses.
const Dispatcher = require("undici/lib/dispatcher/dispatcher.js");

Dispatcher.prototype.request = require("undici/lib/api/api-request.js");

module.exports = {
  Agent: require("undici/lib/dispatcher/agent.js"),
  buildConnector: require("undici/lib/core/connect.js"),
  get EnvHttpProxyAgent() {
    Dispatcher.prototype.connect = require("undici/lib/api/api-connect.js");
    return require("undici/lib/dispatcher/env-http-proxy-agent.js");
  },
};
