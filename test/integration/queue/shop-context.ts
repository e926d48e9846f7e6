export default (id: string): object => ({ user: { id, token: `secret-token-of-${id}` }, password: "secret-password" });
