// What `runner plan --out` and the second plan of `runner apply` share.
import { isAbsolute } from 'node:path';
import { Digests } from '../../engine/approval/digests.ts';
import { PlanRecord } from '../../engine/approval/record.ts';
import { Planner } from '../../engine/plan/planner.ts';
import type { Settings } from '../../config/settings.ts';
import { filesMatching, PlanInputs, type FileDigest } from './inputs.ts';
import { inCheckout } from './options.ts';

export class Recording {
  readonly inputs = new PlanInputs();
  readonly record: PlanRecord;
  readonly planner: Planner;

  constructor(probes: boolean, salt: string, plannedIn?: string) {
    this.record = new PlanRecord(new Digests(process.cwd(), plannedIn), salt);
    this.planner = new Planner(probes, this.record);
  }

  /** An ansible.cfg outside the checkout is the user's or the machine's own. */
  files({ file }: Settings): Promise<FileDigest[]> {
    const settings = file && !isAbsolute(inCheckout(file)) ? [file] : [];
    return this.inputs.list([...this.record.files, ...filesMatching(this.record.possibleFiles), ...settings]);
  }
}
