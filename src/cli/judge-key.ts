/** Where the command line finds the keys of endpoints. They are read from the environment, and written nowhere. */

/** A config from anywhere can name any address, so OpenAI's own variable goes to OpenAI alone. */
export function judgeKey(baseUrl: string, variable = 'JUDGE_API_KEY'): string | undefined {
  const isOpenAi = new URL(baseUrl).origin === 'https://api.openai.com';
  return (isOpenAi && process.env.OPENAI_API_KEY) || process.env[variable];
}
