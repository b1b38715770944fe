// The reference MCP server. It would listen on every interface, so its port is pinned to loopback here.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, Number(port), "127.0.0.1", ...rest);
};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
