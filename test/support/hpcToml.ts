// Texts of hpc.toml that several suites use.
export const EXAMPLE = `shared = ["data"] # one copy

[defaults]
sbatch = ["--time=2:00:00", "--gpus-per-node 1"]
environment = { modules = ["cuda"], uv = true }

[runs.prepare]
script = "prepare.sbatch"
args = ["a b"]

[runs.train]
command = """
[ -d out ] || mkdir out
python train.py --lr {lr} --seed "{seed}" | awk '{print}'
"""
after = ["prepare"]
sweep = { lr = [1e-3, 3e-4], seed = [1, 2, 3] }
mail = { to = "me@example.org", on = ["fail"] }
env = { NAME = "run-{seed}", DEBUG = 1 }
continue = 3

[clusters.narval]
sbatch = ["--account=def-lab"]
`;

export const run = (rest: string) => `[runs.a]\ncommand = "true"\n${rest}`;
export const swept = (command: string, rest = '') =>
  `[runs.a]\nsweep = { seed = [1, 2] }\ncommand = ${command}\n${rest}`;
export const sweepWith = (rest: string) => swept('"go {seed}"', rest);
