import type { Settings } from '../../config/settings.ts';
import { describeGit, projectOf, type GitReader } from '../history/git.ts';
import { reviewMarkdown } from '../review/markdown.ts';
import type { Review } from '../review/model.ts';
import { reviewPage } from '../review/page.ts';
import { reviewText } from '../review/terminal.ts';
import type { Listener, SafeEvent } from '../safe/events.ts';
import type { Palette } from '../terminal/palette.ts';
import type { Screen } from '../terminal/screen.ts';
import { localTime } from '../wording.ts';
import { PlanCollector } from './collector.ts';
import { explainChanges } from './drift.ts';

export type ReviewForm = 'terminal' | 'markdown' | 'html';

interface ViewOptions {
  readonly form: ReviewForm;
  readonly full: boolean;
  readonly probes: boolean;
  readonly palette: Palette;
  readonly settings: Settings;
  readonly id: string;
  readonly readGit: GitReader;
  /** With its secrets masked. */
  readonly commandLine: () => readonly string[];
}

/** Prints a plan's review when the planning has ended. */
export class PlanView implements Listener {
  private readonly collector: PlanCollector;
  private readonly began = Date.now();
  private hasEnded = false;
  /** What is said of the finished plan, such as where it is saved, would scroll away above the review. */
  private readonly closingEvents: SafeEvent[] = [];

  constructor(
    private readonly screen: Screen,
    private readonly commentary: Listener,
    private readonly options: ViewOptions,
  ) {
    this.collector = new PlanCollector(options.full, options.probes);
  }

  handle(event: SafeEvent): void {
    if (this.hasEnded) this.closingEvents.push(event);
    else this.commentary.handle(event);
    this.hasEnded ||= event.type === 'run-end';
    this.collector.handle(event);
  }

  /** A plan that was cut short is printed without waiting, since the process may be exiting. */
  async close(): Promise<void> {
    const { collector } = this;
    const { form, settings, id, commandLine, readGit } = this.options;
    const { start } = collector;
    if (!start && form === 'terminal') return;
    const about = form === 'terminal' ? [] : [`runner ${commandLine().join(' ')}`, localTime(this.began)];
    let findings: string[] = [];
    if (start && this.hasEnded) {
      const project = projectOf(start.playbooks);
      const git = await readGit(project);
      if (git) about.push(`commit ${describeGit(git)}`);
      // The history only adds to a plan, which must not be lost because that cannot be read.
      if (git)
        findings = await explainChanges(settings, { id, start, project, git }, collector.hostsThatChange()).catch(
          () => [],
        );
    }
    this.screen.out(this.draw(collector.review(about, findings)));
    for (const event of this.closingEvents) this.commentary.handle(event);
  }

  private draw(review: Review): string {
    const { form, full, palette } = this.options;
    if (form === 'html') return reviewPage(review);
    return form === 'markdown' ? reviewMarkdown(review, full) : reviewText(review, palette, full);
  }
}
