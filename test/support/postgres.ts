import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export type Postgres = {
  /** The connection string of the default database. */
  url: string;
  /** Makes an empty database and gives its connection string. `options` are those of `createdb`. */
  createDatabase(...options: string[]): Promise<string>;
  /** Runs one of PostgreSQL's programs, such as `pg_dump`, and gives its output. */
  run(program: string, ...parameters: string[]): Promise<string>;
  /** Takes the server down and keeps its data. "immediate" is a crash: the next start recovers from the log. */
  halt(mode?: "fast" | "immediate"): Promise<void>;
  /** Brings a halted server back on the same port. */
  start(): Promise<void>;
  restart(mode?: "fast" | "immediate"): Promise<void>;
  /** Stops the server for good and deletes its data. */
  stop(): Promise<void>;
};

const VERSIONS = "/usr/lib/postgresql";

/** Starts a throwaway server from Debian's `postgresql` package, on a free port of the loopback address. */
export async function startPostgres(): Promise<Postgres> {
  const [version] = existsSync(VERSIONS) ? readdirSync(VERSIONS).sort((a, b) => Number(b) - Number(a)) : [];
  if (!version) throw new Error("PostgreSQL is not installed. Run: apt-get install postgresql");

  const folder = mkdtempSync(join(tmpdir(), "toolhaft-postgres-"));
  // The server refuses to run as root.
  const owner = process.getuid?.() === 0 ? { uid: idOfPostgres("-u"), gid: idOfPostgres("-g") } : undefined;
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const port = await freePort();
  const data = join(folder, "data");
  const env = { LC_ALL: "C", PGDATA: data, PGHOST: "127.0.0.1", PGPORT: String(port), PGUSER: "postgres" };
  const options = { ...owner, cwd: folder, env };
  const pathOf = (program: string): string => join(VERSIONS, version, "bin", program);
  const run: Postgres["run"] = async (program, ...parameters) =>
    (await promisify(execFile)(pathOf(program), parameters, options)).stdout;

  const settings = "-c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200";
  const control = async (...parameters: string[]): Promise<void> => {
    await run("pg_ctl", "--wait", ...parameters);
  };
  const start = (): Promise<void> => control("start", "-l", "log", "-o", settings);
  const halt: Postgres["halt"] = (mode = "fast") => control("stop", "-m", mode);
  const destroy = (): void => {
    process.off("exit", destroy);
    if (existsSync(join(data, "postmaster.pid"))) execFileSync(pathOf("pg_ctl"), ["stop", "-m", "immediate"], options);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", destroy);

  await run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync");
  await start();
  const urlOf = (database: string): string => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    url: urlOf("postgres"),
    async createDatabase(...parameters) {
      const name = `test_${++databases}`;
      await run("createdb", ...parameters, name);
      return urlOf(name);
    },
    run,
    halt,
    start,
    restart: (mode) => halt(mode).then(start),
    stop: async () => destroy(),
  };
}

function idOfPostgres(flag: "-u" | "-g"): number {
  return Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
