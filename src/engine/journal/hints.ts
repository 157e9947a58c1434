export const START_OVER = 'Give --start-over in place of --resume, to run the playbook from the top.';

export const RUN_BY_HAND = 'Do its work yourself if it is still wanted, and then run without --resume or --start-over.';

export function orStartOver(remedy: string): string {
  return `${remedy} and resume again, or give --start-over in place of --resume.`;
}
