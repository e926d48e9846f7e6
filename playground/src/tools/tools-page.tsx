import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useKept } from "../kept.js";
import { Empty } from "../parts/blocks.js";
import { Picker } from "../parts/picker.js";
import { linkTo } from "../route.js";
import { ask, type Catalog, type ToolDetail, type ToolSummary } from "../server.js";
import { count } from "../words.js";
import { ToolView } from "./tool-view.js";

export function ToolsPage({ catalog, picked }: { catalog: Catalog; picked: string }): ReactNode {
  const { tools, version } = catalog;
  const [query, setQuery] = useKept("search", "");
  const found = useMemo(() => matching(tools, query), [tools, query]);
  const name = (picked === "" ? tools[0] : tools.find((tool) => tool.name === picked))?.name;
  const detail = useDetail(name, version);
  const pick = (tool: ToolSummary): void => location.replace(linkTo("tools", tool.name));

  if (tools.length === 0) {
    return (
      <Empty title="No tools yet">
        <p>
          Export a toolbox, tools or <code>@tool</code> functions from <code>{catalog.file}</code>.
        </p>
      </Empty>
    );
  }
  return (
    <div className="split">
      <div className="side">
        <input
          type="search"
          aria-label="Find a tool"
          placeholder={`Search ${count(tools.length, "tool")}`}
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={({ key }) => key === "Enter" && found[0] && pick(found[0])}
        />
        {found.length === 0 ? (
          <p className="hint" role="status">
            No tool has those words.
          </p>
        ) : (
          <Picker
            label="Tools"
            items={found}
            picked={found.findIndex((tool) => tool.name === name)}
            onPick={pick}
            draw={drawTool}
          />
        )}
      </div>
      <div className="pane">
        {name === undefined ? (
          <Empty title="This tool is not loaded">
            <p>
              <code>{catalog.file}</code> has no tool named <code>{picked}</code>.
            </p>
          </Empty>
        ) : typeof detail === "string" ? (
          <p className="problem">{detail}</p>
        ) : (
          detail && <ToolView tool={detail} shared={catalog.findings} />
        )}
      </div>
    </div>
  );
}

/** Those with every word, and first the ones that have them in their name. */
function matching(tools: readonly ToolSummary[], query: string): readonly ToolSummary[] {
  const words = query.toLowerCase().split(/\s+/);
  const has = (text: string): boolean => words.every((word) => text.toLowerCase().includes(word));
  const byDescription = tools.filter(({ name, description }) => !has(name) && has(`${name} ${description}`));
  return [...tools.filter(({ name }) => has(name)), ...byDescription];
}

/** The tool, or why it could not be had. The one before stays until then, so that nothing flickers. */
function useDetail(name: string | undefined, version: number): ToolDetail | string | undefined {
  const [detail, setDetail] = useState<ToolDetail | string>();
  useEffect(() => {
    if (name === undefined) return undefined;
    let isWanted = true;
    void ask<ToolDetail>("tool", { name })
      .catch((error: Error) => error.message)
      .then((answer) => isWanted && setDetail(answer));
    return () => void (isWanted = false);
  }, [name, version]);
  return detail;
}

function drawTool({ name, description, errors, warnings }: ToolSummary): ReactNode {
  return (
    <>
      <div className="line">
        <code className="name">{name}</code>
        {errors + warnings > 0 && (
          <span className={`badge ${errors > 0 ? "bad" : "wary"}`} title={count(errors + warnings, "finding")}>
            {errors + warnings}
            <span className="unseen"> to review</span>
          </span>
        )}
      </div>
      <div className="hint one-line">{description}</div>
    </>
  );
}
