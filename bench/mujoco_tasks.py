"""Gymnasium's MuJoCo tasks, learnt online with no formula for the reward or the end.

pip install . 'gymnasium[mujoco]'
python3 bench/mujoco_tasks.py pendulum|reacher [--seeds N]
python3 bench/mujoco_tasks.py cheetah [--minutes 60] [--threads 2]
"""

import argparse
import contextlib
import json
import statistics
import time
from typing import Any

import gymnasium
import numpy as np
import prudent
from harness import print_header, print_row

# The environment, and the episodes to learn from.
TASKS = {"pendulum": ("InvertedPendulum-v5", 2), "reacher": ("Reacher-v5", 30)}

CHEETAH_SETTINGS = {
    "controller.search": "cem",
    "controller.horizon": 15,
    "controller.population": 160,
    "controller.iterations": 6,
    # s1 is the torso's pitch. Without this limit it learns to shuffle along on its back.
    "hazards.over": {"when": "abs(s1) > 0.8", "budget": 0},
}


def baseline(name: str, episodes: int, *, at_random: bool) -> float:
    """The mean return under random actions, or under none."""
    env = gymnasium.make(name)
    env.action_space.seed(0)
    total = 0.0
    for episode in range(episodes):
        env.reset(seed=episode)
        over = False
        while not over:
            action = env.action_space.sample()
            _, reward, terminated, truncated, _ = env.step(action if at_random else 0 * action)
            total, over = total + float(reward), terminated or truncated
    return total / episodes


def learn_briefly(task: str, arguments: argparse.Namespace, settings: dict[str, Any]) -> None:
    name, episodes = TASKS[task]
    idle, random = (baseline(name, 200, at_random=choice) for choice in (False, True))
    print(f"{name}: {random:.4g} under random actions, and {idle:.4g} under none\n")
    print_header("Seed", "Transitions", "Return", "Worst episode", "Seconds")
    returns = []
    for seed in range(arguments.seeds):
        began = time.perf_counter()
        summary = prudent.run(
            {"learn": {"episodes": episodes}, "evaluate": {"episodes": arguments.trials}},
            env=gymnasium.make(name),
            seed=seed,
            settings=settings,
            threads=arguments.threads,
        ).summary
        evaluation, seconds = summary["evaluation"], time.perf_counter() - began
        returns.append(evaluation["return"])
        transitions = summary["model"]["transitions"]
        print_row([seed, transitions, returns[-1], min(evaluation["returns"]), seconds])
    print(f"\nMean return: {statistics.mean(returns):.4g}")


class Curve(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Prints each episode as it ends."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self.rewards: list[float] = []
        self.episodes = 0
        self.began = time.perf_counter()

    def minutes(self) -> float:
        return (time.perf_counter() - self.began) / 60

    def step(self, action: Any) -> Any:
        answer = self.env.step(action)
        self.rewards.append(float(answer[1]))
        if answer[2] or answer[3]:
            self.episodes += 1
            print_row([self.episodes, self.minutes(), round(np.sum(self.rewards))])
            self.rewards = []
        return answer


def learn_to_run(arguments: argparse.Namespace, settings: dict[str, Any]) -> None:
    print_header("Episode", "Minutes", "Return")
    env = Curve(gymnasium.make("HalfCheetah-v5"))
    with contextlib.suppress(prudent.Cancelled):
        prudent.run(
            {"learn": {"episodes": 100000}},
            env=env,
            settings={**CHEETAH_SETTINGS, **settings},
            threads=arguments.threads,
            progress=lambda stage, fraction: env.minutes() < arguments.minutes,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[*TASKS, "cheetah"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON")
    arguments = parser.parse_args()
    pairs = (assignment.split("=", 1) for assignment in arguments.set)
    settings = {key: json.loads(value) for key, value in pairs}
    if arguments.task == "cheetah":
        learn_to_run(arguments, settings)
    else:
        learn_briefly(arguments.task, arguments, settings)


if __name__ == "__main__":
    main()
