/** Makes a task's hosts wait for one another. In a loop they meet once for each item. */
export class Barrier<Member> {
  private waiting = new Map<string, { member: Member; resume: (members: readonly Member[]) => void }>();
  private expected: number;

  constructor(private readonly hosts: readonly string[]) {
    this.expected = hosts.length;
  }

  /** Resolves when every host that is still at the task has arrived. All get the same list, in the order of the hosts. */
  arrive(host: string, member: Member): Promise<readonly Member[]> {
    return new Promise((resume) => {
      this.waiting.set(host, { member, resume });
      this.openIfComplete();
    });
  }

  /** A host is done with the task, and will not come again. */
  leave(): void {
    this.expected--;
    this.openIfComplete();
  }

  private openIfComplete(): void {
    if (this.waiting.size === 0 || this.waiting.size < this.expected) return;
    const arrivals = this.hosts.flatMap((host) => this.waiting.get(host) ?? []);
    this.waiting = new Map();
    const members = arrivals.map(({ member }) => member);
    for (const { resume } of arrivals) resume(members);
  }
}
