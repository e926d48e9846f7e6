/** The id of the request that a message cancels, if it cancels one. */
export function cancelledBy(message: unknown): string | number | undefined {
  const { method, params } = (message ?? {}) as { method?: string; params?: { requestId?: string | number } };
  return method === "notifications/cancelled" ? params?.requestId : undefined;
}
