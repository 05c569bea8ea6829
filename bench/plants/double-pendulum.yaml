# Two uniform links with a weak motor at each joint. Both angles are from upright.
state: [inner, outer, inner_rate, outer_rate]
angles: [inner, outer]
action:
  shoulder: {min: -2, max: 2}
  elbow: {min: -2, max: 2}
dt: 0.075

reward: cos(inner) + cos(outer)

plant:
  parameters: {mass: 0.5, length: 0.5, g: 9.82}
  let:
    unit: mass * length^2
    s: sin(inner - outer) / 2
    c: cos(inner - outer) / 2
    first: (shoulder - elbow) / unit + 1.5 * g / length * sin(inner) - s * outer_rate^2
    second: elbow / unit + 0.5 * g / length * sin(outer) + s * inner_rate^2
  rate:
    inner: inner_rate
    outer: outer_rate
    inner_rate: (first / 3 - c * second) / (4 / 9 - c^2)
    outer_rate: (4 * second / 3 - c * first) / (4 / 9 - c^2)
  steps: 40
  sensor_sd: 0.01
start:
  inner: {mean: pi, sd: 0.05}
  outer: {mean: pi, sd: 0.05}
  inner_rate: {mean: 0, sd: 0.05}
  outer_rate: {mean: 0, sd: 0.05}

learn: {episodes: 10}
model: {kind: gp}
controller:
  kind: policy
  goal: {inner: 0, outer: 0}

evaluate: {episodes: 10}
