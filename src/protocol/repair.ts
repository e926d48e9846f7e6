/** One lossless change made to a model's arguments before the tool ran. */
export type Repair = {
  /** A JSON Pointer into the arguments. */
  path: string;
  kind: RepairKind;
};

export type RepairKind =
  // Around the arguments
  | "empty_arguments"
  | "double_encoded"
  | "code_fence"
  | "wrapper"
  | "empty_opener"
  | "closing_tag"
  // In the syntax
  | "trailing_comma"
  | "raw_whitespace"
  | "python_syntax"
  | "literal_backslash"
  // In one value, as the schema directs
  | "quoted_value"
  | "number_as_string"
  | "big_integer"
  | "null_omitted"
  | "enum_case";
