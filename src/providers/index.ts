export { textProtocol } from "./text/text-protocol.js";
