/** A script, bundled for the browser, or a style sheet, as text. `scripts/inline-assets.js` makes it. */
declare module "*?inline" {
  const text: string;
  export default text;
}
