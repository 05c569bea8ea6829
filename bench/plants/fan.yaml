# A fan with quadratic drag, in rpm and PWM counts. It settles within a few steps.
state: [rpm]
action:
  pwm: {min: 0, max: 255}
dt: 0.5
parameters: {target: 5200}
reward: -abs(next_rpm - target)
plant:
  rate:
    rpm: 32 * pwm - 0.3 * rpm - 1e-4 * rpm^2
  steps: 100
start: {rpm: {min: 2000, max: 3000}}
data: {collect: 1000, hold: 6}
