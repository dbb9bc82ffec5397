"""stable-baselines learns CartPole, saves the agent and loads it: cartpole.py (PPO2 | DQN) STEPS."""

import json
import os
import sys
import tempfile

import gym
import numpy as np
import stable_baselines
from stable_baselines.common.evaluation import evaluate_policy


def mean_reward(agent):
    environment = gym.make("CartPole-v1")
    environment.seed(1)
    return float(evaluate_policy(agent, environment, n_eval_episodes=10)[0])


algorithm = getattr(stable_baselines, sys.argv[1])
agent = algorithm("MlpPolicy", "CartPole-v1", seed=0)
agent.learn(int(sys.argv[2]))
with tempfile.TemporaryDirectory() as folder:
    agent.save(os.path.join(folder, "agent"))
    loaded = algorithm.load(os.path.join(folder, "agent"))
states = np.random.RandomState(0).normal(0, 0.1, (100, 4))
difference = np.abs(agent.action_probability(states) - loaded.action_probability(states)).max()
print(json.dumps({"reward": mean_reward(loaded), "difference_after_loading": float(difference)}))
