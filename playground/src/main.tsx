import { createRoot } from "react-dom/client";
import { App } from "./app.js";
import { followServer } from "./state.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/form.css";
import "./styles/runs.css";

followServer();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
