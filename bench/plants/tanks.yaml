# Two coupled tanks, with levels in metres and flows in cubic metres a second.
state: [upper, lower]
action:
  first: {min: 0, max: 0.0004}
  second: {min: 0, max: 0.0002}
dt: 2
parameters: {target: 0.55}
reward: -((next_upper - 0.4)^2 + (next_lower - target)^2) * 1e-3
plant:
  let:
    between: 0.0003 * sqrt(max(upper, 0))
  rate:
    upper: (first - between) / 0.02
    lower: (second + between - 0.0004 * sqrt(max(lower, 0))) / 0.03
  steps: 300
start: {upper: {min: 0.2, max: 0.7}, lower: {min: 0.3, max: 0.45}}
data: {collect: 4000, hold: 50}
