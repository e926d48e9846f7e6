export { otel, type OtelOptions } from "./listener.js";
