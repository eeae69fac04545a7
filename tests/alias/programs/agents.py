"""A few updates of each of Stable-Baselines3's algorithms, then a save and a load."""

import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.envs import FakeImageEnv, SimpleMultiObsEnv

np.random.seed(0)  # the environments draw from it when they are made
on_policy = {"n_steps": 32}
off_policy = {"learning_starts": 56, "buffer_size": 100, "batch_size": 16}
results = {}
for name, policy, environment, options in [
    ("PPO", "MlpPolicy", "CartPole-v1", on_policy | {"batch_size": 16, "n_epochs": 2}),
    ("PPO", "MlpPolicy", "Pendulum-v1", on_policy | {"batch_size": 16, "n_epochs": 2, "use_sde": True}),
    ("A2C", "MultiInputPolicy", SimpleMultiObsEnv(random_start=False), on_policy),
    ("A2C", "CnnPolicy", FakeImageEnv(screen_height=36, screen_width=36), on_policy),
    ("DQN", "MlpPolicy", "CartPole-v1", off_policy | {"target_update_interval": 10}),
    ("SAC", "MlpPolicy", "Pendulum-v1", off_policy),
    ("TD3", "MlpPolicy", "Pendulum-v1", off_policy),
]:
    if not isinstance(environment, str):
        environment.observation_space.seed(0)
    algorithm = getattr(sb3, name)
    agent = algorithm(policy, environment, seed=0, policy_kwargs={"net_arch": [16]}, **options)
    before = torch.nn.utils.parameters_to_vector(agent.policy.parameters())
    agent.learn(64).save("agent")
    loaded = algorithm.load("agent")
    after = torch.nn.utils.parameters_to_vector(loaded.policy.parameters())
    assert not torch.equal(before, after)
    observation = agent.get_env().reset()
    assert np.array_equal(*(each.predict(observation, deterministic=True)[0] for each in (agent, loaded)))
    results[f"{len(results)} {name}"] = after
