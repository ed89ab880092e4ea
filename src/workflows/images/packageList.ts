import { statementsOf } from './statements';

const FILE_OPTION = /^(-[rcef]|--(requirement|constraint|editable|find-links))\b/;
const PATH = /^(\.|[\w-]+\/|\S+\.(whl|tar\.gz|zip)\b)/;

/** Whether a requirements.txt or an environment.yml names a file: `-r base.txt`, `-e .`, `./a`. */
export function namesFiles(text: string): boolean {
  return statementsOf(text)
    .map((statement) => statement.text.replace(/^- +["']?/, ''))
    .some((entry) => !/:\/\/|::/.test(entry) && (FILE_OPTION.test(entry) || PATH.test(entry)));
}

/** The name that an environment.yml gives itself. */
export function declaredName(text: string): string | undefined {
  return /^name: *["']?(\w[\w.-]*)/m.exec(text)?.[1];
}
