import { isRecord } from "../../protocol/json.js";
import { Refusal } from "./routes.js";

export function requireJson({ headers }: Request): void {
  if (!/^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? ""))
    throw new Refusal(415, 'Send JSON, with the header "Content-Type: application/json".');
}

/** The JSON object that a request carries. A body past the limit is refused before the rest of it is read. */
export async function readBody(request: Request, maxBytes = 4_000_000): Promise<Record<string, unknown>> {
  requireJson(request);
  const tooLarge = (): Refusal => new Refusal(413, `The body is larger than the limit of ${maxBytes} bytes.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();

  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge();
      controller.enqueue(chunk);
    },
  });
  const body: unknown = await new Response(request.body?.pipeThrough(counter)).json().catch((thrown: Error) => {
    throw bytes > maxBytes ? tooLarge() : new Refusal(400, `The body is not valid JSON: ${thrown.message}`);
  });
  if (!isRecord(body)) throw new Refusal(400, "The body must be a JSON object.");
  return body;
}
