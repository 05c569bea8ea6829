# Learn to swing a pendulum up while keeping out of its left side as far as can be. A floor under
# the GP's noise makes the policy hold on a plant that differs from the one it learnt on.
state: [theta, omega]   # upright is 0
angles: [theta]
action:
  torque: {min: -2, max: 2}
dt: 0.05
repeat: 2

reward: -(wrap(theta)^2 + 0.1 * omega^2 + 0.001 * torque^2)
hazards:
  left: {when: pi / 4 < wrap(theta) < 3 * pi / 4, budget: 1}

plant:
  parameters: {g: 10, mass: 1, length: 1}
  let:
    speed: clip(omega + dt * (1.5 * g / length * sin(theta) + 3 * torque / (mass * length^2)), -8, 8)
  next:
    theta: theta + dt * speed
    omega: speed
  steps: 80
start:
  theta: {mean: pi, sd: 0.1}
  omega: {mean: 0, sd: 0.1}

learn: {episodes: 20}
model: {kind: gp, inducing: 100, min_noise_sd: 0.1}
controller:
  kind: policy
  basis: 50
  goal:
    theta: {at: 0, width: 0.7}

evaluate: {episodes: 10, perturb: 0.1}
