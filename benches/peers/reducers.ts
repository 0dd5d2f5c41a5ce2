// The reducer that reducer-lab and fast-check are both timed on.
type Orders = Record<string, { status: string; amount: number }>;

export const merge = (existing: Orders, update: Orders): Orders => ({ ...existing, ...update });
