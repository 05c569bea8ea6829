"""A sweep over a Dask cluster. For many machines, only the cluster's line changes."""

import prudent
from distributed import Client, LocalCluster

if __name__ == "__main__":
    with LocalCluster(n_workers=2, dashboard_address=None) as cluster, Client(cluster) as client:
        grid = {"controller.guard": [False, True]}
        settings = {"data.collect": 2000, "evaluate.episodes": 2}
        sweep = prudent.sweep("cartpole", grid, seeds=2, settings=settings, client=client)
    print(sweep)
    print(f"Runs: {len(sweep.runs['seed']) - sweep.failures}")
