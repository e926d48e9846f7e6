import MiniSearch from "minisearch";

export type Policy = { title: string; text: string };

const POLICIES: readonly Policy[] = [
  { title: "Damaged items", text: "We refund each item that arrives broken or damaged. You need not send it back." },
  { title: "Returns", text: "Return unused goods within 30 days of delivery to get the whole price back." },
  { title: "Late delivery", text: "A parcel that is more than 10 days late counts as lost, and we send it again." },
  { title: "Warranty", text: "Grinders and kettles that stop working within two years are repaired or refunded." },
];

const index = new MiniSearch({ fields: ["title", "text"] });
index.addAll(POLICIES.map((policy, id) => ({ ...policy, id })));

export function findPolicies(query: string): Policy[] {
  const found = index.search(query, { prefix: true, boost: { title: 2 } });
  return found.slice(0, 2).flatMap(({ id }) => POLICIES[id as number] ?? []);
}
