# The pendulum of fixed_rate.c, with the limits that a real drive has. Upright is 0.
state: [theta, omega]
angles: [theta]
action:
  torque: {min: -2, max: 2, max_rate: 30}
dt: 0.05

reward: -(wrap(theta)^2 + 0.1 * omega^2 + 0.001 * torque^2)
fallback: {torque: 0.8 * torque}         # with no measurement, ease off
fallback_outside_data: {torque: -omega}  # spinning too fast: brake

plant:
  rate:
    theta: omega
    omega: 15 * sin(theta) + 3 * torque - 0.1 * omega
start:
  theta: {min: -pi, max: pi}
  omega: {min: -1, max: 1}

controller: {deadline: 0.005, horizon: 40}
