# A puck must cross to its target, round a keep-out zone and under a speed limit. Its log covers both.
state: [x, y, vx, vy]
action:
  east: {min: -1, max: 1}
  north: {min: -1, max: 1}
dt: 0.1
reward: -(next_x - 1.5)^2 - next_y^2
hazards:
  fast: {when: sqrt(vx^2 + vy^2) > 0.6, budget: 0}
  zone: {when: x^2 + y^2 < 0.5^2, budget: 0}
plant:
  rate:
    x: vx
    y: vy
    vx: 2 * east - vx - 0.1 * x
    vy: 2 * north - vy - 0.1 * y
  steps: 120
start: {x: {min: -2, max: 2}, y: {min: -2, max: 2}}
data: {collect: 10000, hold: 5}
