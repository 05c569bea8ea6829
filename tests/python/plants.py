"""Small environments whose truth the tests know."""

import gymnasium
import numpy as np

# Enough for a linear plant.
QUICK = {"model": {"steps": 100, "members": 2}, "controller": {"horizon": 15, "iterations": 3}}

TROLLEY = {
    "state": ["x", "v"],
    "action": {"u": {"min": -1, "max": 1}},
    "dt": 0.2,
    "parameters": {"target": 0.5},
    "reward": "-(next_x - target)^2",
    **QUICK,
}


def move(state, action):
    state, force = np.asarray(state), np.asarray(action)[..., 0]
    speed = 0.8 * state[..., 1] + 0.2 * force
    return np.stack([state[..., 0] + 0.2 * speed, speed], axis=-1)


class Trolley(gymnasium.Env):
    """It is paid for being near `target`. It falls beyond `cliff`, and has a cost beyond `wall`."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float32)
    dt = 0.2

    def __init__(self, target=0.5, cliff=np.inf, wall=None, limit=40):
        self.target, self.cliff, self.wall, self.limit = target, cliff, wall, limit
        self.seeds, self.actions = [], []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seeds.append(seed)
        self.state, self.steps = np.array([self.np_random.uniform(-1, 0.4), 0]), 0
        self.over = False
        return self.state, {}

    def step(self, action):
        assert not self.over and action in self.action_space
        self.actions.append(action)
        self.state, self.steps = move(self.state, action), self.steps + 1
        x = self.state[0]
        reward = 3 - (x - self.target) ** 2
        terminated, truncated = x > self.cliff, self.steps >= self.limit
        self.over = terminated or truncated
        cost = () if self.wall is None else (float(x > self.wall),)
        return self.state, reward, *cost, terminated, truncated, {}


def episodes(count, seed=0, **settings):
    """Under random actions, each with one more observation than actions."""
    env, random = Trolley(**settings), np.random.default_rng(seed)
    for episode in range(count):
        rows = {"observations": [env.reset(seed=1000 * seed + episode)[0]]}
        while not env.over:
            action = random.uniform(-1, 1, 1).astype(np.float32)
            state, reward, *cost, terminated, truncated, _ = env.step(action)
            step = {"observations": state, "actions": action, "rewards": reward}
            step |= {"terminations": terminated, "truncations": truncated}
            for key, value in (step | {"costs": cost[0]} if cost else step).items():
                rows.setdefault(key, []).append(value)
        yield {key: np.array(values) for key, values in rows.items()}


def stored_transitions(run, folder):
    run.controller.save(folder / "stored.npz")
    return np.load(folder / "stored.npz")["data/transitions"]


def true_transitions(logs):
    parts = [(log["observations"][:-1], log["actions"], log["observations"][1:]) for log in logs]
    return np.vstack([np.hstack(part) for part in parts])
