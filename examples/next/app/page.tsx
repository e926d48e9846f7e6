import { headers } from "next/headers";
import { ordersOf } from "@/lib/shop";
import { customerOf } from "@/lib/sign-in";
import { Chat } from "./chat";

export default async function Page({ searchParams }: { searchParams: Promise<{ chat?: string }> }) {
  const chat = (await searchParams).chat || "first";
  const customer = customerOf(await headers());
  return (
    <div className="desk">
      <aside>
        <h1>
          <span className="logo" aria-hidden /> Crema support
        </h1>
        <a className="button" href={`/?chat=${crypto.randomUUID()}`}>
          New conversation
        </a>
        <h2>Your orders</h2>
        <ul>
          {ordersOf(customer).map(({ id, item, total, status, refunded }) => (
            <li key={id}>
              <strong>{item}</strong> <span>${total}</span>
              <small>
                {id} · {status}
              </small>
              {refunded > 0 && <small className="refunded">${refunded} refunded</small>}
            </li>
          ))}
        </ul>
        <p>
          {customer}
          <a href="/api/review" target="_blank">
            Open the supervisor’s inbox
          </a>
        </p>
      </aside>
      <Chat id={chat} />
    </div>
  );
}
