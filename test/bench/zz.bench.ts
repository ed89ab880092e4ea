import { onLogin, exec } from '../support/lab';
import { Laptop } from '../support/laptop';
import { race } from '../support/bench';
import { squeue } from '../../src/slurm/squeue';
import { listJobs } from '../../src/workflows/jobs/queue';
const laptop = new Laptop();
it('x', async () => {
  await onLogin(`seq ${process.env.J ?? 1000} | xargs -P4 -I{} sbatch -Q -H --wrap true`);
  await laptop.cluster.connect();
  process.env.TZX=1; const c = squeue('researcher'); const argv = c.argv.slice(6);
  const t = async (...a) => { const o = await onLogin('for i in $(seq 21); do s=$EPOCHREALTIME; "$@" | cat >/dev/null; e=$EPOCHREALTIME; echo $(( ${e/./} - ${s/./} )); done | sort -n | sed -n 11p; "$@" | wc -c', ...a); console.log(a.join(' ').slice(0,90), o.split('\n')); };
  await t('squeue'); await t('squeue','--me'); await t('squeue','--me','-h','-o','%i'); await t('squeue','-V'); await t('env','TZ=:/etc/localtime','SLURM_TIME_FORMAT=%s',...argv);await t('env','TZ=:/etc/localtime','SLURM_TIME_FORMAT=%s','stdbuf','-o64K',...argv);
  if (process.env.F) { await t('env','SLURM_TIME_FORMAT=%s', ...argv, '--sort=i');
   for (const f of argv.at(-1).slice(9).split(',')) await t('env','SLURM_TIME_FORMAT=%s','squeue','--me','-h','-O', Array(5).fill(f.split(':')[0]+':|').join()); }
  const { shell } = await laptop.cluster.connection.resume();
  const out = await shell.request(c);
  const w = { nop: () => shell.request({argv:['true']}), sb: () => shell.request({...c, argv:[...c.argv.slice(0,6),'stdbuf','-o64K',...argv]}), bulk: () => shell.request({...c,isBulk:true}), parse: () => c.parse(out), refresh: () => laptop.cluster.jobs.refresh(), list: () => listJobs(laptop.workbench, laptop.cluster) };
  const r = await race(Object.values(w), 21, () => new Promise(r => setTimeout(r, 60)));
  console.log(Object.keys(w).map((k,i)=>k+' '+r[i].toFixed(1)).join('\n'));
});
