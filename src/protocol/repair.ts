/** One lossless change made to a model's arguments before the tool ran. */
export type Repair = {
  /** A JSON Pointer into the arguments. */
  path: string;
  kind: RepairKind;
};

export type RepairKind = string;
