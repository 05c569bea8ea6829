# Learn to swing a pole up from hanging and hold it over x = 0, in 20 seconds on the plant.
state: [x, v, theta, omega]   # hanging is 0
angles: [theta]
action:
  force: {min: -10, max: 10}
dt: 0.1

# Nearness of the pole's tip to its upright place.
reward: exp(-((x + 0.5 * sin(theta))^2 + (0.5 + 0.5 * cos(theta))^2) / (2 * 0.25^2))

plant:
  parameters: {cart: 0.5, pole: 0.5, length: 0.5, friction: 0.1, g: 9.82}
  let:
    s: sin(theta)
    c: cos(theta)
    push: force - friction * v
    inertia: 4 * (cart + pole) - 3 * pole * c^2
  rate:
    x: v
    v: (2 * pole * length * omega^2 * s + 3 * pole * g * s * c + 4 * push) / inertia
    theta: omega
    omega: -(3 * pole * length * omega^2 * s * c + 6 * (cart + pole) * g * s + 6 * push * c)
      / (length * inertia)
  steps: 40
  sensor_sd: 0.01
start:
  x: {mean: 0, sd: 0.1}
  v: {mean: 0, sd: 0.1}
  theta: {mean: 0, sd: 0.1}
  omega: {mean: 0, sd: 0.1}

learn: {episodes: 5}
model: {kind: gp}
controller:
  kind: policy
  goal:
    tip_across: {of: x + 0.5 * sin(theta), at: 0, width: 0.25}
    tip_up: {of: -0.5 * cos(theta), at: 0.5, width: 0.25}

evaluate: {episodes: 10}
