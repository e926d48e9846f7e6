import { openDesk } from "../../http/desk.js";

const desk = openDesk({ maxBodyBytes: 10_000 });

export default {
  async fetch(request: Request, _env: unknown, worker: { waitUntil(work: Promise<unknown>): void }): Promise<Response> {
    const response = await desk.handle(request);
    for (const turn of desk.kept.splice(0)) worker.waitUntil(turn);
    return response;
  },
};
