/** What may name a rollout, in the setting or the flag. */
export const ROLLOUT_ID = {
  pattern: /^[!-~]{1,200}$/,
  rule: 'It must be 1 to 200 ASCII characters, with no spaces.',
};
