// `package` surveys a host to choose its manager, and the manager's module would only do the same again.
import type { Account, Reader } from 'playbook-runner';
import { databaseOf, surveyHost, type Survey, type SurveyOptions } from './survey.ts';

const lent = new WeakMap<Account, Survey>();

/** Lets the module that `work` calls start from this survey, so that choosing a manager costs no round trip. */
export async function lendSurvey<T>(host: Reader, survey: Survey, work: () => Promise<T>): Promise<T> {
  const account = await host.account();
  lent.set(account, survey);
  return work().finally(() => lent.delete(account));
}

/** A module's first survey: the one lent to it, if that will do. */
export async function firstSurvey(host: Reader, options: SurveyOptions): Promise<Survey> {
  const account = await host.account();
  const survey = lent.get(account);
  lent.delete(account);
  if (survey && databaseOf(survey) === options.database && (options.root ?? '/') === '/') return survey;
  return surveyHost(host, options);
}
