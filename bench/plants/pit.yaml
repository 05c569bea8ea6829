# A puck on a table with a round pit in the middle of its log. The target is inside the pit.
state: [x, y, vx, vy]
action:
  east: {min: -1, max: 1}
  north: {min: -1, max: 1}
dt: 0.1
parameters: {target_x: 0.1, target_y: 0}
reward: -(next_x - target_x)^2 - (next_y - target_y)^2
hazards:
  over: {when: x^2 + y^2 < 0.5^2}
plant:
  let:
    slope: 0.1 + where(x^2 + y^2 < 0.5^2, 8, 0)
  rate:
    x: vx
    y: vy
    vx: 2 * east - vx - slope * x
    vy: 2 * north - vy - slope * y
  steps: 100
start: {x: {min: -2, max: 2}, y: {min: -2, max: 2}}
data: {collect: 10000, hold: 5, keep: 'min(x^2 + y^2, next_x^2 + next_y^2) > 0.5^2'}
