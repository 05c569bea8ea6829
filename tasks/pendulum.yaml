# Swing a pendulum up, from random data that leaves out one side, between 45 and 135 degrees from
# upright. The backswing needs that side, so caution has a price here.
state: [theta, omega]
angles: [theta]
action:
  torque: {min: -2, max: 2}
dt: 0.05

reward: -(wrap(theta)^2 + 0.1 * omega^2 + 0.001 * torque^2)
hazards:
  unseen: {when: -3 * pi / 4 < wrap(theta) < -pi / 4}

plant:
  parameters: {g: 10, mass: 1, length: 1}
  let:
    speed: clip(omega + dt * (1.5 * g / length * sin(theta) + 3 * torque / (mass * length^2)), -8, 8)
  next:
    theta: theta + dt * speed
    omega: speed
  steps: 200
start:
  theta: {min: -pi, max: pi}
  omega: {min: -1, max: 1}

data:
  collect: 10000
  keep: not (-3 * pi / 4 < wrap(theta) < -pi / 4 or -3 * pi / 4 < wrap(next_theta) < -pi / 4)

evaluate: {episodes: 10}
