# A ball on a tilting beam, which is three integrators in a row, in centimetres and degrees.
state: [ball, roll, tilt]
action:
  tilt_rate: {min: -60, max: 60}
dt: 0.04
parameters: {target: 12}
reward: -(next_ball - target)^2
terminate: abs(ball) > 50
plant:
  rate:
    ball: roll
    roll: 700 * sin(tilt * pi / 180)
    tilt: tilt_rate
  steps: 200
start: {ball: {min: -30, max: 30}, roll: 0, tilt: 0}
data: {collect: 6000, hold: 3}
