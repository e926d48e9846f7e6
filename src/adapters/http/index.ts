export { chatHandler, type ChatHandlerOptions } from "./chat/chat-handler.js";
export { type Reviewer, reviewHandler, type ReviewHandlerOptions } from "./review-handler.js";
export type { Handler, HandlerOptions } from "./routes.js";
