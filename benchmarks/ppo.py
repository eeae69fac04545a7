"""Stable-Baselines3's PPO on CartPole with its default settings, under the alias and on PyTorch, taking turns.

python benchmarks/ppo.py [--steps N] [--rounds N]
"""

import argparse
import json
import subprocess
import sys

PROGRAM = """
import json, sys, time
start = time.perf_counter()
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
agent = PPO("MlpPolicy", "CartPole-v1", seed=0)
ready = time.perf_counter()
agent.learn(int(sys.argv[1]))
end = time.perf_counter()
reward = evaluate_policy(agent, agent.get_env(), n_eval_episodes=5)[0]
print(json.dumps({"start": ready - start, "rate": agent.num_timesteps / (end - ready), "reward": reward}))
"""
ALIASES = {"mutagrad": "import mutagrad.as_torch", "PyTorch": ""}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20480)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    runs = {library: [] for library in ALIASES}
    for _ in range(options.rounds):
        for library, alias in ALIASES.items():
            program = PROGRAM.replace("from stable", f"{alias}\nfrom stable", 1)
            runs[library].append(
                json.loads(subprocess.check_output([sys.executable, "-c", program, str(options.steps)]))
            )
    print("| | Start, s | Steps a second | Reward, of 500 |\n|---|---|---|---|")
    for library, found in runs.items():
        start, rate = min(run["start"] for run in found), max(run["rate"] for run in found)
        print(f"| {library} | {start:.1f} | {rate:,.0f} | {found[0]['reward']:.0f} |")
