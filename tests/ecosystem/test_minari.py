import gymnasium
import minari
import numpy as np
import prudent
import pytest
from minari.data_collector import EpisodeBuffer
from plants import QUICK, Trolley, episodes, stored_transitions, true_transitions

LOGS = list(episodes(14, cliff=0.5, wall=0.3, limit=25))
BOX = gymnasium.spaces.Box(-9, 9, (1,), np.float64)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_data_set_that_minari_wrote_gives_its_own_steps(
    data_format, nested, tmp_path, monkeypatch
):
    def shaped(states):
        return {"speed": states[:, 1:], "place": (states[:, :1],)} if nested else states

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    buffers = [
        EpisodeBuffer(
            observations=shaped(log["observations"]),
            infos={"cost": np.append(0, log["costs"])[:, None]},
            **{key: log[key] for key in ("actions", "rewards", "terminations", "truncations")},
        )
        for log in LOGS
    ]
    parts = gymnasium.spaces.Dict(speed=BOX, place=gymnasium.spaces.Tuple([BOX]))
    minari.create_dataset_from_buffers(
        "trolley-v0",
        buffers,
        observation_space=parts if nested else Trolley.observation_space,
        action_space=Trolley.action_space,
        data_format=data_format,
    )

    folder = [tmp_path / "trolley-v0"] if data_format == "hdf5" else []
    for source in minari.load_dataset("trolley-v0"), *folder:
        run = prudent.run(QUICK, data=source)
        assert (stored_transitions(run, tmp_path) == true_transitions(LOGS)).all()
        signals = np.load(tmp_path / "stored.npz")["data/signals"]
        for column, key in enumerate(("rewards", "costs", "terminations")):
            assert (signals[:, column] == np.concatenate([log[key] for log in LOGS])).all()
