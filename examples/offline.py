"""A controller from a data set alone: its reward, and any cost or termination, are learnt.

python offline.py [FOLDER_OF_MINARI | FILE_OF_D4RL.hdf5]

With no argument it takes a log of random actions on Gymnasium's pendulum.
"""

import sys

import gymnasium
import prudent

if sys.argv[1:]:
    print(prudent.run({}, data=sys.argv[1]))
else:
    env = gymnasium.make("Pendulum-v1")
    log = prudent.collect({"data": {"collect": 10000}}, env=env)
    run = prudent.run({}, data=log.episodes, env=env)
    print(run)
    print(f"Return: {run.summary['evaluation']['return']:.0f}")
