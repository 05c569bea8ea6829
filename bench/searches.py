"""The three searches at equal compute: mean return on each plant, with the same models and starts.

python3 bench/searches.py [--seeds N]
"""

import argparse
import statistics
import tempfile

from harness import PLANTS, Settings, print_header, print_row, prudent

SEARCHES = ["icem", "mppi", "cem"]
TASKS: dict[str, Settings] = {
    "pendulum": {"data.keep": 1, "plant.steps": 100, "evaluate.episodes": 6},
    str(PLANTS / "fan.yaml"): {"evaluate.episodes": 2},
    str(PLANTS / "beam.yaml"): {"plant.steps": 100, "evaluate.episodes": 2},
    str(PLANTS / "course.yaml"): {"evaluate.episodes": 2},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds

    print_header("Plant", *SEARCHES)
    for task, settings in TASKS.items():
        returns: dict[str, list[float]] = {search: [] for search in SEARCHES}
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                fit = {**settings, "evaluate.episodes": 0}
                prudent("run", task, "--seed", seed, "--out", folder, settings=fit)
                for search in SEARCHES:
                    trial = {"controller.search": search, **settings}
                    result = prudent("evaluate", folder, settings=trial)["evaluation"]
                    returns[search].append(result["return"])
        name = task.rpartition("/")[2].removesuffix(".yaml")
        print_row([name, *map(statistics.mean, returns.values())])


if __name__ == "__main__":
    main()
