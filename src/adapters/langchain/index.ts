export { fromLangChain } from "./from-langchain.js";
export { toLangChain } from "./to-langchain.js";
