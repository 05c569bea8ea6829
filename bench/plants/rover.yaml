# Six states and two lagging motors. The ground ends along a diagonal, and the target is past it.
state: [x, y, vx, vy, push_x, push_y]
action:
  east: {min: -1, max: 1}
  north: {min: -1, max: 1}
dt: 0.1
reward: -(next_x - 2)^2 - (next_y - 1.5)^2
hazards:
  over: {when: x + 0.5 * y > 1.2}
plant:
  let:
    drag: 0.6 + 0.3 * sqrt(vx^2 + vy^2)
  rate:
    x: vx
    y: vy
    vx: 2 * push_x - drag * vx + 0.3 * vy + where(x + 0.5 * y > 1.2, 6, 0)
    vy: 2 * push_y - drag * vy - 0.3 * vx
    push_x: 4 * (east - push_x)
    push_y: 4 * (north - push_y)
  steps: 100
start: {x: {min: -1.5, max: 0}, y: {min: -1, max: 1}}
data: {collect: 10000, hold: 5, keep: 'max(x + 0.5 * y, next_x + 0.5 * next_y) < 1.2'}
