import { parseJson } from "../wire/json-text.js";
import { fingerprintOf } from "../wire/repeats.js";

/**
 * One call's arguments as they stream. Pieces are meant to be joined, but some servers send all the text so far in
 * each piece, or the whole of it once more at the end. Only the end of the stream can tell which, so both
 * readings are kept.
 */
export class StreamedArguments {
  joined = "";
  /** Whether a piece has looked like a repeat. From then on, pieces are not safe to show. */
  mayRepeat = false;

  readonly #asPieces = new Objects();
  readonly #asSnapshots = new Objects();

  add(piece: string): void {
    // Some servers close a call with their own spelling of no arguments.
    if (this.#asPieces.isWhole && (piece === "null" || piece === '""')) {
      this.mayRepeat = true;
      return;
    }
    const restates = this.isRestatedBy(piece);
    this.mayRepeat ||= restates || (this.isWhole && opensObject(piece));
    this.joined += piece;
    this.#asPieces.add(piece);
    if (restates && !this.#asSnapshots.isWhole) this.#asSnapshots.discardLatest();
    this.#asSnapshots.add(piece);
  }

  get isWhole(): boolean {
    return this.#asPieces.isWhole || this.#asSnapshots.isWhole;
  }

  /** Whether a "{" would continue these arguments, because it would fall inside a string or where a value is due. */
  get takesBrace(): boolean {
    return this.#asSnapshots.takesBrace;
  }

  isRestatedBy(piece: string): boolean {
    const sofar = this.#asSnapshots.dense;
    return sofar !== "" && piece.length >= sofar.length && opensObject(piece) && dense(piece).startsWith(sofar);
  }

  /** The arguments that the server meant. If in doubt, the pieces stay joined, and the toolbox then refuses them. */
  settle(): string {
    return (this.mayRepeat && (this.#asPieces.only() ?? this.#asSnapshots.only())) || this.joined;
  }
}

/** JSON objects that arrive one after another, each in pieces. */
class Objects {
  /** The latest object, without its blanks. */
  dense = "";
  readonly #earlier: string[] = [];
  #latest = "";
  #last = "";
  #depth = 0;
  #quoting: "no" | "yes" | "escape" = "no";

  add(piece: string): void {
    if (this.isWhole && opensObject(piece)) {
      this.#earlier.push(this.#latest);
      this.discardLatest();
    }
    this.#latest += piece;
    this.dense += dense(piece);
    this.#last = piece.trimEnd().at(-1) ?? this.#last;
    for (const character of piece) {
      if (this.#quoting === "escape") this.#quoting = "yes";
      else if (character === '"') this.#quoting = this.#quoting === "yes" ? "no" : "yes";
      else if (this.#quoting === "yes") this.#quoting = character === "\\" ? "escape" : "yes";
      else if (character === "{") this.#depth++;
      else if (character === "}") this.#depth--;
    }
  }

  discardLatest(): void {
    [this.#latest, this.dense, this.#last, this.#depth, this.#quoting] = ["", "", "", 0, "no"];
  }

  get isWhole(): boolean {
    return this.#last === "}" && this.#depth <= 0 && this.#quoting === "no";
  }

  get takesBrace(): boolean {
    return this.#quoting !== "no" || ["", ":", ",", "["].includes(this.#last);
  }

  /** The first object, if it is JSON and every later one is the same or empty. */
  only(): string | undefined {
    const [first, ...others] = [...this.#earlier, this.#latest];
    const same = [fingerprintOf(first), "{}"];
    const isOne = parseJson(first) !== undefined && others.every((other) => same.includes(fingerprintOf(other)));
    return isOne ? first : undefined;
  }
}

function opensObject(piece: string): boolean {
  return piece.trimStart().startsWith("{");
}

function dense(text: string): string {
  return text.replace(/\s+/g, "");
}
