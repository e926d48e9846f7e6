import { markForBundler } from "./mark-for-bundler.js";

type LoaderContext = {
  resourcePath: string;
  addDependency(file: string): void;
  callback(error: null, code: string, map?: object): void;
};

/** A webpack loader, which is also the only kind of plugin that Turbopack takes. */
export default function toolhaftLoader(this: LoaderContext, source: string): void {
  const marked = markForBundler(this.resourcePath, source, (file) => this.addDependency(file));
  this.callback(null, marked?.code ?? source, marked?.map);
}
