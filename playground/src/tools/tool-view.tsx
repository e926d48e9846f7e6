import { type ReactNode, useState } from "react";
import { useKept } from "../kept.js";
import { Card, Json, Labelled, PathNotes } from "../parts/blocks.js";
import { Choice } from "../parts/choice.js";
import type { FindingView, ToolDetail } from "../server.js";
import { TryTool } from "./try-tool.js";

const FIRST_FINDINGS = 3;

const PROVIDERS: Record<string, string> = {
  openai: "OpenAI Chat",
  "openai-responses": "Responses",
  anthropic: "Anthropic",
  gemini: "Gemini",
};

/** `shared` are the findings about the whole toolbox. */
export function ToolView({ tool, shared }: { tool: ToolDetail; shared: readonly FindingView[] }): ReactNode {
  return (
    <div className="sheet stack">
      <div className="heading">
        <div className="line">
          <h1>
            <code>{tool.name}</code>
          </h1>
          {[tool.effect, ...tool.traits].map((trait) => (
            <span key={trait} className="badge plain">
              {trait}
            </span>
          ))}
        </div>
        <p className="description">{tool.description}</p>
      </div>
      <div className="columns">
        <div className="stack">
          <TryTool key={tool.name} tool={tool} />
        </div>
        <div className="stack">
          <Review key={tool.name} findings={[...tool.findings, ...shared]} />
          <Definition tool={tool} />
        </div>
      </div>
    </div>
  );
}

function Review({ findings }: { findings: readonly FindingView[] }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <Card title="Review" aside={findings.length === 0 && <span className="badge good">no findings</span>}>
      {findings.slice(0, isWhole ? undefined : FIRST_FINDINGS).map(({ rule, severity, path, message, fix }, index) => (
        <div key={index} className="finding">
          <div className="line">
            <span className={`badge ${severity === "error" ? "bad" : "wary"}`}>{severity}</span>
            <code className="hint">{rule}</code>
            {path && <code className="chip">{path}</code>}
          </div>
          <p>{message}</p>
          <p className="hint">{fix}</p>
        </div>
      ))}
      {findings.length > FIRST_FINDINGS && (
        <button className="small" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show all ${findings.length}`}
        </button>
      )}
    </Card>
  );
}

function Definition({ tool: { providers, injected } }: { tool: ToolDetail }): ReactNode {
  const [provider, setProvider] = useKept("provider", "openai");
  const [isStrict, setStrict] = useKept("strict", false);
  const definition = providers.find((each) => each.provider === provider)?.[isStrict ? "strict" : "plain"];
  const strictSwitch = (
    <label className="switch">
      <input type="checkbox" checked={isStrict} onChange={({ target }) => setStrict(target.checked)} />
      Strict
    </label>
  );
  return (
    <Card title="What the model sees" aside={strictSwitch}>
      <Choice
        label="Provider"
        options={providers.map((each) => [each.provider, PROVIDERS[each.provider] ?? each.provider])}
        value={provider}
        onChange={setProvider}
      />
      {definition?.json && <Json text={definition.json} />}
      {!!definition?.notes.length && (
        <Labelled label="Changed for this provider">
          <PathNotes notes={definition.notes} />
        </Labelled>
      )}
      <Labelled label="Injected, and hidden from it">
        <div className="line">
          {injected.map(({ name, source, isMissing }) => (
            <span key={name} className={`chip injected ${isMissing ? "bad" : ""}`}>
              <code>{name}</code> {isMissing ? "missing from --context" : source}
            </span>
          ))}
          {injected.length === 0 && <span className="hint">Nothing.</span>}
        </div>
      </Labelled>
    </Card>
  );
}
