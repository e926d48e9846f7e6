import { createRoot } from "react-dom/client";
import { App } from "./app.js";
import { pressButtonsOnce } from "./single-press.js";
import { followServer } from "./state.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/form.css";
import "./styles/runs.css";
import "./styles/chat.css";

followServer();
pressButtonsOnce();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
