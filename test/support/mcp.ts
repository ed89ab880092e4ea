import { Agent, type Server } from './agent';
import { HPC, Shell } from './command';
import { Laptop } from './laptop';

export const script = (body: string, ...options: string[]) =>
  ['#!/bin/bash', ...options.map((option) => `#SBATCH ${option}`), body, ''].join('\n');
export const SLEEP = script('sleep 600');
export const WHOLE = { gpuHours: 8, cpuHours: 200, liveJobs: 8 };

/** Lets each test of the enclosing suite start agents in a project of its own. */
export function agentsOnLaptop() {
  const agents: Agent[] = [];
  // First, or a server would still write in the folders that the others remove.
  afterEach(() => Promise.all(agents.splice(0).map((agent) => agent.close())));
  const laptop = new Laptop();
  const shell = new Shell(laptop);

  async function start(changes: Partial<Server> = {}): Promise<Agent> {
    const { cwd, env } = shell;
    const server = { command: process.execPath, args: [HPC, 'mcp'], cwd, env, ...changes };
    agents.push(await Agent.start(server));
    return agents.at(-1)!;
  }

  function allow(budget: Partial<typeof WHOLE>): void {
    const entries = Object.entries(budget).map(([key, value]) => [`hpc.agents.${key}`, value]);
    shell.configure({ 'hpc.clusters': [{ name: 'hlrn' }], ...Object.fromEntries(entries) });
  }

  return { laptop, shell, start, allow };
}
