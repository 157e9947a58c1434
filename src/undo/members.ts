// Makes the lists of a `MembersInverse` fit for `shell/members.sh`.
import type { AnyInverse } from '../operations/inverse.ts';

/** Members get one spelling, and those that a list cannot hold are named. */
export function withListableMembers(inverse: AnyInverse): AnyInverse[] {
  if (!('members' in inverse)) return [inverse];
  const subject = `/${partsOf(inverse.subject).join('/')}`;
  if (subject.includes('\n')) return [{ subject, irreversible: LINE_BREAK }];
  const names = [...new Set(inverse.members.map((name) => partsOf(name).join('/')))].filter(Boolean);
  const refused = names.flatMap((name) => {
    const irreversible = whyUnlistable(name);
    return irreversible ? [{ subject: `${subject}/${name}`, irreversible }] : [];
  });
  return [{ ...inverse, subject, members: names.filter((name) => !whyUnlistable(name)) }, ...refused];
}

const LINE_BREAK = 'its name has a line break';

function whyUnlistable(name: string): string | undefined {
  if (name.includes('\n')) return LINE_BREAK;
  return name.split('/').includes('..') ? 'its name leads out of the folder' : undefined;
}

function partsOf(path: string): string[] {
  return path.split('/').filter((part) => part !== '' && part !== '.');
}
