"""Learns to swing Gymnasium's pendulum up in five episodes, then runs the controller by hand."""

import gymnasium
import prudent

task = {
    "state": ["cosine", "sine", "omega"],
    "action": ["torque"],
    "reward": "-(atan2(sine, cosine)^2 + 0.1 * omega^2 + 0.001 * torque^2)",
    "learn": {"episodes": 5},
}
env = gymnasium.make("Pendulum-v1")
run = prudent.run(task, env=env)
print(run)

observation = env.reset(seed=0)[0]
run.controller.reset()
over = False
while not over:
    observation, reward, terminated, truncated, info = env.step(run.controller.act(observation))
    over = terminated or truncated
print(f"The cosine of the last angle: {observation[0]:.3f}")
