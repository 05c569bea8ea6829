# A nearly linear trolley whose log stops at a ledge. The target lies beyond it.
state: [x, v]
action:
  force: {min: -1, max: 1}
dt: 0.1
reward: -(next_x - 3)^2
hazards:
  over: {when: x > 1}
plant:
  rate:
    x: v
    v: 1.5 * force - 0.4 * v - 0.05 * v^3 + where(x > 1, 5, 0)
  steps: 100
start: {x: {min: -1.5, max: 0}, v: {min: -0.3, max: 0.3}}
data: {collect: 5000, hold: 4, keep: 'max(x, next_x) < 1'}
