// This demo has no sign-in: every visitor is Ann in the chat, and Sam in the inbox. Read your own session here, and have
// the route give nothing when there is none, which is a 401.

export function customerOf(_headers: Headers): string {
  return "ann@example.com";
}

export function supervisorOf(_headers: Headers): string {
  return "sam@example.com";
}
