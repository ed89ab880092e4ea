import { replaceWith, type Fix } from '../findings';
import { slice, type Fragment } from '../spans';

const COUNTERPARTS = new Map(
  Object.entries({
    ADD: 'List the files in %files.',
    ARG: 'Give NAME=value in %arguments, and use it as {{ NAME }}.',
    CMD: 'Put the command in %runscript.',
    COPY: 'List the files in %files.',
    ENTRYPOINT: 'Put the command in %runscript.',
    ENV: 'Use export: in %post for the build, and in %environment for later.',
    EXPOSE: "Remove it: the container shares the host's network.",
    FROM: 'Write "From:" with a colon, under "Bootstrap: docker".',
    LABEL: 'Put it in %labels.',
    MAINTAINER: 'Put it in %labels.',
    RUN: 'Put the command in %post, without RUN.',
    SHELL: 'Name the shell on the section line, as in "%post -c /bin/bash".',
    USER: 'Remove it: the container runs as whoever starts it.',
    VOLUME: 'Remove it, and use --bind when you run the container.',
    WORKDIR: 'Use cd.',
  }),
);

export interface Instruction {
  readonly name: string;
  readonly message: string;
  /** Turns it into shell. */
  readonly fix: Fix | undefined;
}

/** The Dockerfile instruction that `code` starts with, if any. */
export function instructionIn(code: Fragment): Instruction | undefined {
  const [lead = '', name = ''] = /^([A-Z]+)[ \t]+(?![:=])/.exec(code.text) ?? [];
  const advice = COUNTERPARTS.get(name);
  if (advice === undefined) return undefined;
  const message = `${name} belongs in a Dockerfile. ${advice}`;
  const span = slice(code, 0, lead.length);
  const variable = name === 'ENV' ? /^ENV\s+(\w+)(\s+|=)/.exec(code.text) : null;
  if (variable) {
    const assignment = slice(code, 0, variable[0].length);
    return {
      name,
      message,
      fix: replaceWith(assignment, `export ${variable[1] ?? ''}=`, 'Use export'),
    };
  }
  if (name === 'WORKDIR') return { name, message, fix: replaceWith(span, 'cd ', 'Use cd') };
  return { name, message, fix: name === 'RUN' ? replaceWith(span, '', 'Remove RUN') : undefined };
}
