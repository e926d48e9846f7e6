export { readTextCalls } from "./text/read-reply.js";
export { textProtocol } from "./text/text-protocol.js";
