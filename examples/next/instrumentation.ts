const EVERY = 5000;

/** Next.js calls this once for each server. The timer takes up what has expired, and what a crash cut short. */
export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    const { support } = await import("./lib/agent");
    setInterval(() => void support.resumeReady({ context: (customer) => ({ customer }) }).catch(console.error), EVERY);
  }
}
