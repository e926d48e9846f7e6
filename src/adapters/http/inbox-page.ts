import { secretId } from "../../protocol/ids.js";
// oxlint-disable-next-line import/default
import script from "./inbox/main.ts?inline";
import style from "./inbox/style.css?inline";

/** The reviewers' page. It is the same for everyone: its script fetches what waits, and shows it as text. */
export function inboxPage(): Response {
  const nonce = secretId();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    // Another site could otherwise lay the Approve button under one of its own.
    "frame-ancestors 'self'",
    "require-trusted-types-for 'script'",
  ];
  const html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Approvals</title>
    <link rel="icon" href="data:,">
    <style nonce="${nonce}">${style}</style>
  </head>
  <body>
    <noscript>This page needs JavaScript.</noscript>
    <script type="module" nonce="${nonce}">${script}</script>
  </body>
</html>`;
  return new Response(html, {
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": policy.join("; ") },
  });
}
