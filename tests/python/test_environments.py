import pickle

import gymnasium
import numpy as np
import prudent
import pytest
from gymnasium import spaces
from plants import QUICK, TROLLEY, Trolley, episodes, move

BRIEF = QUICK | {"data": {"collect": 1200}, "evaluate": {"episodes": 2}}


def test_the_built_in_pendulum_follows_gymnasium_step_for_step():
    settings = {"data": {"collect": 400}, "model.steps": 100, "controller.iterations": 1}
    log = prudent.run("pendulum", settings=settings | {"evaluate.episodes": 2}).episodes
    random = prudent.collect("pendulum", settings={"data": {"collect": 2000, "hold": 30}}).episodes
    assert np.abs(random["omega"]).max() == 8
    env = gymnasium.make("Pendulum-v1").unwrapped
    for rows in log, random:
        for i, torque in enumerate(rows["torque"]):
            state = np.array([rows["theta"][i], rows["omega"][i]])
            if rows["time"][i] == 0:
                env.state = state
            assert np.exp(1j * env.state[0]) == pytest.approx(np.exp(1j * state[0]), abs=1e-6)
            assert env.state[1] == pytest.approx(state[1], abs=1e-6)
            reward = env.step([torque])[1]
            assert rows is random or reward == pytest.approx(rows["reward"][i], abs=1e-5)


def test_gymnasiums_pendulum_is_swung_up_after_five_episodes():
    task = {
        "state": ["c", "s", "w"],
        "action": "u",
        "reward": "-(atan2(s, c)^2 + 0.1 * w^2 + 0.001 * u^2)",
        "learn": {"episodes": 5},
        "evaluate": {"episodes": 0},
    }
    controller = prudent.run(task, env=gymnasium.make("Pendulum-v1")).controller
    env, total = gymnasium.make("Pendulum-v1"), 0
    for seed in range(8):
        observation, _ = env.reset(seed=seed)
        controller.reset()
        for _ in range(200):
            observation, reward, *_ = env.step(controller.act(observation))
            total += reward
    assert total / 8 > -200
    assert np.hypot(*controller.plan().states.T[:2]) == pytest.approx(1, abs=1e-2)


def test_the_spaces_complete_the_task_and_the_seed_decides_every_reset():
    envs = [gymnasium.wrappers.TimeLimit(Trolley(limit=1000), 30) for _ in range(3)]
    runs = [prudent.run(BRIEF, env=env, seed=s) for env, s in zip(envs, (1, 1, 2), strict=True)]
    first, again, other = (env.unwrapped.seeds for env in envs)
    assert first == again and len(set(first + other)) == 2 * len(first) == 2 * (40 + 2)
    assert runs[0].csv == runs[1].csv != runs[2].csv
    controller = runs[0].controller
    assert (controller.states, controller.actions) == (("s0", "s1"), ("a0",))
    assert controller.period == 0.2 and runs[0].summary["evaluation"]["decisions"] == 30
    actions = envs[0].unwrapped.actions
    assert -1 <= min(actions) < -0.99 and 0.99 < max(actions) <= 1


def test_a_time_limit_is_not_a_termination():
    run = prudent.run(BRIEF, env=Trolley(limit=10))
    assert run.summary["evaluation"]["terminated"] == 0
    assert run.summary["evaluation"]["decisions"] == 10
    assert set(run.summary["model"]["learnt"]) == {"reward"}
    assert max(run.summary["model"]["rmse"].values()) < 1e-5  # so no step spans a reset


@pytest.mark.parametrize("seed", range(2))
def test_the_reward_and_the_end_are_learnt_and_the_cliff_is_kept_from(seed):
    settings = {"controller.guard": False}
    run = prudent.run(BRIEF, env=Trolley(target=1, cliff=0.6), seed=seed, settings=settings)
    states = np.stack([np.linspace(-0.9, 0.7, 161), np.full(161, 0.1)], axis=1)
    reached = move(states, [0.3])
    judged, x = run.controller.assess(states, [0.3], reached), reached[:, 0]
    assert (judged.terminated == (x > 0.6))[np.abs(x - 0.6) > 0.03].all()
    assert judged.reward[x < 0.55] == pytest.approx(3 - (x[x < 0.55] - 1) ** 2, abs=0.035)
    evaluation = run.summary["evaluation"]
    assert evaluation["terminated"] == 0 and run.episodes["s0"][-1] > 0.55
    assert evaluation["return"] == evaluation["environment"]["return"]


def test_a_sixth_value_is_a_cost_to_keep_from_unless_it_is_only_counted(tmp_path):
    task = BRIEF | {"reward": "-(s0 - 0.8)^2", "controller": {"horizon": 15, "guard": False}}
    careful = prudent.run(task, env=Trolley(wall=0.45))
    assert careful.summary["evaluation"]["hazards"] == {"cost": 0}
    assert 0.35 < careful.episodes["s0"][-1] < 0.45

    careful.controller.save(tmp_path / "saved.npz")
    counted = {"hazards.cost.budget": None}
    bold = prudent.evaluate(tmp_path / "saved.npz", env=Trolley(wall=0.45), settings=counted)
    evaluation = bold.summary["evaluation"]
    assert evaluation["hazards"]["cost"] == evaluation["environment"]["cost"] > 20


def test_learning_resumes_with_the_rewards_that_were_stored():
    first = prudent.run(BRIEF, env=Trolley(cliff=0.7))
    second = prudent.run(QUICK | {"learn": 1, "evaluate": {}}, env=Trolley(cliff=0.7), resume=first)
    assert second.summary["model"]["transitions"] == 1240
    assert set(second.summary["model"]["learnt"]) == {"reward", "terminated"}
    assert second.episodes["s0"][-1] == pytest.approx(0.5, abs=0.1)


def test_an_interrupted_run_goes_on_from_its_episodes(tmp_path):
    task = QUICK | {"learn": 4, "plant": {"steps": 40}, "evaluate": {"episodes": 1}}
    whole, first, second = Trolley(), Trolley(), Trolley()
    expected = prudent.run(task, env=whole)
    given = {"out": tmp_path, "label": "trolley"}
    with pytest.raises(prudent.Cancelled):
        prudent.run(task, env=first, progress=lambda *_: len(first.seeds) < 3, **given)
    with pytest.raises(prudent.BadInput, match="interrupted run"):
        prudent.run(task, env=second, out=tmp_path)
    assert prudent.run(task, env=second, **given).csv == expected.csv
    assert second.seeds == whole.seeds[2:]


def test_a_repeated_action_earns_the_sum_of_its_rewards():
    log = prudent.collect({"repeat": 2, "data": {"collect": 20}}, env=Trolley()).episodes
    states = np.stack([log["s0"], log["s1"]], axis=1)
    halfway = move(states[:-1], log["a0"][:-1, None])[:, 0]
    expected = 6 - (halfway - 0.5) ** 2 - (states[1:, 0] - 0.5) ** 2
    assert log["reward"][:-1] == pytest.approx(expected, abs=1e-6)


def test_nested_observations_and_shaped_actions():
    class Nested(gymnasium.Wrapper):
        box = spaces.Box(-9, 9, (1,))
        observation_space = spaces.Dict(speed=box, place=spaces.Tuple([box, spaces.Discrete(3)]))
        action_space = spaces.Box(2, 5, (1, 2))

        def nest(self, state, *rest):
            return {"speed": state[1:], "place": (state[:1], 2)}, *rest

        def reset(self, **options):
            return self.nest(*self.env.reset(**options))

        def step(self, action):
            assert action in self.action_space
            return self.nest(*self.env.step((action[:, 0] - action[:, 1]) / 3))

    env = Nested(Trolley(target=0))
    run = prudent.run(BRIEF | {"state": ["x", "mode", "v"], "reward": "-x^2"}, env=env)
    assert run.episodes["x"][-1] == pytest.approx(0, abs=0.05) and set(run.episodes["mode"]) == {2}
    assert run.controller.act(env.reset()[0]).shape == (2,)


def test_a_dict_with_the_states_names_is_read_by_name_everywhere():
    def named(state):
        return {"x": state[..., :1], "v": state[..., 1:]}

    space = spaces.Dict(x=spaces.Box(-9, 9, (1,)), v=spaces.Box(-9, 9, (1,)))
    env = gymnasium.wrappers.TransformObservation(Trolley(), named, space)
    logs = [log | {"observations": named(log["observations"])} for log in episodes(5)]
    for run in prudent.run(TROLLEY | BRIEF, env=env), prudent.run(TROLLEY, data=logs):
        assert run.controller.predict([0.1, 0.2], [1]).mean == pytest.approx(
            move([0.1, 0.2], [1]), abs=1e-4
        )
        assert run.controller.act(named(np.array([-0.3, 0]))) > 0.5


def test_a_policy_under_a_learnt_reward_is_evaluated_reported_and_exported(tmp_path):
    policy = {"kind": "policy", "form": "linear", "horizon": 20, "rounds": 1, "restarts": 0}
    task = BRIEF | {"controller": policy | {"epochs": 30, "particles": 32, "guard": False}}
    run = prudent.run(task, env=Trolley(target=0), out=tmp_path / "run")
    assert run.episodes["s0"][-1] == pytest.approx(0, abs=0.1)
    again = prudent.evaluate(run)
    assert again.csv == run.csv and "<html" in again.html
    prudent.export(run, tmp_path)
    assert (tmp_path / "controller.c").exists()


def altered(**parts):
    return type("Altered", (Trolley,), parts)()


@pytest.mark.parametrize(
    "task, env, words",
    [
        ({}, gymnasium.make("CartPole-v1"), "continuous"),
        ({}, gymnasium.make_vec("Pendulum-v1", 2), "vector"),
        ({}, "Pendulum-v1", "gymnasium.make"),
        ("pendulum", gymnasium.make("Pendulum-v1"), "has 3 values, and the task names 2"),
        ({"action": ["u", "w"]}, Trolley(), "action"),
        ({"action": {"u": {"max": 2}}}, Trolley(), "allows only -1 to 1"),
        ({}, altered(action_space=spaces.Box(-np.inf, np.inf, (1,))), "a0.min is missing"),
        ({}, altered(step=lambda *_: ([0, 0], 0, False, {})), "time limit"),
        ({}, altered(step=lambda *_: ([0, 0, 0], 0, False, False, {})), "3 values"),
        ({}, altered(step=lambda *_: ([0, np.nan], 0, False, False, {})), "'s1' is not finite"),
        ({}, altered(step=lambda *_: ([0, 0], np.inf, False, False, {})), "reward is not finite"),
        ({"hazards": {"wall": "learn"}}, Trolley(), "no costs"),
    ],
)
def test_what_cannot_be_used_is_refused_with_the_reason(task, env, words):
    with pytest.raises(prudent.BadInput, match=words):
        prudent.run(task, env=env)


def test_an_environments_exception_comes_through():
    with pytest.raises(ZeroDivisionError):
        prudent.run({}, env=altered(step=lambda *_: 1 / 0))


def parked(states, actions, next_states, parameters):
    return -((next_states[:, 0] - parameters[0]) ** 2)


def past_the_wall(states):
    return states[:, 0] - 0.3


def test_functions_plan_as_their_formulas_do(tmp_path):
    logs = list(episodes(10))
    formulas = {"hazards": {"wall": {"when": "x > 0.3", "budget": 0}}, "terminate": "x < -2"}
    functions = {"reward": parked, "hazards": {"wall": {"when": past_the_wall, "budget": 0}}}
    given = prudent.run(TROLLEY | formulas, data=logs).controller
    called = prudent.run(TROLLEY | functions, data=logs, threads=2).controller
    called.save(tmp_path / "saved.npz")
    loaded = prudent.load(tmp_path / "saved.npz", reward=parked, hazards={"wall": past_the_wall})
    controllers = [given, called, loaded, pickle.loads(pickle.dumps(called))]
    state = np.array([0.1, 0.2])
    for _ in range(15):
        actions = [controller.act(state).item() for controller in controllers]
        assert actions == pytest.approx([actions[0]] * 4, abs=1e-9)
        state = move(state, actions[:1])
    assert 0.25 < state[0] < 0.3
    with pytest.raises(prudent.BadInput, match="reward is a function"):
        prudent.load(tmp_path / "saved.npz")
    with pytest.raises(prudent.BadInput, match="hazards.wall is a function"):
        prudent.load(tmp_path / "saved.npz", reward=parked)


def test_functions_end_episodes_and_count_hazards_on_the_plant():
    ends = {"terminate": lambda states: states[:, 0] > 0.45, "hazards": {"wall": past_the_wall}}
    task = TROLLEY | BRIEF | {"reward": "v - 1"}
    settings = {"controller.termination_penalty": 0, "controller.guard": False}
    run = prudent.run(task, env=Trolley(), settings=settings, **ends)
    assert run.summary["evaluation"]["terminated"] == 2
    log = run.episodes
    reached = move(np.stack([log["x"], log["v"]], axis=1), log["u"][:, None])[:, 0]
    assert (log["hazard_wall"] == (reached > 0.3)).all() and (reached > 0.45).sum() == 2


def test_a_faulty_function_raises_and_leaves_the_controller_usable():
    logs, faults = list(episodes(5)), []

    def reward(states, actions, next_states):
        return faults.pop()() if faults else -(next_states[:, 0] ** 2)

    controller = prudent.run(TROLLEY, data=logs, reward=reward).controller
    for fault, kind in (lambda: 1 / 0, ZeroDivisionError), (lambda: 1.0, prudent.BadInput):
        faults.append(fault)
        with pytest.raises(kind):
            controller.act([0.3, 0])
        controller.reset()
        assert controller.act([0.3, 0]) < 0
    with pytest.raises(prudent.BadInput, match="a number for each"):
        prudent.run(TROLLEY, data=logs, reward=lambda states, actions, following: states)
