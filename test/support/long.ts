/** True under `npm run test:long`. A slow test does its whole job then, and a quick sample of it otherwise. */
export const LONG: boolean = process.env.TOOLHAFT_LONG === "1";

/** Every row in a long run, and otherwise every tenth. */
export function sampleOf<Row>(rows: readonly Row[]): Row[] {
  return rows.filter((_, index) => LONG || index % 10 === 0);
}
