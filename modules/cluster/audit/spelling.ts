// `auditctl -l` gives users and groups by number and system calls by name, however a rule spells them.
import { sh, withAdminPath, type Reader, type Script } from 'playbook-runner';

const ACCOUNT = /(?<=\s-F\s*\w*([ug])id[!<>]?=?)(?<=[=<>])(?!unset\b)([A-Za-z_]\S*)/g;
const CALLS = /(?<=\s-S\s*)\S+/g;

/** A function that spells any of these rules as this host's auditctl lists it. */
export async function readSpelling(host: Reader, rules: readonly string[]): Promise<(rule: string) => string> {
  const questions = new Map<string, Script>();
  for (const rule of rules) respell(rule, (question) => void questions.set(question.text, question));
  const ask = async ([key, question]: [string, Script]): Promise<[string, string]> => {
    const { rc, stdout } = await host.query(withAdminPath(question), { ok: 'any' });
    return [key, rc === 0 ? stdout.trim() : ''];
  };
  const answers = new Map(await Promise.all(Array.from(questions, ask)));
  return (rule) => respell(rule, (question) => answers.get(question.text));
}

function respell(rule: string, answer: (question: Script) => string | undefined): string {
  if (!rule.trimStart().startsWith('-')) return rule;
  const arch = /\s-F\s*arch=(\w+)/.exec(rule)?.[1];
  const number = (name: string, kind: string): string =>
    answer(sh`getent ${kind === 'u' ? 'passwd' : 'group'} ${name} | cut -d: -f3`) || name;
  const name = (call: string): string => (/^\d+$/.test(call) && answer(sh`ausyscall ${arch} ${call}`)) || call;
  return rule.replace(ACCOUNT, number).replace(CALLS, (calls) => calls.split(',').map(name).join());
}
