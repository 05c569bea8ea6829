# A radiating oven whose element lags its wall, in kelvin and watts.
state: [element, wall]
action:
  power: {min: 0, max: 2400}
dt: 10
parameters: {target: 520}
reward: -(next_wall - target)^2
plant:
  rate:
    element: (power - 14 * (element - wall)) / 900
    wall: (14 * (element - wall) - 3 * (wall - 293) - 5e-9 * (wall^4 - 293^4)) / 3500
  steps: 300
start: {element: {min: 380, max: 420}, wall: {min: 380, max: 400}}
data: {collect: 3000, hold: 80}
