# A pendulum that can only push against a flywheel at its tip, in the units of a motor's data sheet.
# The motor can hold it no more than about 22 degrees from the vertical. Upright is 0.
state: [lean, lean_rate, wheel_rpm]
angles: [lean]
action:
  millivolts: {min: -12000, max: 12000}
dt: 0.08

reward: cos(lean)

plant:
  parameters: {moment: 0.4, inertia: 0.016, wheel: 0.0006, stall: 0.15, top_rpm: 4500}
  let:
    torque: stall * (millivolts / 12000 - wheel_rpm / top_rpm)
    turn: (moment * sin(lean) - torque) / inertia
  rate:
    lean: lean_rate
    lean_rate: turn
    wheel_rpm: (torque / wheel - turn) * 60 / (2 * pi)
  steps: 50
  sensor_sd: {lean: 0.005, lean_rate: 0.02, wheel_rpm: 5}
start:
  lean: {mean: pi, sd: 0.05}
  lean_rate: {mean: 0, sd: 0.05}
  wheel_rpm: 0

learn: {episodes: 5}
model: {kind: gp}
controller:
  kind: policy
  goal: {lean: 0}

evaluate: {episodes: 10}
