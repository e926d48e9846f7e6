import { stemmer } from "stemmer";

// Particles such as "on", "off", "up" and "out" are kept: they tell turn_on from turn_off.
const STOP_WORDS = new Set(
  `a about also am an and any are as at be been being but by can could d did do does for from had has have he her here
  him his how i if into is it its just ll m may me might must my of or our please re s shall she should so some such t
  than that the their them then there these they this those to us ve was we were what when where which while who whom
  why will with would you your`.split(/\s+/),
);

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
// The segmenter's time grows with the square of its input, so a run with no punctuation is taken in pieces.
const LONGEST_UNSPACED_RUN = 500;
// A run of one kind. The last three split getHTTPStatus, listURLs and base64 where a reader would.
const RUN = new RegExp(
  [
    String.raw`(?<unspaced>(?:(?=[\p{L}\p{M}])[${UNSPACED}]){1,${LONGEST_UNSPACED_RUN}})`,
    String.raw`(?<hangul>\p{sc=Hangul}+)`,
    String.raw`\p{Lu}{2,}s?(?!\p{Ll})`,
    String.raw`\p{Lu}?(?:(?![${UNSPACED}\p{sc=Hangul}])[\p{Ll}\p{Lo}\p{Lm}\p{M}])+|\p{Lu}`,
    String.raw`\p{N}+`,
  ].join("|"),
  "gu",
);
const LATIN_ACCENTS = /(?<=\p{sc=Latin})\p{M}+/gu;
const LONGEST_WORD = 40;

let segmenter: Intl.Segmenter | undefined;

/** `pairs` joins neighbours: it rewards a phrase, and lets "github" meet "GitHub" and "login" meet "log in". */
export type Terms = { words: string[]; pairs: string[] };

/** The searchable terms of a text. Tools and queries go through the same steps. */
export function termsOf(text: string, paired: boolean): Terms {
  const terms: Terms = { words: [], pairs: [] };
  let previous: string | undefined;
  for (const word of wordsOf(text)) {
    if (!STOP_WORDS.has(word)) terms.words.push(stemmer(word));
    if (previous && !(STOP_WORDS.has(word) && STOP_WORDS.has(previous))) terms.pairs.push(stemmer(previous + word));
    if (paired) previous = word;
  }
  return terms;
}

function* wordsOf(text: string): Generator<string> {
  const plain = text.normalize("NFKD").replace(LATIN_ACCENTS, "").normalize("NFC");
  for (const { 0: run, groups } of plain.matchAll(RUN)) {
    if (groups?.["unspaced"]) {
      segmenter ??= new Intl.Segmenter(undefined, { granularity: "word" });
      for (const { segment } of segmenter.segment(run)) yield segment;
    } else if (groups?.["hangul"]) {
      // Korean joins particles to its words, and pairs of syllables match through them.
      for (let start = 0; start < Math.max(run.length - 1, 1); start++) yield run.slice(start, start + 2);
    } else {
      yield run.slice(0, LONGEST_WORD).toLowerCase();
    }
  }
}
