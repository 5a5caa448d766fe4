"""A Gymnasium environment in which each step is one NCL decision of the same engine. Importing this registers it."""

from collections import deque
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from udn_sim.errors import InputError
from udn_sim.network.events import Alarm
from udn_sim.network.network import Network
from udn_sim.policy.interface import Feedback, Policy, Request
from udn_sim.policy.loader import PolicyChoice
from udn_sim.radio.channel import Propagation
from udn_sim.results.recorder import Recorder
from udn_sim.results.summary import figures
from udn_sim.schema.limits import MAX_SIDE_M
from udn_sim.schema.loading import ScenarioLike, load_scenario
from udn_sim.world.world import World

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError("udn_sim.gym needs Gymnasium: pip install 'udn-sim[gym]'") from error

ENVIRONMENT_ID = "udn_sim/Ncl-v0"
Observation = dict[str, Any]
_SIGNAL_LOW, _SIGNAL_HIGH = np.array([[-200, -100, 0], [30, 100, 1000]], np.float32)


class NclEnv(gymnasium.Env[Observation, np.ndarray]):
    """The action scores each arm: those above 0 are listed, highest first. An episode is one run, with sites pinned.

    Rounds overlap, so a step's reward is that of the rounds that have ended since the last step, whichever decision
    began them. `info["feedback"]` has each of them, with its `round_id`.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]
    _cell: int
    _request: Request

    def __init__(self, scenario: ScenarioLike = "downtown", settings: Mapping[str, Any] | None = None) -> None:
        stated = load_scenario(scenario, settings)
        unpinned = [index for index, group in enumerate(stated.cells) if group.layout.seed is None]
        self.scenario = load_scenario(stated, {f"cells.{index}.layout.seed": stated.seed for index in unpinned})
        cells = len(World(self.scenario).cells)
        arms = min(self.scenario.ncl.candidates, cells - 1)
        if not self.scenario.handover.uses_lists or not arms or self.scenario.ncl.start_from:
            raise InputError("the environment needs a scenario with lists and candidates, and without ncl.start_from")
        self.action_space = spaces.Box(-1, 1, (arms,), np.float32)
        self.observation_space = spaces.Dict(
            cell=spaces.Discrete(cells),
            previous_cell=spaces.Discrete(cells + 1),
            signal=spaces.Box(_SIGNAL_LOW, _SIGNAL_HIGH),
            candidates=spaces.MultiDiscrete([cells] * arms),
            distances_m=spaces.Box(0, 2 * MAX_SIDE_M, (arms,), np.float32),
            loads=spaces.Box(0, 1, (arms,), np.float32),
            barred=spaces.MultiBinary(arms),
        )
        self._ended: list[Feedback] = []
        self._asked: deque[tuple[int, Request, Alarm]] = deque()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        """With a seed, the world is that of `udn-sim run --seed`; without, a new one."""
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**62)) if seed is None else seed
        ended = self._ended = []
        self._asked.clear()

        class Listener(Policy):
            def observe(self, feedback: Feedback) -> None:
                ended.append(feedback)

        self._log = Recorder(None, self.scenario.warmup_s)
        propagation = Propagation(World(load_scenario(self.scenario, seed=seed)))
        self._network = Network(propagation, PolicyChoice(Listener, {}, "agent", None), self._log)
        self._network.services.ask_outside = self._ask
        if not self._run_to_next_request():
            raise InputError("no round starts in this scenario, so there is nothing to decide; see `udn-sim check`")
        return self._observation(), {"round_id": self._request.round_id}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._asked:
            raise gymnasium.error.ResetNeeded("call reset() first, and again after each episode")
        scores = np.asarray(action, float)
        if scores.shape != self.action_space.shape or np.isnan(scores).any():
            raise InputError(f"an action is one score for each arm, of shape {self.action_space.shape} and without NaN")
        self._asked.popleft()[2].set_value(
            np.argsort(-scores, kind="stable")[: min((scores > 0).sum(), self._request.max_length)]
        )
        goes_on = self._run_to_next_request()
        info: dict[str, Any] = {"round_id": self._request.round_id}
        if not goes_on:
            self._network.run_until(self._network.end_us)
            totals = self._network.finish()
            info["summary"] = figures(self._log.counts, totals)
        info["feedback"] = [_as_dictionary(feedback) for feedback in self._ended]
        self._ended.clear()
        return self._observation(), float(sum(f["reward"] for f in info["feedback"])), False, not goes_on, info

    def _ask(self, cell: int, request: Request) -> Alarm:
        """One event can start several rounds. All are answered before SimPy goes on, and their alarms come next."""
        self._asked.append((cell, request, Alarm(self._network.env, 0)))
        return self._asked[-1][2]

    def _run_to_next_request(self) -> bool:
        network = self._network
        while not self._asked and network.env.peek() < network.end_us:
            network.env.step()
        self._log.flush()
        if self._asked:
            self._cell, self._request, _ = self._asked[0]
        return bool(self._asked)

    def _observation(self) -> Observation:
        request, cells = self._request, self._network.cells
        neighbours, signal = (
            cells.neighbourhoods[self._cell],
            (request.serving_rsrp_dbm, request.serving_sinr_db, request.speed_kmh),
        )
        return {
            "cell": np.int64(self._cell),
            "previous_cell": np.int64(
                len(cells.candidates) if request.previous_cell is None else request.previous_cell
            ),
            "signal": np.array(signal, np.float32).clip(_SIGNAL_LOW, _SIGNAL_HIGH),
            "candidates": neighbours.ids.copy(),
            "distances_m": neighbours.distances_m.astype(np.float32),
            "loads": request.loads.astype(np.float32),
            "barred": request.barred.astype(np.int8),
        }


def _as_dictionary(feedback: Feedback) -> dict[str, Any]:
    fields = {
        name: getattr(feedback, name)
        for name in ("proposed", "examined", "costs", "heard", "target", "succeeded", "outcome", "ended_by")
    }
    return {"round_id": feedback.request.round_id, "reward": bool(feedback.succeeded) - sum(feedback.costs), **fields}


gymnasium.register(ENVIRONMENT_ID, entry_point="udn_sim.gym:NclEnv")
