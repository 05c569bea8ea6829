# Stands in for a rig in docs/guide.md: an oven whose wall is heated through an element.
state: [element, wall]
action:
  power: {min: 0, max: 2400}
dt: 10
plant:
  rate:
    element: (power - 14 * (element - wall)) / 900
    wall: (14 * (element - wall) - 3 * (wall - 293) - 5e-9 * (wall^4 - 293^4)) / 3500
  sensor_sd: 0.05
  steps: 3000
start: {element: 400, wall: 400}
data: {collect: 3000, hold: 60}
