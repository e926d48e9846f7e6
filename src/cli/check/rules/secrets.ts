import type { Entry } from "../../../core.js";
import type { Fault } from "../finding.js";
import { isChoice, type Outline, type Parameter, typesOf } from "../outline.js";
import { meaningOf, quote, spaced } from "../words.js";

const SECRET = [
  "pass(word|wd|phrase|code)|secret|credentials?|jwt|authorization( header)?|mnemonic|seed phrase",
  "(api|secret|private|access|signing|encryption|license|subscription) ?key",
  "(access|auth|api|bearer|refresh|session|personal|oauth|bot|admin|github|gitlab|slack) ?token",
].join("|");
const SECRET_NAME = new RegExp(`(^| )(${SECRET})$`);
// These are secrets only where the description says so: a token is as often a coin, or a place in a list.
const DOUBTFUL_NAME = /(^| )(token|key|auth|pat|pwd|pass|cookies?)$/;
const SECRET_TEXT = new RegExp(`\\b(${SECRET}|bearer|authenticat(e|ion)|(session|login) cookie)\\b`);
const NOT_THE_SECRET = /^(the |an? )?(name|id|identifier|path|file|label|type|arn|length)\b/;
const NOT_SECRET_NAME = /\b(page|next|cursor|continuation|idempotency|public|primary|sort|cache)\b/;

const PERSON = "user|customer|account|tenant|member|employee|patient";
const CALLER_NAME = new RegExp(
  `^((current|calling|acting|authenticated|logged in|signed in|requesting|my) (${PERSON})( id| name| email| role)?|` +
    "(caller|requester)( user)? (id|role|email))$",
);
const PERSON_NAME = new RegExp(
  `^((${PERSON}|caller|actor|org|organi[sz]ation) ?(id|name|email|role)?|uid|email|role|is admin)$`,
);
const CALLER_TEXT = new RegExp(
  `\\b((current|calling|acting|authenticated|logged in|signed in|requesting) (${PERSON})|the caller|caller s|` +
    `(${PERSON}|person) (who is )?(making|asking|calling|logged in|signed in)|your (own )?(${PERSON}) ?(id|name))\\b`,
);
// "Defaults to the current user" names someone else when it is given.
const FALLBACK_TEXT = /\b(defaults?|omit(ted)?|if not|unless|other than|otherwise)\b/;
const ANY_PERSON_TEXT = /\b(an?|any|another|given|specifi(c|ed)|particular) (\w+ )?(user|customer|tenant)\b/;
const PERSON_ID = /^(user|customer|tenant) id$/;

export function* secretFaults(entry: Entry, outline: Outline): Generator<Fault> {
  for (const parameter of outline.parameters) {
    const { name, path } = parameter;
    if (isCredential(parameter)) {
      yield {
        rule: "credential-parameter",
        path,
        message: `${quote(name)} asks the model for a credential, which then stands in prompts and logs.`,
        fix: "Take it out of the schema. Inject it with fromContext(), or read it from the server's own settings.",
      };
    } else if (isIdentity(parameter, entry)) {
      yield {
        rule: "identity-parameter",
        path,
        message: `${quote(name)} lets the model say whom the call acts for, so it can be talked into naming anyone.`,
        fix: "Take it out of the schema. Inject the caller with fromContext(), or take it from the request's auth.",
      };
    }
  }
}

function isCredential(parameter: Parameter): boolean {
  const types = typesOf(parameter);
  const [name, text] = [spaced(parameter.name), spaced(parameter.description.slice(0, 200))];
  if (isChoice(parameter.forms) || (types.length > 0 && !types.includes("string")) || NOT_THE_SECRET.test(text))
    return false;
  if (parameter.forms.some(({ format }) => format === "password")) return true;
  if (name.endsWith("mnemonic") && text && !/phrase|wallet|seed|bip/.test(text)) return false;
  return SECRET_NAME.test(name) || (DOUBTFUL_NAME.test(name) && !NOT_SECRET_NAME.test(name) && SECRET_TEXT.test(text));
}

function isIdentity(parameter: Parameter, { spec }: Entry): boolean {
  const [name, text] = [spaced(parameter.name), spaced(parameter.description.slice(0, 200))];
  if (FALLBACK_TEXT.test(text) || /\bphone\b/.test(text)) return false;
  if (CALLER_NAME.test(name) || (PERSON_NAME.test(name) && CALLER_TEXT.test(text))) return true;
  const { required } = spec.inputSchema;
  if (parameter.parent || !PERSON_ID.test(name) || ![required].flat().includes(parameter.name)) return false;
  // A bare user id is the caller's, unless the tool is one that acts on users.
  const named = new Set([...meaningOf(name), ...meaningOf("unique identifier")]);
  const [person = ""] = named;
  const actsOnOthers = meaningOf(spec.name).includes(person) || ANY_PERSON_TEXT.test(spaced(spec.description));
  return !actsOnOthers && meaningOf(text).every((word) => named.has(word));
}
