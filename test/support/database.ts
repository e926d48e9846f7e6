import { randomUUID } from "node:crypto";
import pg from "pg";
import { inject } from "vitest";

/**
 * Makes an empty database on the server that the integration tests share, and gives its connection string.
 * A test that stops the server needs one of its own, from `startPostgres`.
 */
export async function createDatabase(): Promise<string> {
  const server = inject("postgresUrl");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(server);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
  return new URL(`/${name}`, server).href;
}
