state: [kelvin]
action:
  watts: {min: 0, max: 60}
parameters: {target: 320}
reward: -(next_kelvin - target)^2
data:
  files: [heater.csv]
