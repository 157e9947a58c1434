/** A linked list of finished changes. A node is freed once no older plan points to it. */
interface FinishedChange {
  readonly resources: readonly string[];
  next?: FinishedChange;
}

/** A lock for each resource that a run changes, such as a file on one machine. */
export class ResourceLocks {
  /** For each resource that is being changed, the end of its queue. */
  private readonly queues = new Map<string, Promise<unknown>>();
  private latest: FinishedChange = { resources: [] };

  /** Returns a test of whether any of some resources has been changed since this call. */
  watch(): (resources: readonly string[]) => boolean {
    const start = this.latest;
    return (resources) => {
      const wanted = new Set(resources);
      for (let later = start.next; later; later = later.next)
        if (later.resources.some((resource) => wanted.has(resource))) return true;
      return false;
    };
  }

  async holding<T>(resources: readonly string[], change: () => Promise<T>): Promise<T> {
    const ahead = resources.flatMap((resource) => this.queues.get(resource) ?? []);
    // A change that fails counts too, since it may have got half way.
    const own = Promise.allSettled(ahead)
      .then(change)
      .finally(() => {
        this.latest = this.latest.next = { resources };
        for (const resource of resources) if (this.queues.get(resource) === own) this.queues.delete(resource);
      });
    for (const resource of resources) this.queues.set(resource, own);
    return own;
  }
}
