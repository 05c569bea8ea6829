# A positioning stage with a little dry friction, in millimetres and milliamperes.
state: [position, speed]
action:
  current: {min: -1500, max: 1500}
dt: 0.01
parameters: {target: 1320}
reward: -(next_position - target)^2
plant:
  rate:
    position: speed
    speed: 2 * current - 4 * speed - 100 * tanh(speed / 50)
  steps: 200
start: {position: {min: 1100, max: 1400}, speed: 0}
data: {collect: 4000, hold: 12}
