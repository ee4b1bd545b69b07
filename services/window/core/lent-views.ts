// Bulk replies are views of a part. They wait their turn on a socket while later commands change the part, so each is
// copied when its turn comes, into memory that is still in the cache, or before the part is written, if that is sooner.

const borrowers = new WeakMap<ArrayBufferLike, Set<() => void>>();

/** `takeCopy` is called before the view's memory is next written. The result ends the loan. */
export function lendView({ buffer }: Uint8Array, takeCopy: () => void): () => void {
  const own = borrowers.get(buffer) ?? new Set();
  borrowers.set(buffer, own.add(takeCopy));
  return () => void own.delete(takeCopy);
}

export function recallViews(buffer: ArrayBufferLike): void {
  const own = borrowers.get(buffer);
  if (own === undefined) return;
  borrowers.delete(buffer);
  for (const takeCopy of own) takeCopy();
}
