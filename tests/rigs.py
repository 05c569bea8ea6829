"""Small tasks that between them use all that exported code must keep."""

# Every operation, an angle, an input, derived states, and a ball that the data leaves out.
ARM = """
state: [angle, x, y]
inputs: [load]
derived: {speed: {rate: angle}, effort: "load * max(x, y)"}
angles: [angle]
action:
  u: {min: -1, max: 2, max_rate: 8}
  w: {min: 0.1, max: 0.7}
dt: 0.1
parameters: {target: 0.2, gain: {value: 1, min: 0, max: 3}, offset: -0.25}
reward: cos(angle) - (next_x - target)^2 - next_y^2
fallback:
  u: where(x > 0 and not y <= 0 or x == y, tanh(gain * x), u * exp(-dt) + offset)
  w: hold
fallback_outside_data:
  u: clip(atan2(y, x) + sign(speed) * abs(wrap(angle))^0.7 / 4, -0.9, tan(1))
  w: sqrt(effort) + log(1 + sin(x)^2) * cos(y) * tan(load / 9)
plant:
  next: {angle: angle + 0.3 * u, x: 0.9 * x + 0.2 * u - 0.1, y: 0.9 * y + w - 0.4 + 0.01 * load}
  steps: 8
start:
  angle: {min: -3, max: 3}
  x: {min: -2, max: 2}
  y: {min: -2, max: 2}
  load: {min: 0, max: 2}
data: {collect: 6000, keep: 'min(x^2 + y^2, next_x^2 + next_y^2) > 1 + 0.8 * sin(angle)'}
model: {steps: 300, hidden: [8]}
controller: {kind: policy, horizon: 6, basis: 6, rounds: 1, epochs: 15}
evaluate: {episodes: 0}
"""

# Only the position is measured, and the force is both late and slow.
SLED = """
state: [x]
action:
  force: {min: -1, max: 1, max_rate: 3}
dt: 0.2
delay: 0.3
parameters:
  target: {value: 0.5, min: -1, max: 1}
reward: -(next_x - target)^2
fallback: hold
data: {files: [sled.csv], history: 2}
model: {steps: 600, hidden: [16]}
controller: {horizon: 12, population: 32, iterations: 4}
evaluate: {episodes: 0}
export: {decisions: 7000, episodes: 8, hidden: [24, 24]}
"""


class Sled:
    """That rig, a decision at a time."""

    def __init__(self):
        self.x, self.speed, self.sent = 0.0, 0.0, [0.0] * 3

    def push(self, force):
        for _ in range(2):
            self.sent.append(force)
            self.speed += 0.1 * (2 * self.sent.pop(0) - 2 * self.speed - 0.5 * self.x)
            self.x += 0.1 * self.speed


def make_sled(prudent, random):
    sled, force, rows = Sled(), 0, ["x,force"]
    for _ in range(3000):
        force = random.uniform(-1, 1) if random.random() < 0.25 else force
        rows.append(f"{sled.x},{force}")
        sled.push(force)
    prudent.write("sled.csv", "\n".join(rows) + "\n")
    prudent("run", prudent.write("sled.yaml", SLED), "--out", "sled")
    return prudent.folder / "sled"


def make_arm(prudent):
    prudent("run", prudent.write("arm.yaml", ARM), "--out", "arm")
    return prudent.folder / "arm"
