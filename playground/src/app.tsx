import { type ReactNode, useEffect, useState } from "react";
import { ApprovalsPage } from "./approvals/approvals-page.js";
import { ChatPage } from "./chat/chat-page.js";
import { linkTo, type Section, SECTIONS, useRoute } from "./route.js";
import { RunsPage } from "./runs/runs-page.js";
import { act, showNotice, useServer } from "./state.js";
import { ToolsPage } from "./tools/tools-page.js";

export function App(): ReactNode {
  const [section, item] = useRoute();
  const catalog = useServer("catalog");
  const waiting = useServer("approvals").length;
  // The way back from a trace leads to the tool that was being tried.
  const [tool, setTool] = useState("");
  if (section === "tools" && item !== tool) setTool(item);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${SECTIONS[section]} · Toolhaft`;
  }, [section, waiting]);

  return (
    <>
      <header className="top">
        <span className="brand">
          <img src="/icon.svg" alt="" width="22" height="22" />
          <span>Toolhaft</span>
        </span>
        <nav aria-label="Sections">
          {(Object.keys(SECTIONS) as Section[]).map((each) => (
            <a key={each} href={linkTo(each, each === "tools" ? tool : "")} aria-current={each === section && "page"}>
              {SECTIONS[each]} {each === "approvals" && waiting > 0 && <span className="tally">{waiting}</span>}
            </a>
          ))}
        </nav>
        <Source />
      </header>
      <main>
        <Banners />
        {catalog && section === "tools" && <ToolsPage catalog={catalog} picked={item} />}
        {catalog && section === "chat" && <ChatPage catalog={catalog} />}
        {catalog && section === "runs" && <RunsPage picked={item} />}
        {catalog && section === "approvals" && <ApprovalsPage />}
      </main>
    </>
  );
}

function Source(): ReactNode {
  const catalog = useServer("catalog");
  const isOffline = useServer("isOffline");
  if (!catalog) return null;
  const { file, error, version } = catalog;
  const state = isOffline ? "Offline" : error ? "Failed to load" : version > 1 ? "Reloaded" : "Watching";
  return (
    <p className="source" role="status">
      <span key={version} className={`dot ${isOffline || error ? "bad" : "good"}`} />
      {state} <code>{file}</code>
    </p>
  );
}

function Banners(): ReactNode {
  const catalog = useServer("catalog");
  const notice = useServer("notice");
  if (useServer("isOffline")) {
    return (
      <div className="banner" role="alert">
        <p>
          <strong>The server has stopped.</strong> Start <code>toolhaft dev</code> again, and open its new address.
        </p>
      </div>
    );
  }
  return (
    <>
      {catalog?.error && (
        <div className="banner" role="alert">
          <div>
            <strong>The tools did not load.</strong>{" "}
            {catalog.version > 0 ? "The last version that did is still in use." : "Save a fix, and they will appear."}
            <pre>{catalog.error}</pre>
          </div>
          <button onClick={() => void act("reload")}>Try again</button>
        </div>
      )}
      {notice && (
        <div className={`banner ${notice.isRefusal ? "" : "wary"}`} role="alert">
          <p>{notice.text}</p>
          <button className="small" onClick={() => showNotice(undefined)}>
            Dismiss
          </button>
        </div>
      )}
    </>
  );
}
