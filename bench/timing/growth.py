"""How time and memory follow the cores and the size of the problem."""

from harness import Settings, command, measure, print_header, print_row, prudent

from timing.chain import write_chain
from timing.fronts import C
from timing.session import Session, cores, on_cores

WIDE: Settings = {"model.hidden": "[200, 200]", "model.steps": 1_000}
SHORT: Settings = {"controller.horizon": 20}


def threads(session: Session) -> None:
    chain = write_chain(session.folder, 4, 1, 2_000)
    counts = sorted({cores(), *(2**k for k in range(cores().bit_length()))})
    print_header("ms", *(f"Cores: {count}" for count in counts))
    models: dict[str, Settings] = {"default": {}, "200 units": WIDE, "GP": {"model.kind": "gp"}}
    for name, settings in models.items():
        out, times = session.folder / name, []
        for count in counts:
            with on_cores(count):
                run = prudent("run", chain.task, "--out", out, settings={**settings, **SHORT})
                actions = [
                    C().act(out / "controller.npz", chain.states, {"controller.population": size})
                    for size in (7, 33, 64, 640)
                ]
                times.append([run["model"]["fit_seconds"], *actions])
        jobs = ["fit", "7 plans", "33 plans", "64 plans", "640 plans"]
        for job, *seconds in zip(jobs, *times, strict=True):
            print_row([f"{name}: {job}", *(1e3 * each for each in seconds)])


def tenfold(session: Session) -> None:
    print_header("Work", "Size", "ms", "Peak MB")
    for kind in ("ensemble", "gp"):
        for rows in (2_000, 20_000, 200_000):
            chain, out = write_chain(session.folder, 4, 1, rows), session.folder / kind
            line = command("run", chain.task, "--out", out, "--force", f"--set=model.kind={kind}")
            seconds, memory = measure(line)
            print_row([f"A run: {kind}", f"{rows:,} rows", 1e3 * seconds, memory])

    out = session.folder / "ensemble"
    for population, horizon in [(64, 40), (640, 40), (6_400, 40), (64, 400)]:
        settings = {"controller.population": population, "controller.horizon": horizon}
        seconds = C().act(out / "controller.npz", chain.states, settings)
        _, memory = measure(command("act", out, settings=settings))
        print_row(["An action", f"{population:,} plans of {horizon} steps", 1e3 * seconds, memory])
