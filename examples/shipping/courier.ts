// The shop's client for a courier's API, and a stand-in for that API.
import { type Server, serve } from "./http.js";

export type Courier = {
  /** Buys a label or books a pickup, and gives its reference. Each request is a new purchase. */
  send(service: string, orderId: string, details?: object): Promise<string>;
  /** The reference of an earlier purchase, if the courier has one. */
  find(service: string, orderId: string): Promise<string | undefined>;
};

export function courierAt(url: string): Courier {
  async function request(service: string, orderId: string, init?: RequestInit): Promise<string | undefined> {
    const response = await fetch(`${url}/${service}/${encodeURIComponent(orderId)}`, init);
    if (!response.ok) throw new Error(`The courier answered ${response.status}.`);
    return ((await response.json()) as { reference?: string }).reference;
  }
  return {
    send: async (service, orderId, details = {}) =>
      (await request(service, orderId, { method: "POST", body: JSON.stringify(details) })) as string,
    find: request,
  };
}

export type Purchase = { service: string; orderId: string; reference: string; day?: string; webhook?: string };

export async function startCourier(): Promise<Server & { purchases: Purchase[] }> {
  const purchases: Purchase[] = [];
  const server = await serve(async ({ method, path: [service = "", orderId = ""], body }) => {
    if (method === "GET") return purchases.find((each) => each.service === service && each.orderId === orderId) ?? {};
    const purchase = { ...(body as object), service, orderId, reference: `${service}-${purchases.length + 1}` };
    purchases.push(purchase);
    return purchase;
  });
  return { ...server, purchases };
}
