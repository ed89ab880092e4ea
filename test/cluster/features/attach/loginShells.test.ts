import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { attaching, ssh } from '../../../support/attaching';
import { eventually } from '../../../support/eventually';
import { bashImage } from '../../../support/images';
import { asRoot, exec, HOME, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { vscodiumCommand } from '../../../support/vscodium';
import { condaPath } from '../../../tools/install';

describe('a login shell in an attached session', () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  const piped = (alias: string, shell: string, script: string) =>
    exec(['ssh', '-T', alias, shell], `${script}\n`);
  const typed = (alias: string, shell: string, lines: string) =>
    exec(['ssh', '-tt', alias, shell], `${lines}\nexit\n`);

  it("has the job's python, and all else from the user's start-up files #full", async () => {
    await onLogin(`mkdir -p venv/bin; install /dev/null venv/bin/python3
      echo 'export PATH=~/venv/bin:$PATH' >venv/bin/activate
      echo 'export OWN=theirs' >own; echo 'export BASH_ENV=~/own' >.bash_profile`);
    const { alias } = await attach({ environment: { venv: '~/venv' } });
    const ask = 'echo "[$(command -v python3) $FROM]"';
    await onLogin(
      `echo 'export FROM=profile' | tee .profile >.bash_profile; mkdir zsh mine; cp venv/bin/python3 mine
       echo 'export FROM=env ZDOTDIR=~/zsh' >.zshenv; echo 'FROM+=+login PATH=/usr/bin' >zsh/.zlogin
       touch zsh/.zshrc; printf '#!/bin/bash -l\n%s\n' "$1" >script; chmod +x script`,
      ask,
    );
    const python = `${HOME}/venv/bin/python3`;
    const found = async (answer: Promise<string>) => /\[(\/.*?)\]/.exec(await answer)?.[1];
    for (const answer of [ssh(alias, './script'), typed(alias, 'env /bin/bash -l', ask)])
      assert.equal(await found(answer), `${python} profile`);

    await onLogin(`echo "export PROMPT_COMMAND='history -a'" | tee .bashrc >>.bash_profile
      echo 'export BASH_ENV=~/own' >>.bash_profile; echo 'FROM+=+editor' >init`);
    const inTmux = `tmux -L test new -d \\; send '${ask} >pane; tmux wait -S done; exit' Enter \\; wait done; cat pane`;
    const cases = [
      ['', piped(alias, 'bash --login -c bash', ask)],
      ['', ssh(alias, vscodiumCommand(ask))],
      ['profile', piped(alias, 'bash -eo pipefail -l', ask)],
      ['profile', ssh(alias, `sh -lc '${ask}'`)],
      ['profile', typed(alias, 'sh -l', ask)],
      ['profile', typed(alias, 'bash', `exec $SHELL -l\n${ask}`)],
      ['profile', typed(alias, 'bash -l', `bash -l\n${ask}\nexit`)],
      ['profile', typed(alias, 'bash', inTmux)],
      ['profile+editor', typed(alias, 'VSCODE_SHELL_LOGIN=1 bash --init-file init', ask)],
      ['profile', ssh(alias, `/bin/sh -lc '${ask}'`)],
      ['profile', typed(alias, '/bin/bash -l', ask)],
      ['profile', typed(alias, 'bash', `exec /bin/bash -l\n${ask}`)],
      ['profile', typed(alias, 'bash -l', `/bin/bash --login\n${ask}\nexit`)],
      ['profile', typed(alias, 'bash --init-file .bashrc', `/bin/sh -lc '${ask}'`)],
      ['profile', typed(alias, 'zsh', `/bin/sh -lc '${ask}'`)],
      ['env+login', ssh(alias, `zsh -lc '${ask}'`)],
      ['env+login', typed(alias, 'zsh -l', ask)],
    ] as const;
    assert.deepEqual(
      await Promise.all(cases.map(([, answer]) => found(answer))),
      cases.map(([from]) => `${python} ${from}`),
    );
    assert.equal(
      await found(ssh(alias, `PATH=~/mine:$PATH; bash -lc '${ask}'`)),
      `${HOME}/mine/python3 profile`,
    );
    const passOn = `f() { echo "$@"; }; export -f f; bash -c 'f "$@"' - -l 'a  b'`;
    assert.equal(await ssh(alias, passOn), '-l a  b');
    await assert.rejects(ssh(alias, `set -e; export SHELLOPTS; bash -c 'false; true'`), {
      code: 1,
    });

    const redirected = 'set -u; exec 3>kept; echo "${HOME}" >&3; exec; exec cat kept';
    assert.match(await typed(alias, 'bash', redirected), /\r\/home\/researcher\r?$/m);

    // No other shell's PATH is touched, nor a later prompt's, nor a submitted job's.
    const ownPath = `PATH=/usr/bin; OWN=; bash -c 'echo "[$PATH $OWN]"'`;
    assert.match(await typed(alias, 'bash -l', `:\n${ownPath}`), /\[\/usr\/bin theirs\]/);
    await ssh(alias, `sbatch -o log --wrap 'echo $BASH_ENV $SHELL $PROMPT_COMMAND'`);
    assert.equal(await eventually('it has run', () => onLogin('cat log')), `${HOME}/own /bin/bash`);
  });

  it("has the job's python in every shell, by name, by path and as the editor starts it #full", async () => {
    await onLogin(`mkdir -p venv/bin; install /dev/null venv/bin/python3
      echo 'export PATH=~/venv/bin:$PATH' >venv/bin/activate`);
    const { alias } = await attach({ environment: { venv: '~/venv' } });
    await onLogin(`mkdir -p .config/fish editor
      echo 'export FROM=bash; own() { :; }; PROMPT_COMMAND="own;$PROMPT_COMMAND"' | tee .bashrc >.bash_profile
      echo 'export FROM=zsh' >.zshrc; echo 'export FROM=zsh PATH=/usr/bin' >.zprofile
      echo 'set -x FROM fish; set -x PATH /usr/bin' >.config/fish/config.fish
      echo 'setenv FROM csh; set path = (/usr/bin); if (! $?prompt) exit' >.cshrc
      echo 'setenv FROM $FROM+login; set path = (/bin)' >.login
      printf '#!/bin/sh\necho "[$(command -v python3) $FROM $HOME]"' >ask; chmod +x ask`);
    const scripts = condaPath(
      'code-server',
      'share/code-server/lib/vscode/out/vs/workbench/contrib/terminal/common/scripts',
    );
    const editorFiles = {
      '.zshenv': '-env.zsh',
      '.zprofile': '-profile.zsh',
      '.zshrc': '-rc.zsh',
      '.zlogin': '-login.zsh',
      bash: '-bash.sh',
      fish: '.fish',
    };
    for (const [name, ending] of Object.entries(editorFiles)) {
      const text = fs.readFileSync(`${scripts}/shellIntegration${ending}`, 'utf8');
      await onLogin('printf %s "$2" >"editor/$1"', name, text);
    }
    const editor = 'TERM_PROGRAM=vscode VSCODE_INJECTION=1';
    const editorZsh = `${editor} USER_ZDOTDIR=\${ZDOTDIR:-~} ZDOTDIR=~/editor`;
    const editorBash = `${editor} /bin/bash --init-file editor/bash`;
    // What starts the session, whose files then have run, and what is typed there first.
    const cases = [
      ['bash', 'bash', 'exec /bin/bash -l'],
      ['bash', 'bash', '/bin/bash -l'],
      ['bash', 'bash', 'bash\nexec /bin/bash -l'],
      [editorBash, 'bash', 'exec /bin/bash -l'],
      [`VSCODE_SHELL_LOGIN=1 ${editorBash}`, 'bash'],
      ['env /bin/zsh -l', 'zsh'],
      ['env /bin/zsh -lc ./ask', 'zsh'],
      ['bash', 'zsh', 'exec /bin/zsh -l'],
      ['zsh', 'zsh', 'exec /bin/zsh -l'],
      [`${editorZsh} zsh -il`, 'zsh'],
      [`${editorZsh} /bin/zsh -il`, 'zsh'],
      [`${editorZsh} /bin/zsh -i`, 'zsh', 'exec /bin/zsh -l'],
      ['fish -l', 'fish'],
      ['fish -c ./ask', 'fish'],
      ['/usr/bin/fish -lc ./ask', 'fish'],
      ['/usr/bin/fish', 'fish'],
      [`${editor} /usr/bin/fish -l --init-command 'source editor/fish'`, 'fish'],
      ['tcsh', 'csh'],
      ['csh -c ./ask', 'csh'],
      ['tcsh -l', 'csh+login'],
      ['bash', 'csh+login', '/bin/tcsh -l'],
      ['bash', 'csh+login', 'exec /bin/tcsh -l'],
      ['zsh', 'csh+login', 'exec /bin/tcsh -l'],
      ['/bin/tcsh -l', 'csh+login'],
      ['bash', 'bash', 'echo PROMPT_COMMAND=: >>.bash_profile; exec /bin/bash -l'],
      [`VSCODE_SHELL_LOGIN=1 ${editorBash}`, 'bash'],
      ['bash', 'csh+login', 'echo "exec /bin/tcsh -l" >>.bash_profile; bash -l'],
    ] as const;
    for (const [start, from, first = ''] of cases) {
      const session = spawn('ssh', ['-tt', alias, start]);
      session.stdin.write(`${first}\n./ask\n`);
      let output = '';
      for await (const chunk of session.stdout) if (/\[\/.*?\]/.test((output += chunk))) break;
      session.kill();
      const expected = `[${HOME}/venv/bin/python3 ${from} ${HOME}]`;
      assert.equal(/\[\/.*?\]/.exec(output)?.[0], expected, `${start}, ${first}: ${output}`);
      assert.doesNotMatch(output, /not found|No such file/);
    }

    await ssh(alias, `sbatch -o log --wrap 'echo "[$(env | grep "/hook[s]")]"'`);
    assert.equal(await eventually('it has run', () => onLogin('cat log')), '[]');
  });

  it("has the job's environment in a plain terminal and a command, whatever .bashrc does #full", async () => {
    await onLogin(`mkdir -p {venv,base}/bin; install /dev/null venv/bin/python3; cp venv/bin/python3 base/bin
      echo 'export PATH=~/venv/bin:$PATH VIRTUAL_ENV=venv' >venv/bin/activate
      printf '#!/bin/sh\necho "[$(command -v python3) $VIRTUAL_ENV]"' >ask; chmod +x ask`);
    const [{ alias }, bare] = await Promise.all([
      attach({ environment: { venv: '~/venv' } }),
      attach(),
    ]);
    await onLogin(`echo 'export PATH=~/base/bin:$PATH VIRTUAL_ENV=base' | tee .bashrc .profile other >.zshrc
      echo '. ~/.bashrc' >editor`);
    const found = async (answer: Promise<string>) => /\[(\/.*?)\]/.exec(await answer)?.[1];
    const [job, own] = ['venv', 'base'].map((name) => `${HOME}/${name}/bin/python3 ${name}`);
    const inTerminal = (shell: string, host = alias) => found(typed(host, shell, './ask'));
    for (const shell of [
      '$SHELL',
      'env /bin/bash',
      'VSCODE_INJECTION=1 bash --init-file editor',
      'VSCODE_INJECTION=1 /bin/bash --init-file editor',
      'zsh',
      'env /bin/zsh',
    ])
      assert.equal(await inTerminal(shell), job, shell);
    assert.match((await inTerminal('dash -l'))!, /venv\/bin\/python3/);
    // As a tool does that opens a shell in an environment of its own.
    for (const shell of ['bash --rcfile other', 'bash --init-file other'])
      assert.equal(await inTerminal(shell), own, shell);
    assert.equal(await inTerminal('bash', bare.alias), own);

    for (const last of ['', 'exec zsh', 'exec fish']) {
      await onLogin('echo "$1" | cat other - >.bashrc', last);
      assert.equal(await found(ssh(alias, './ask')), job, last);
      assert.equal(await found(piped(alias, 'bash', './ask')), job, last);
    }
    await onLogin('echo "exec zsh" | cat other - >.bashrc');
    assert.match((await inTerminal('$SHELL'))!, /venv\/bin\/python3/);
  });

  for (const [shell, file, line] of [
    ['fish', '.config/fish/config.fish', 'set -x PATH /usr/bin /bin'],
    ['tcsh', '.cshrc', 'set path = (/usr/bin /bin)'],
    ['zsh', '.zprofile', 'PATH=/usr/bin:/bin'],
  ] as const) {
    it(`has the job's python for a user whose own shell is ${shell} #full`, async () => {
      const setShell = (path: string) =>
        asRoot('login', `sed -i "/^researcher:/s|[^:]*$|${path}|" /etc/passwd`);
      await onLogin(`mkdir -p venv/bin .config/fish; install /dev/null venv/bin/python3
        echo 'export PATH=~/venv/bin:$PATH' >venv/bin/activate; touch .zshrc; echo '${line}' >${file}
        printf '#!/bin/sh\necho "[$(command -v python3) \${SHELL##*/}]"' >ask; chmod +x ask`);
      await setShell(`/usr/bin/${shell}`);
      try {
        const { alias } = await attach({ environment: { venv: '~/venv' } });
        // The editor's server starts under bash, and its terminals from there.
        const answers = await Promise.all([
          ssh(alias, './ask'),
          piped(alias, 'bash', './ask'),
          piped(alias, 'bash', 'echo ./ask | $SHELL -l'),
        ]);
        const names = [shell, shell === 'tcsh' ? 'job-tcsh' : shell, shell];
        assert.deepEqual(
          answers,
          names.map((name) => `[${HOME}/venv/bin/python3 ${name}]`),
        );
      } finally {
        await setShell('/bin/bash');
      }
    });
  }

  it("has its container's PATH, also in a container that a session starts #full", async () => {
    const image = await bashImage();
    await onLogin('echo PATH=/bin >.zshrc');
    const [inside, outside] = await Promise.all([
      attach({ environment: { container: { runtime: 'apptainer', image } } }),
      attach(),
    ]);
    const ask = 'echo "[$(command -v python3)]"';
    const answers = await Promise.all([
      piped(inside.alias, 'bash --login -c bash', ask),
      ssh(inside.alias, vscodiumCommand(ask)),
      piped(inside.alias, 'bash -l', ask),
      typed(inside.alias, 'bash -l', ask),
      typed(inside.alias, 'sh -l', ask),
      typed(inside.alias, 'zsh -l', ask),
      piped(outside.alias, `apptainer exec ${image} bash -l`, ask),
    ]);
    assert.deepEqual(
      answers.map((answer) => /\[(\/.*?)\]/.exec(answer)?.[1]),
      Array(7).fill('/opt/env/bin/python3'),
    );
  });

  it("leaves none of its stand-ins to a step on the job's other node, or to a job #full", async () => {
    const { alias } = await attach({ sbatchArgs: ['--nodes=2'] });
    const steps = [
      'srun $SHELL -c hostname',
      'srun $(which bash) -c hostname',
      'env srun flock -s . -c hostname',
    ];
    for (const step of steps)
      assert.equal(await ssh(alias, `${step} | sort`), 'ggpu101\nrunner-01');
    await ssh(
      alias,
      `touch mine; BASH_ENV=~/mine sbatch -o log --wrap "$SHELL -c 'echo \\$BASH_ENV'"`,
    );
    assert.equal(await eventually('it has run', () => onLogin('cat log')), `${HOME}/mine`);
  });
});
