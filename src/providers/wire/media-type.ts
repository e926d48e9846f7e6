/**
 * How each kind of file begins. Kinds that no provider accepts are listed too, so that a wrong label cannot get one
 * sent.
 */
const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/bmp": /^BM/,
  "image/tiff": /^(II\*|MM.\*)/s,
  "image/avif": /^.{4}ftypavi/s,
  "image/heic": /^.{4}ftyp(hei|mif)/s,
  "image/svg+xml": /^\s*<(\?xml|svg)/,
  "text/html": /^\s*<(!doctype|html)/i,
  "application/json": /^\s*\{\s*"/,
  "application/pdf": /^%PDF/,
  "audio/wav": /^RIFF.{4}WAVE/s,
  "audio/mpeg": /^ID3/,
  "audio/ogg": /^OggS/,
};

/** The type that the bytes have, where they show it. Providers check, and refuse a request over a wrong label. */
export function mediaTypeOf(label: string, base64: string): string {
  const stated = label.replace(/;.*/s, "").trim().toLowerCase();
  if (!/^(image\/|audio\/|application\/(pdf|octet-stream)$)/.test(stated)) return stated;
  const start = atob(base64.slice(0, 24));
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0] ?? stated;
}

/** The data as plain base64, or nothing if it is not base64 at all. */
export function plainBase64(data: string): string | undefined {
  const digits = data
    .replace(/^data:[^,]{0,200};base64,|\s+/g, "")
    .replace(/={1,2}$/, "")
    .replaceAll("-", "+")
    .replaceAll("_", "/");
  if (digits === "" || digits.length % 4 === 1 || /[^A-Za-z\d+/]/.test(digits)) return undefined;
  return digits.padEnd(Math.ceil(digits.length / 4) * 4, "=");
}
