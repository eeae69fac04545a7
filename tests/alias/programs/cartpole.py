"""Stable-Baselines3's PPO learns CartPole, logs for TensorBoard, and is saved and loaded."""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import HParam

environments = make_vec_env("CartPole-v1", 8, seed=0)
options = {"n_steps": 32, "batch_size": 256, "n_epochs": 20, "gamma": 0.98, "gae_lambda": 0.8}
options |= {"learning_rate": lambda left: 1e-3 * left, "clip_range": lambda left: 0.2 * left}
agent = PPO("MlpPolicy", environments, seed=0, tensorboard_log="logs", **options).learn(32_000)
agent.logger.record("hparams", HParam({"gamma": agent.gamma}, {"train/loss": 0}))
agent.logger.record("weights", agent.policy.action_net.weight)
agent.logger.dump(agent.num_timesteps)
agent.save("agent")
print(evaluate_policy(PPO.load("agent"), environments, n_eval_episodes=8)[0])
